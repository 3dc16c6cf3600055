from django.urls import include, path

urlpatterns = [
    path("p/", include("annotation.recruitment.urls")),
]
