"""Fetching and authorising in one call, for pages and the API alike."""

from typing import TypeVar

from django.core.exceptions import PermissionDenied
from django.db import models, transaction
from django.shortcuts import get_object_or_404

from accounts.errors import UserError
from accounts.models import Membership, Role, Team, User

Owned = TypeVar("Owned", bound=models.Model)
EDITING_ROLES = (Role.OWNER, Role.EDITOR)


def list_visible(model: type[Owned], user: User) -> models.QuerySet[Owned]:
    """The rows of `model`, which has a `team`, that belong to the user's teams."""
    return model._default_manager.filter(team__memberships__user=user)


def fetch(model: type[Owned], user: User, pk: int, *, edit: bool = False) -> Owned:
    """An outsider gets 404, which does not even confirm that the row exists."""
    found = get_object_or_404(list_visible(model, user), pk=pk)
    if edit and not can_edit(user, found.serializable_value("team")):
        raise PermissionDenied("You can view this team's work but not change it.")
    return found


def can_edit(user: User, team_id: int) -> bool:
    return user.memberships.filter(team=team_id, role__in=EDITING_ROLES).exists()


def find_own_team(user: User) -> Team:
    """The team that owns what this user makes. A user with none, a new superuser say, gets one."""
    memberships = user.memberships.select_related("team").order_by("pk")
    editing = memberships.filter(role__in=EDITING_ROLES)
    if membership := editing.filter(team=user.home_team_id).first() or editing.first():
        return membership.team
    if memberships.exists():
        raise PermissionDenied("You can view this team's work but not change it.")
    return create_team(f"{user.get_username()}'s team", user)


@transaction.atomic
def create_team(name: str, owner: User) -> Team:
    if len(name) > 200:
        raise UserError("A team's name can have at most 200 characters.")
    team = Team.objects.create(name=name)
    Membership.objects.create(user=owner, team=team, role=Role.OWNER)
    return team
