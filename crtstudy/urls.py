from django.urls import include, path, re_path

from crtstudy import admin
from crtstudy.api.strays import answer_stray

urlpatterns = [
    path("admin/", admin.site.urls),
    path("p/", include("annotation.recruitment.urls")),
    path("api/v1/", include("crtstudy.api.urls")),
    re_path("^api/", answer_stray),
    path("", include("crtstudy.dashboard.urls")),
]
