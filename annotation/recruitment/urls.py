from django.urls import path, re_path
from django.views.generic import RedirectView

from annotation.recruitment import views

app_name = "participant"
urlpatterns = [
    path("<slug:token>/", views.show_page, name="page"),
    path("<slug:token>/start", views.start, name="start"),
    path("<slug:token>/answers", views.take_answers, name="answers"),
    path("<slug:token>/finish", views.finish, name="finish"),
    path("<slug:token>/pictures/<uuid:key>", views.send_picture, name="picture"),
    path("<slug:token>/thumbnails/<uuid:key>", views.send_picture, {"small": True}, "thumbnail"),
    # The last pattern matches everything, so Django would never add the missing slash itself.
    path("<slug:token>", RedirectView.as_view(pattern_name="participant:page", query_string=True)),
    re_path("", views.show_unknown_link),
]
