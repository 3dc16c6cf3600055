"""Entering a study: the entry URL, consent, waiting for a slot, and screening."""

import re
from datetime import timedelta

from django.conf import settings
from django.db import transaction
from django.utils import timezone
from django.utils.crypto import salted_hmac
from django.utils.datastructures import MultiValueDict

from accounts.throttling import record_attempt
from annotation.recruitment import claims
from annotation.recruitment.browsers import flag_shared_id, register_browser
from annotation.recruitment.filters import ADMITTED_STATES
from annotation.recruitment.identities import find_identity, hash_platform_id, release_unused_id
from annotation.recruitment.links import Visit
from annotation.recruitment.models import (
    Browser,
    Consent,
    Identity,
    Participant,
    Questionnaire,
    make_token,
)
from annotation.recruitment.platforms import read_platform
from annotation.recruitment.questionnaire import read_questions
from annotation.recruitment.repeats import has_entered_related_study
from annotation.recruitment.spending import measure_spending
from annotation.studies.models import Population, Study

# No platform's placeholder fits this, so a link that was not filled in makes no participant.
# Nor can an id start a formula in the spreadsheets from which people are paid.
PARAMETER_VALUE = re.compile(r"[A-Za-z0-9][\w.@+:=-]{0,99}", re.ASCII)
PREVIEW_LIFETIME = timedelta(days=2)
State = Participant.State


def parse_arrival(population: Population, query: MultiValueDict[str, str]) -> Participant | None:
    """Return an unsaved participant from the entry URL's query, or None if it has no id."""
    platform = read_platform(population)
    values: dict[str, str] = {}
    for name in {platform.id_parameter, *platform.parameters}:
        # A platform may append a parameter to a URL that already holds its placeholder.
        for text in map(str.strip, query.getlist(name)):
            if PARAMETER_VALUE.fullmatch(text) and text != platform.parameters.get(name):
                values.setdefault(name, text)
    if platform_id := values.pop(platform.id_parameter, None):
        return Participant(population=population, platform_id=platform_id, parameters=values)
    return None


def is_repeat_by_link(participant: Participant, query: MultiValueDict[str, str]) -> bool:
    """Return whether an unused personal link came with the id of someone from a related study.

    Some platforms add the id to any link. It is only compared, and not stored.
    """
    if participant.state != State.INVITED or not query:
        return False
    arrival = parse_arrival(participant.population, query)
    return bool(arrival and has_entered_related_study(arrival))


def find_closed_reason(population: Population) -> str | None:
    """Return why nobody new can start, as the name of the page that says so, or None."""
    if population.study.state != Study.State.RUNNING:
        return "ended" if population.study.state == Study.State.CLOSED else "not_open"
    return "full" if claims.is_full(population) else None


def classify_arrival(arrival: Participant) -> str:
    """Return the name of the page that the entry URL shows this person."""
    study = arrival.population.study
    if (identity := find_identity(arrival, study)) and not identity.released:
        return "returning" if _may_return(identity.participant, arrival) else "repeat"
    if has_entered_related_study(arrival):
        return "repeat"
    return find_closed_reason(arrival.population) or "welcome"


@transaction.atomic
def enter_study(
    arrival: Participant, secret: str, client: str = "", *, declines: bool = False
) -> Visit | None:
    """Create or resume the arrival's participation. Return None if they are turned away.

    A browser's token follows from its `secret`, so a second click and a return from the same
    browser both get it again, and nobody else does. The first browser's is the personal link.
    """
    # The study and not the population, since one person may try two populations at once.
    study = Study.objects.select_for_update(no_key=True).get(pk=arrival.population.study_id)
    digest = hash_platform_id(arrival.platform_id, study.pk)
    secret = secret if re.fullmatch(r"[0-9a-f]{32}", secret) else make_token()
    token = salted_hmac("token", f"{digest}:{secret}", algorithm="sha256").hexdigest()[:32]
    identity = find_identity(arrival, study) or Identity(digest=digest)
    if (existing := identity.participant) and _may_return(existing, arrival):
        declines_again = declines and existing.state == State.NO_CONSENT
        withdrew_here = token == existing.token and existing.state == State.WITHDRAWN
        if not identity.released or declines_again or withdrew_here:
            return _resume(existing, token, client)
    if classify_arrival(arrival) != "welcome":
        return None
    _throttle_arrivals(arrival.population, "enter", client)
    _free_token(token, identity)
    arrival.token = token
    arrival.save()
    if existing:
        existing.earlier_tries.update(replaced_by=arrival)
        arrival.earlier_tries.add(existing)
        flag_shared_id(arrival)
    identity.population, identity.participant = arrival.population, arrival
    identity.released = False
    identity.save()
    return Visit(arrival, token)


def enter_preview(population: Population, client: str = "") -> Visit:
    """Create a preview participant, and delete the population's expired ones."""
    _throttle_arrivals(population, "preview", client)
    previews = Participant.with_previews.filter(role=Participant.Role.PREVIEW)
    expired = previews.filter(created_at__lt=timezone.now() - PREVIEW_LIFETIME)
    expired.filter(population=population).delete()
    preview = previews.create(population=population, role=Participant.Role.PREVIEW)
    return Visit(preview, preview.token)


@transaction.atomic
def start_participation(participant: Participant, agrees: bool | None = None) -> None:
    """Record the reply to the consent text, and reserve a slot. A repeat is harmless."""
    population = claims.lock_population_of(participant)
    if participant.state == State.INVITED:
        if population.consent and agrees is None:
            return
        if not participant.is_preview and find_closed_reason(population):
            return
        participant.state, participant.arrived_at = State.ARRIVED, timezone.now()
        participant.save(update_fields=["state", "arrived_at"])
        if population.consent and agrees:
            Consent.objects.create(participant=participant, text=population.consent)
        elif population.consent:
            release_unused_id(participant)
            claims.end_participation(participant, State.NO_CONSENT)
            participant.refresh_from_db()
    is_ready = not needs_questionnaire(participant)
    claims.reserve_slot(participant, begin=is_ready and not population.study.is_questionnaire_only)
    if is_ready and participant.state == State.ARRIVED:
        claims.claim_slot(participant)


def record_presence(participant: Participant) -> bool:
    """Record a heartbeat, which keeps a slot or a place in line. Return whether they still wait.

    Someone whose turn has come is admitted.
    """
    waits = participant.state == State.NO_PLACE and not find_closed_reason(participant.population)
    if waits or participant.state in ADMITTED_STATES:
        Participant.objects.filter(pk=participant.pk).update(active_at=timezone.now())
    # First without the lock, for which a crowd that waits would hold up those who finish.
    if waits and claims.find_free_slot(participant, measure_spending(participant.population)):
        start_participation(participant)
    return waits and participant.state == State.NO_PLACE


@transaction.atomic
def submit_questionnaire(participant: Participant, replies: dict[str, list[str]]) -> None:
    """Store the replies, and screen the participant out or start their tasks.

    Only the first submission counts, or Back would let people try answers until they passed.
    """
    population = claims.lock_population_of(participant)
    if participant.state == State.ARRIVED and needs_questionnaire(participant):
        Questionnaire.objects.create(participant=participant, replies=replies)
        if any(q.screens_out(replies.get(q.key, [])) for q in read_questions(population)):
            claims.end_participation(participant, State.SCREENED_OUT)
            participant.refresh_from_db()
        else:
            claims.claim_slot(participant)


def needs_questionnaire(participant: Participant) -> bool:
    """Return whether the participant has a questionnaire still to answer."""
    has_questions = bool(participant.population.questions)
    return has_questions and not Questionnaire.objects.filter(participant=participant).exists()


def _may_return(participant: Participant | None, arrival: Participant) -> bool:
    """Return whether this entry URL leads the arrival back to the id's earlier participation.

    Another population's is another study on the platform, which would pay their code again.
    """
    if participant is None:
        return False
    return participant.population_id == arrival.population_id or not participant.finished_at


def _resume(participant: Participant, token: str, client: str) -> Visit:
    if token == participant.token:
        return Visit(participant, token)
    if not participant.other_browsers.filter(token=token).exists():
        _throttle_arrivals(participant.population, "return", client)
        _free_token(token, participant.identity)
    return Visit(participant, token, register_browser(participant, token).number)


def _free_token(token: str, identity: Identity) -> None:
    """Take a token from an id's earlier try, since a browser has only one token for an id."""
    if identity.pk:
        Participant.objects.filter(token=token).update(token=make_token())
        Browser.objects.filter(token=token).update(token=make_token())


def _throttle_arrivals(population: Population, route: str, client: str) -> None:
    """Refuse a flood from one client, though a class behind one address may fill every slot."""
    if client:
        limit = population.slots.count() + settings.EXTRA_ARRIVALS
        record_attempt({f"{route} {population.pk} from {client}": limit})
