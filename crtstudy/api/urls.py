from django.urls import path
from rest_framework.routers import SimpleRouter

from crtstudy.api.studies import StudyViewSet

router = SimpleRouter(use_regex_path=False)
router.register("studies", StudyViewSet, "study")

app_name = "api"
urlpatterns = [
    *router.urls,
    path(
        "studies/<int:pk>/results/<int:version>/files/<path:name>",
        StudyViewSet.as_view({"get": "file"}),
        name="study-file",
    ),
]
