from django.urls import path

from crtstudy.dashboard.walks import designing, objects

urlpatterns = [
    path("datasets/<int:pk>/new-walk/", designing.start_walk_study, name="new-walk"),
    path("regions/<int:pk>/walk", designing.walk_regions, name="walk-regions"),
    path("studies/<int:pk>/objects/", objects.list_labels, name="objects"),
    path("studies/<int:pk>/objects/settle", objects.settle, name="settle"),
    path("studies/<int:pk>/objects/export.zip", objects.send_export, name="objects-export"),
    path("studies/<int:pk>/objects/dataset", objects.make_dataset, name="objects-dataset"),
]
