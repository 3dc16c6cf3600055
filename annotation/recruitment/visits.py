"""What a token in a URL allows.

A platform's id is no secret, so whoever comes back with that alone gets a lesser token, which
hides the answers given so far and can't withdraw.
"""

import re
from dataclasses import dataclass

from django.db.models import Max
from django.urls import reverse
from django.utils.crypto import constant_time_compare, salted_hmac

from annotation.recruitment.models import Participant
from annotation.recruitment.queries import fetch_participant

LESSER_TOKEN = re.compile(r"([0-9]{1,18})-([0-9]{1,18})-[0-9a-f]{32}")


@dataclass(frozen=True)
class Visit:
    """`hidden` is the id of the last answer that it may not know of."""

    participant: Participant
    token: str
    hidden: int = 0

    @property
    def is_personal(self) -> bool:
        return self.token == self.participant.token

    def locate(self, name: str, *arguments: object) -> str:
        return reverse(f"participant:{name}", args=[self.token, *arguments])


def find_visit(token: str, *, brief: bool = False) -> Visit | None:
    """A `brief` one reads little more than who it is, and anything else only when it is used."""
    find = fetch_participant if brief else _find_with_study
    if lesser := LESSER_TOKEN.fullmatch(token):
        found, hidden = find("id", int(lesser[1])), int(lesser[2])
        if found and constant_time_compare(token, _sign(found, hidden)):
            return Visit(found, token, hidden)
        return None
    found = find("token", token)
    return Visit(found, token) if found else None


def _find_with_study(column: str, value: int | str) -> Participant | None:
    people = Participant.with_previews.select_related("population__study")
    return people.filter(**{column: value}).first()


def make_lesser_visit(participant: Participant) -> Visit:
    hidden = participant.answers.aggregate(last=Max("pk"))["last"] or 0
    return Visit(participant, _sign(participant, hidden), hidden)


def _sign(participant: Participant, hidden: int) -> str:
    signature = salted_hmac("lesser token", f"{participant.token}:{hidden}", algorithm="sha256")
    return f"{participant.pk}-{hidden}-{signature.hexdigest()[:32]}"
