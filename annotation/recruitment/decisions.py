"""Changing who counts: the researcher's decisions, withdrawal and erasure."""

from collections.abc import Iterable

from django.db import transaction
from django.utils import timezone

from accounts.errors import UserError
from annotation.recruitment.claims import end_participation, lock_population, recount_slot
from annotation.recruitment.models import Claim, Participant, Questionnaire
from annotation.studies.models import Study

State = Participant.State


@transaction.atomic
def decide(
    participants: Iterable[Participant], *, usable: bool | None = None, payable: bool | None = None
) -> None:
    """Set either fact, or both. Excluding reopens a slot, and reinstating takes it back."""
    chosen = {person.pk: person.population_id for person in participants}
    if not chosen:
        raise UserError("Nobody was chosen, so nothing has changed.")
    if usable is None and payable is None:
        raise UserError("Say whether they are usable, payable, or both.")
    # All locks first and in one order, or two decisions at once could wait for each other.
    populations = [lock_population(pk) for pk in sorted(set(chosen.values()))]
    for population in populations:
        people = population.participants.filter(pk__in=chosen)
        if payable is not None:
            people.update(payable=payable)
        if usable is None:
            continue
        people.update(usable=usable)
        if usable:
            # Someone whose second failed check came in the last task has answered everything.
            done = people.filter(position=population.study.tasks.count())
            done.filter(state=State.FAILED_CHECKS).update(state=State.COMPLETED)
        slots = set(Claim.objects.filter(participant__in=people).values_list("slot", flat=True))
        if sum(map(recount_slot, slots)):
            _mark_recounted(population.study_id)


@transaction.atomic
def withdraw(participant: Participant) -> None:
    """Delete what they answered. Their consent, their id and their claim to pay remain."""
    _leave(participant)
    participant.answers.all().delete()
    participant.comments.all().delete()
    Questionnaire.objects.filter(participant=participant).delete()
    participant.refresh_from_db()


@transaction.atomic
def erase_participant(participant: Participant) -> None:
    """Delete all of a person's rows but the keyed hash of their id, and reopen their slot."""
    _leave(participant)
    Participant.with_previews.filter(pk=participant.pk).delete()


def _leave(participant: Participant) -> None:
    population = lock_population(participant.population_id)
    if end_participation(participant, State.WITHDRAWN):
        _mark_recounted(population.study_id)


def _mark_recounted(study_id: int) -> None:
    Study.objects.filter(pk=study_id).update(recounted_at=timezone.now())
