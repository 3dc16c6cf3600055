from django.urls import include, path

urlpatterns = [
    path("p/", include("annotation.recruitment.urls")),
    path("api/v1/", include("crtstudy.api.urls")),
    path("", include("crtstudy.dashboard.urls")),
]
