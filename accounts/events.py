"""A team's log of who did what."""

from accounts.models import Event, Team, User


def record_event(team: Team, user: User, action: str, text: str) -> None:
    """`action` is one past participle, such as "exported". Name participants by pseudonym only."""
    Event.objects.create(team=team, username=user.get_username(), action=action, text=text)
