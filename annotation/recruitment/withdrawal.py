"""Withdrawing from a study, and erasing a participant."""

from django.db import transaction
from django.db.models import Q

from annotation.recruitment.claims import end_participation, lock_population, mark_recounted
from annotation.recruitment.identities import release_unused_id
from annotation.recruitment.models import Answer, Participant, Questionnaire
from annotation.recruitment.spending import keep_charges
from annotation.recruitment.tallies import note_deletion
from annotation.studies.models import Population


@transaction.atomic
def withdraw_participant(participant: Participant) -> None:
    """Delete what they answered. Their consent, their id and their claim to pay remain."""
    lock_population(participant.population_id)
    release_unused_id(participant)
    _mark_withdrawn(participant)
    Answer.with_set_aside.filter(participant=participant).delete()
    participant.comments.all().delete()
    Questionnaire.objects.filter(participant=participant).delete()
    participant.refresh_from_db()


@transaction.atomic
def erase_participant(participant: Participant) -> None:
    """Delete all of a person's rows but the keyed hash of their id, and reopen their slot."""
    _mark_withdrawn(participant)
    tries = Participant.objects.filter(Q(pk=participant.pk) | Q(replaced_by=participant))
    for population in Population.objects.filter(participants__in=tries).distinct():
        keep_charges(tries.filter(population=population), population)
    Participant.with_previews.filter(pk=participant.pk).delete()


def _mark_withdrawn(participant: Participant) -> None:
    population = lock_population(participant.population_id)
    if end_participation(participant, Participant.State.WITHDRAWN):
        mark_recounted(population.study_id)
    note_deletion(participant)
