"""Handing out slots, and deciding whose work counts."""

from django.db import transaction
from django.db.models import F, Max, Q
from django.utils import timezone

from accounts.errors import UserError
from annotation.recruitment.models import Claim, Participant
from annotation.studies.models import Population, Slot, Study


class StudyNotOpenError(UserError):
    pass


class StudyFullError(UserError):
    pass


def lock_population(population_id: int) -> Population:
    """Everything that reads a population's claims in order to change them takes this lock."""
    locked = Population.objects.select_for_update(of=["self"], no_key=True)
    return locked.select_related("study").get(pk=population_id)


@transaction.atomic
def claim_slot(participant: Participant) -> Claim:
    """Start a participant. Starting twice gives the same claim."""
    population = lock_population(participant.population_id)
    claim = Claim.objects.filter(participant=participant).first()
    if claim is None:
        if population.study.state != Study.State.RUNNING:
            raise StudyNotOpenError("This study is not taking participants at the moment.")
        claim = Claim.objects.create(participant=participant, slot=_choose_slot(population))
        Participant.objects.filter(pk=participant.pk).update(
            state=Participant.State.STARTED, active_at=timezone.now()
        )
    participant.refresh_from_db()
    return claim


def _choose_slot(population: Population) -> Slot:
    """The first free slot; when all unfinished ones are held, the one idle for longest.

    So an abandoned slot needs no time limit to free it. A platform sends a replacement without
    telling us who left, and turning the newcomer away would leave the study short.
    """
    at_work = Q(claims__participant__state=Participant.State.STARTED)
    unfinished = population.slots.exclude(claims__counted=True).annotate(
        active_at=Max("claims__participant__active_at", filter=at_work)
    )
    slot = unfinished.order_by(F("active_at").asc(nulls_first=True), "number").first()
    if slot is None:
        raise StudyFullError("This study already has all the participants that it needs.")
    return slot


def recount_slot(slot_id: int) -> None:
    """Count the earliest claim that was completed. Call with the population locked."""
    claims = Claim.objects.filter(slot=slot_id)
    first = claims.filter(participant__state=Participant.State.COMPLETED).order_by("pk").first()
    claims.update(counted=False)
    if first:
        claims.filter(pk=first.pk).update(counted=True)
