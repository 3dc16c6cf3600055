"""A team's members, invitations and log."""

from django.conf import settings
from django.contrib import messages
from django.core.exceptions import PermissionDenied
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_safe

from accounts import teams
from accounts.access import create_team
from accounts.errors import UserError
from accounts.events import record_event
from accounts.models import Role, Team
from crtstudy.dashboard.accounts.passwords import build_reset_link
from crtstudy.dashboard.pages import Request, action, page, paginate, read_count, read_text


def _fetch_team(request: Request, pk: int) -> Team:
    return get_object_or_404(Team, pk=pk, memberships__user=request.user)


def _read_name(request: Request) -> str:
    if not 0 < len(name := read_text(request, "name")) <= 200:
        raise UserError("A team's name has between 1 and 200 characters.")
    return name


@never_cache
@page()
def show_team(request: Request, team: int) -> HttpResponse:
    """A POST makes a link, which is shown this once and stored nowhere."""
    found, link = _fetch_team(request, team), None
    if request.method == "POST":
        teams.require_owner(found, request.user)
        try:
            link = _make_link(request, found)
        except UserError as error:
            messages.error(request, str(error))
    members = found.memberships.select_related("user").order_by("pk")
    resettable = set(teams.list_resettable(request.user).values_list("pk", flat=True))
    context = {
        "team": found,
        "members": [(m, m.user_id in resettable) for m in members],
        "owns": members.filter(user=request.user, role=Role.OWNER).exists(),
        "invitations": teams.list_open_invitations().filter(team=found),
        "roles": Role.choices,
        "link": link,
    }
    return render(request, "dashboard/accounts/team.html", context)


def _make_link(request: Request, team: Team) -> tuple[str, str]:
    if member := team.memberships.filter(pk=read_count(request, "reset")).first():
        if not teams.list_resettable(request.user).contains(member.user):
            raise PermissionDenied("They also work elsewhere, so only a superuser can reset them.")
        record_event(team, request.user, "reset", f"Made a password link for {member.user}")
        return f"With this link {member.user} can set a new password", build_reset_link(member.user)
    path = reverse(
        "dashboard:join", args=[teams.invite(team, request.user, read_text(request, "role"))]
    )
    days = teams.INVITATION_DAYS
    return f"One person can join by this link within {days} days", settings.PUBLIC_URL + path


@action()
def create(request: Request) -> HttpResponse:
    return redirect("dashboard:team", create_team(_read_name(request), request.user).pk)


@action()
def change(request: Request, team: int) -> HttpResponse | str:
    found = _fetch_team(request, team)
    if member := found.memberships.filter(pk=read_count(request, "member")).first():
        leaves = "remove" in request.POST
        teams.set_role(member, request.user, None if leaves else read_text(request, "role"))
        return redirect("dashboard:account") if leaves and member.user == request.user else "Saved."
    teams.require_owner(found, request.user)
    if "withdraw" in request.POST:
        found.invitations.filter(pk=read_count(request, "withdraw")).delete()
        return "The invitation no longer works."
    Team.objects.filter(pk=found.pk).update(name=_read_name(request))
    return "Saved."


@page()
@require_safe
def show_log(request: Request, team: int) -> HttpResponse:
    found = _fetch_team(request, team)
    context = {"team": found, "rows": paginate(request, found.events.all())}
    return render(request, "dashboard/accounts/log.html", context)
