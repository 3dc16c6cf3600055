from django.urls import include, path

from crtstudy.dashboard.regions import designing, reviewing, sets

set_patterns = [
    path("", reviewing.show_set, name="region-set"),
    path("images/<uuid:key>", sets.send_picture, name="region-picture"),
    path("review", reviewing.review, name="review-region"),
    path("coco.zip", sets.send_coco, name="region-coco"),
    path("report.csv", sets.send_report, name="region-report"),
    path("delete", sets.delete, name="delete-regions"),
]
urlpatterns = [
    path("datasets/<int:pk>/regions/", sets.list_sets, name="region-sets"),
    path("datasets/<int:pk>/new-localisation/", designing.start_study, name="new-localisation"),
    path("studies/<int:pk>/regions/", reviewing.show_objects, name="regions"),
    path("studies/<int:pk>/regions/match", reviewing.match, name="match"),
    path("regions/<int:pk>/", include(set_patterns)),
]
