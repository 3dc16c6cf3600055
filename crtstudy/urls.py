from django.urls import include, path

from crtstudy import admin

urlpatterns = [
    path("admin/", admin.site.urls),
    path("p/", include("annotation.recruitment.urls")),
    path("api/v1/", include("crtstudy.api.urls")),
    path("", include("crtstudy.dashboard.urls")),
]
