from django.urls import path

from crtstudy.dashboard.transfers import exports, imports

urlpatterns = [
    path("studies/import/", imports.upload_study, name="upload-study"),
    path("jobs/<int:pk>/import/", imports.follow_import, name="study-import"),
    path("studies/<int:pk>/table", exports.send_table, name="table"),
    path(
        "studies/<int:pk>/results/<int:version>/dataset.zip",
        exports.send_dataset,
        name="retargeted",
    ),
]
