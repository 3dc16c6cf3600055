"""The first account, which only someone who can read the server's output may make."""

from django.db import transaction
from django.utils.crypto import constant_time_compare, salted_hmac

from accounts.access import create_team
from accounts.errors import UserError
from accounts.models import User

DEMO_USER = "demo"


def needs_first_account() -> bool:
    return not User.objects.exclude(username=DEMO_USER).exists()


def make_setup_key() -> str:
    return salted_hmac("first account", "", algorithm="sha256").hexdigest()[:32]


def opens_setup(key: str) -> bool:
    return constant_time_compare(key, make_setup_key()) and needs_first_account()


@transaction.atomic
def save_first_account(user: User, team_name: str) -> None:
    if not needs_first_account():
        raise UserError("The first account has just been made. Sign in, or ask for an invitation.")
    user.is_superuser = user.is_staff = True
    user.save()
    create_team(team_name, user)
