"""Personal links, entry and preview URLs, and the visit that a link's token stands for.

A platform's id is no secret, so each further browser that comes with it gets a token of its own,
which can't withdraw. No token shows or changes the answers that were given with another.
"""

import ipaddress
import re
from dataclasses import dataclass
from urllib.parse import urlsplit

from django.conf import settings
from django.db import transaction
from django.urls import reverse
from django.utils.crypto import constant_time_compare, salted_hmac

from accounts.audit import record_event
from accounts.models import User
from annotation.recruitment.browsers import is_mostly_answered_elsewhere, register_browser
from annotation.recruitment.models import FIRST_BROWSER, Browser, Participant
from annotation.recruitment.platforms import read_platform
from annotation.recruitment.sql import fetch_participant
from annotation.studies.models import Population, Study
from common.errors import UserError
from common.rows import prepare_insert

MAX_LINKS = 20_000
# Release 0.1.0 handed these to further browsers, and kept no row for them.
LEGACY_TOKEN = re.compile(r"([0-9]{1,18})-([0-9]{1,18})-([0-9a-f]{32})")


@dataclass(frozen=True)
class Visit:
    """A participant in one of their browsers, as identified by the token in a URL."""

    participant: Participant
    token: str
    browser: int = FIRST_BROWSER

    @property
    def can_withdraw(self) -> bool:
        """Whether this is the personal link, and most answers were given through it."""
        is_personal = self.token == self.participant.token
        return is_personal and not is_mostly_answered_elsewhere(self.participant)

    def url(self, name: str, *arguments: object) -> str:
        """Return the path of the participants' route with this name, for this token."""
        return reverse(f"participant:{name}", args=[self.token, *arguments])


def create_links(
    population: Population, count: int, role: str = Participant.Role.PERSON
) -> list[Participant]:
    """Create participants who have not started, each with a personal link and a code."""
    if not 1 <= count <= MAX_LINKS:
        raise UserError(f"Ask for between 1 and {MAX_LINKS:,} links at a time.")
    people = [Participant(population=population, role=role) for _ in range(count)]
    insert = prepare_insert(Participant, people)
    with transaction.atomic():
        insert()
    stored = Participant.with_previews.in_bulk([p.token for p in people], field_name="token")
    for person in stored.values():
        person.population = population
    return [stored[person.token] for person in people]


def issue_links(
    user: User, population: Population, count: int, role: str = Participant.Role.PERSON
) -> list[Participant]:
    """Create personal links at a researcher's request, and log it."""
    study = population.study
    study.refuse_imported("have links")
    participants = create_links(population, count, role)
    record_event(study.team, user, "added", f"{count:,} personal links to {study}, {population}")
    return participants


def log_links_export(user: User, study: Study) -> None:
    """Log that a researcher has read the study's personal links, which are credentials."""
    record_event(study.team, user, "exported", f"the links and codes of {study}")


def build_link(participant: Participant) -> str:
    """Return a participant's personal link."""
    return settings.PUBLIC_URL + reverse("participant:page", args=[participant.token])


def build_entry_url(population: Population) -> str:
    """Return the URL to paste into the platform, with its placeholders left unquoted."""
    platform = read_platform(population)
    # PostgreSQL keeps a JSON object's keys in an order of its own.
    parameters = sorted(
        platform.parameters.items(), key=lambda p: (p[0] != platform.id_parameter, p)
    )
    query = "&".join(f"{name}={placeholder}" for name, placeholder in parameters if placeholder)
    path = reverse("participant:entry", args=[population.entry_key])
    return settings.PUBLIC_URL + path + (f"?{query}" if query else "")


def build_preview_url(population: Population) -> str:
    """Return the URL at which anyone can try the study without taking a slot."""
    return settings.PUBLIC_URL + reverse("participant:preview", args=[population.preview_key])


def find_local_url() -> str:
    """Return the site's public URL if it opens only on this computer, or else an empty string."""
    host = urlsplit(settings.PUBLIC_URL).hostname or ""
    try:
        is_local = ipaddress.ip_address(host).is_loopback
    except ValueError:
        is_local = host == "localhost"
    return settings.PUBLIC_URL if is_local else ""


def find_visit(token: str, *, deferred: bool = False) -> Visit | None:
    """Return the visit that a token stands for, or None.

    With `deferred`, one raw query reads the few fields that saving an answer needs, and any other
    is read when it is first used.
    """
    find = fetch_participant if deferred else _find_with_study
    if participant := find("token", token):
        return Visit(participant, token)
    browser = Browser.objects.filter(token=token).first() or _register_legacy_token(token)
    if browser and (participant := find("id", browser.participant_id)):
        return Visit(participant, token, browser.number)
    return None


def _find_with_study(column: str, value: int | str) -> Participant | None:
    people = Participant.reachable.select_related("population__study")
    return people.filter(**{column: value}).first()


def _register_legacy_token(token: str) -> Browser | None:
    parts = LEGACY_TOKEN.fullmatch(token)
    if parts and (participant := _find_with_study("id", int(parts[1]))):
        signed = salted_hmac("lesser token", f"{participant.token}:{parts[2]}", algorithm="sha256")
        if constant_time_compare(parts[3], signed.hexdigest()[:32]):
            return register_browser(participant, token)
    return None
