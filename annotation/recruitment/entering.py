"""Coming in by a population's entry URL or preview URL."""

import re
from datetime import timedelta

from django.conf import settings
from django.db import transaction
from django.utils import timezone
from django.utils.crypto import salted_hmac
from django.utils.datastructures import MultiValueDict

from accounts.throttling import count_try
from annotation.recruitment.claims import has_room
from annotation.recruitment.models import Identity, Participant, make_token
from annotation.recruitment.platforms import read_platform
from annotation.recruitment.visits import Visit, make_lesser_visit
from annotation.studies.models import Population, Study

# No platform's placeholder fits this, so a link that was not filled in makes no participant.
# Nor can an id start a formula in the spreadsheets from which people are paid.
VALUE = re.compile(r"[A-Za-z0-9][\w.@+:=-]{0,99}", re.ASCII)
PREVIEW_LIFE = timedelta(days=2)


def read_arrival(population: Population, query: MultiValueDict[str, str]) -> Participant | None:
    """The person as the platform describes them, not saved; None if it gave no id."""
    platform = read_platform(population)
    values = {}
    for name in {platform.id_parameter, *platform.parameters}:
        # A platform may append a parameter to a URL that already holds its placeholder.
        given = [value.strip() for value in query.getlist(name)]
        filled = (v for v in given if VALUE.fullmatch(v) and v != platform.parameters.get(name))
        if value := next(filled, None):
            values[name] = value
    if platform_id := values.pop(platform.id_parameter, None):
        return Participant(population=population, platform_id=platform_id, parameters=values)
    return None


def find_identity(arrival: Participant, study: Study) -> Identity | None:
    """The arrival's earlier entry into that study, in any of its populations."""
    found = Identity.objects.filter(digest=_hash_id(arrival, study), population__study=study)
    platform = read_platform(arrival.population).name
    for identity in found.select_related("population", "participant"):
        # Number 1234 on one platform is not number 1234 on another.
        if not arrival.platform_id.isdigit() or read_platform(identity.population).name == platform:
            return identity
    return None


def find_obstacle(population: Population) -> str | None:
    """Why nobody new can start, as the name of the page that says so."""
    if population.study.state != Study.State.RUNNING:
        return "ended" if population.study.state == Study.State.CLOSED else "not_open"
    return None if has_room(population) else "full"


def greet(arrival: Participant) -> str:
    """The name of the page that the entry URL shows this person."""
    study = arrival.population.study
    if identity := find_identity(arrival, study):
        return "returning" if identity.participant else "repeat"
    while study.source:
        study = study.source.study
        if find_identity(arrival, study):
            return "repeat"
    return find_obstacle(arrival.population) or "welcome"


@transaction.atomic
def enter(arrival: Participant, secret: str, source: str = "") -> Visit | None:
    """Admit the person, or find them again. None if `greet` turns them away.

    The personal token follows from the browser's `secret`, so a second click and a return from
    the same browser both get it again, and nobody else does.
    """
    # The study and not the population, since one person may try two populations at once.
    study = Study.objects.select_for_update(no_key=True).get(pk=arrival.population.study_id)
    digest = _hash_id(arrival, study)
    secret = secret if re.fullmatch(r"[0-9a-f]{32}", secret) else make_token()
    token = salted_hmac("token", f"{digest}:{secret}", algorithm="sha256").hexdigest()[:32]
    identity = find_identity(arrival, study)
    if identity and (known := identity.participant):
        return Visit(known, token) if token == known.token else make_lesser_visit(known)
    if greet(arrival) != "welcome":
        return None
    _count_arrival(arrival.population, "enter", source)
    arrival.token = token
    arrival.save()
    Identity.objects.create(population=arrival.population, digest=digest, participant=arrival)
    return Visit(arrival, token)


def enter_preview(population: Population, source: str = "") -> Visit:
    _count_arrival(population, "preview", source)
    previews = Participant.with_previews.filter(role=Participant.Role.PREVIEW)
    previews.filter(population=population, created_at__lt=timezone.now() - PREVIEW_LIFE).delete()
    preview = previews.create(population=population, role=Participant.Role.PREVIEW)
    return Visit(preview, preview.token)


def _count_arrival(population: Population, way: str, source: str) -> None:
    """Refuse a flood from one `source`, though a class behind one address may fill every slot."""
    if source:
        limit = population.slots.count() + settings.EXTRA_ARRIVALS
        count_try({f"{way} {population.pk} from {source}": limit})


def _hash_id(arrival: Participant, study: Study) -> str:
    """Different in each study, so that the hashes link nobody from one study to another."""
    text = f"{study.pk}:{arrival.platform_id.casefold()}"
    return salted_hmac("platform id", text, algorithm="sha256").hexdigest()
