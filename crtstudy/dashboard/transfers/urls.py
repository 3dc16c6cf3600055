from django.urls import path

from crtstudy.dashboard.transfers import exports

urlpatterns = [
    path("studies/<int:pk>/table", exports.send_table, name="table"),
    path(
        "studies/<int:pk>/results/<int:version>/dataset.zip",
        exports.send_dataset,
        name="retargeted",
    ),
]
