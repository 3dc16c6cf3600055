"""Handing out slots, and deciding whose work counts."""

from django.db import transaction
from django.db.models import F, Max, Q
from django.db.models.functions import Coalesce
from django.utils import timezone

from accounts.errors import UserError
from annotation.recruitment.models import Claim, Participant
from annotation.studies.models import Population, Slot, Study

BEFORE_TASKS = (Participant.State.INVITED, Participant.State.ARRIVED)


class StudyNotOpenError(UserError):
    pass


class StudyFullError(UserError):
    pass


def lock_population(population_id: int) -> Population:
    """Everything that reads a population's claims in order to change them takes this lock."""
    locked = Population.objects.select_for_update(of=["self"], no_key=True)
    return locked.select_related("study").get(pk=population_id)


def has_room(population: Population) -> bool:
    return population.slots.exclude(claims__counted=True).exists()


@transaction.atomic
def claim_slot(participant: Participant) -> None:
    """Start a participant on the tasks. Starting twice changes nothing; a preview takes no slot."""
    population = lock_population(participant.population_id)
    now = timezone.now()
    waiting = Participant.with_previews.filter(pk=participant.pk, state__in=BEFORE_TASKS)
    if waiting.update(
        state=Participant.State.STARTED, arrived_at=Coalesce("arrived_at", now), active_at=now
    ):
        is_pilot = population.study.kind == Study.Kind.PILOT
        if not participant.is_preview:
            # By now a pilot's person has done all the work, and is owed the code come what may.
            if population.study.state != Study.State.RUNNING and not is_pilot:
                raise StudyNotOpenError("This study is not taking participants at the moment.")
            surplus = is_pilot and not has_room(population)
            slot = population.slots.latest("number") if surplus else _choose_slot(population)
            Claim.objects.create(participant=participant, slot=slot)
        if is_pilot:
            end_participation(participant, Participant.State.COMPLETED)
    participant.refresh_from_db()


def _choose_slot(population: Population) -> Slot:
    """The first free slot; when all unfinished ones are held, the one idle for longest.

    So an abandoned slot needs no time limit to free it. A platform sends a replacement without
    telling us who left, and turning the newcomer away would leave the study short.
    """
    at_work = Q(
        claims__participant__state=Participant.State.STARTED, claims__participant__usable=True
    )
    unfinished = population.slots.exclude(claims__counted=True).annotate(
        active_at=Max("claims__participant__active_at", filter=at_work)
    )
    slot = unfinished.order_by(F("active_at").asc(nulls_first=True), "number").first()
    if slot is None:
        raise StudyFullError("This study already has all the participants that it needs.")
    return slot


def end_participation(participant: Participant, state: str, **changes: object) -> bool:
    """Returns whether that changed who counts. Call with the population locked."""
    Participant.with_previews.filter(pk=participant.pk).update(
        state=state, finished_at=Coalesce("finished_at", timezone.now()), **changes
    )
    slot = Claim.objects.filter(participant=participant).values_list("slot", flat=True).first()
    return slot is not None and recount_slot(slot)


def recount_slot(slot_id: int) -> bool:
    """Count the earliest claim that is complete and usable, and return whether that is a change.

    Call with the population locked.
    """
    claims = Claim.objects.filter(slot=slot_id)
    fit = claims.filter(participant__state=Participant.State.COMPLETED, participant__usable=True)
    first = fit.order_by("pk").first()
    if first and first.counted:
        return False
    changed = claims.filter(counted=True).update(counted=False)
    if first:
        changed += claims.filter(pk=first.pk).update(counted=True)
    return changed > 0
