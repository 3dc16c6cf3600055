from django.contrib.auth.views import LogoutView
from django.urls import path

from crtstudy.dashboard.accounts import joining, passwords, teams

urlpatterns = [
    path("sign-in/", joining.SignIn.as_view(), name="login"),
    path("sign-out", LogoutView.as_view(), name="logout"),
    path("set-up/<slug:key>/", joining.set_up, name="set-up"),
    path("invitations/<slug:secret>/", joining.join, name="join"),
    path("account/", passwords.show_account, name="account"),
    path("account/password/", passwords.Change.as_view(), name="password"),
    path("account/forgotten/", passwords.Forgotten.as_view(), name="forgotten"),
    path("account/reset/<uidb64>/<token>/", passwords.Reset.as_view(), name="reset"),
    path("teams/new", teams.create, name="new-team"),
    path("teams/<int:team>/", teams.show_team, name="team"),
    path("teams/<int:team>/change", teams.change, name="change-team"),
    path("teams/<int:team>/log/", teams.show_log, name="log"),
]
