"""Delete a study with its answers, its results and their files."""

from collections.abc import Iterable

from django.db.models import Model, Q, RestrictedError

from accounts.audit import record_event
from accounts.models import User
from analysis.locks import lock_results
from annotation.prolific.notices import list_prolific_studies, list_unfinished_business
from annotation.recruitment.models import Participant
from annotation.studies.models import Study
from common.bulk import write_step
from common.errors import UserError
from inference.models import Experiment, SavedModel
from jobs.models import OPEN_STATES, Job
from jobs.queue import list_jobs, subject_key
from jobs.staging import discard

MAX_NAMES_SHOWN = 3


def count_started_participants(study: Study) -> int:
    """Count the participants who have begun the study, and so may have answered."""
    participants = Participant.objects.filter(population__study=study)
    return participants.exclude(state=Participant.State.INVITED).count()


def list_deletion_blockers(study: Study) -> list[str]:
    """Return the reasons why the study can't be deleted now, each with what to do."""
    blockers = []
    if study.state == Study.State.RUNNING:
        blockers.append("The study is open to participants. Close it first.")
    blockers += list_unfinished_business(study)
    standalone = SavedModel.objects.filter(experiment=None)
    dependants = {
        "A follow-up study builds on its labels": Study.objects.filter(source__study=study),
        "A study builds on its objects": Study.objects.filter(region_set__study=study),
        "An experiment builds on its labels": Experiment.objects.filter(label_set__study=study),
        "A model learnt its labels": standalone.filter(label_set__study=study),
    }
    for cause, rows in dependants.items():
        if names := _quote(rows[:MAX_NAMES_SHOWN]):
            blockers.append(f"{cause}: {names}. Delete that first, or archive this study.")
    label_sets = list(study.label_sets.values_list("pk", flat=True))
    is_related = Q(subject=subject_key(study)) | Q(arguments__label_set_id__in=label_sets)
    if names := _quote(Job.objects.filter(is_related, state__in=OPEN_STATES)[:MAX_NAMES_SHOWN]):
        blockers.append(f"A job is at work on it: {names}. Wait for it, or cancel it.")
    return blockers


def delete_study(study: Study, user: User, typed_name: str = "") -> None:
    """Delete a study and log that. Its dataset stays. A job clears away a large one's rows.

    If any participant has begun, `typed_name` must be the study's name.
    """
    with lock_results(study), write_step():
        study = Study.objects.select_for_update().get(pk=study.pk)
        if blockers := list_deletion_blockers(study):
            raise UserError(" ".join(blockers))
        started = count_started_participants(study)
        if started and typed_name.split() != study.name.split():
            raise UserError(f"People have answered. To delete their answers, type “{study}”.")
        text = f"Deleted the study “{study}”. Participants who had begun: {started:,}."
        record_event(study.team, user, "deleted", text)
        list_jobs(study).delete()
        for there in list_prolific_studies(study):
            list_jobs(there).delete()
        try:
            discard(study)
        except RestrictedError:
            refusal = "Other work builds on this study, so it can only be archived."
            raise UserError(refusal) from None


def _quote(rows: Iterable[Model]) -> str:
    return ", ".join(f"“{row}”" for row in rows)
