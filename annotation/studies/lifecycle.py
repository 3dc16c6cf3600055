"""Making a study, and moving it from draft to running, paused and closed."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import asdict

from django.db import transaction
from django.utils import timezone

from accounts.errors import UserError
from annotation.datasets.models import Dataset
from annotation.hierarchy.lifecycle import freeze_hierarchy
from annotation.studies.models import Study, Task
from annotation.studies.plans import Plan, check_batch
from annotation.walks.plans import EXPERTS
from jobs.models import Job
from jobs.queueing import start_job

CRT_TASKS = ("grouping", "naming", "classification")
State = Study.State
# The states from which each can be reached. No study returns to draft: its design is frozen.
TRANSITIONS = {
    State.RUNNING: (State.DRAFT, State.PAUSED, State.CLOSED),
    State.PAUSED: (State.RUNNING,),
    State.CLOSED: (State.RUNNING, State.PAUSED),
}


class StudyStateError(UserError):
    pass


@transaction.atomic
def create_study(
    dataset: Dataset,
    name: str,
    populations: Mapping[str, str],
    tasks: Sequence[str] = CRT_TASKS,
    **fields: object,
) -> Study:
    """`populations` maps each one's name to its language."""
    if not dataset.ready:
        raise StudyStateError(f"{dataset} has not finished importing.")
    dataset.require_pictures()
    study = Study.objects.create(team_id=dataset.team_id, dataset=dataset, name=name, **fields)
    set_populations(study, populations)
    Task.objects.bulk_create(
        Task(study=study, position=position, kind=kind) for position, kind in enumerate(tasks)
    )
    return study


@transaction.atomic
def start_design(study: Study, plan: Plan) -> Job:
    """Until the job has dealt the new slots, the study has no design and can't be launched."""
    lock_draft(study)
    check_batch(plan)
    # Through JSON, so that the plan equals the one that the job reads back.
    study.plan, study.design = json.loads(json.dumps(asdict(plan))), None
    study.save(update_fields=["plan", "design"])
    return start_job("design_study", study, f"Design {study}", study_id=study.pk, plan=study.plan)


@transaction.atomic
def revise_study(study: Study, name: str, populations: Mapping[str, str], seed: int) -> None:
    """Change a draft, which must be designed again after."""
    set_populations(study, populations)
    study.name, study.seed = name, seed
    study.save(update_fields=["name", "seed"])


def set_populations(study: Study, populations: Mapping[str, str]) -> None:
    """The draft must be designed again after.

    A new name in the place of one that is gone renames that population, which keeps its texts,
    its questions and its links.
    """
    lock_draft(study)
    crowd = study.populations.filter(is_expert=False)
    known = set(study.populations.values_list("name", flat=True))
    known |= {EXPERTS} if study.kind == Study.Kind.WALK else set()
    new = [name for name in populations if name not in known]
    for gone, name in zip(crowd.exclude(name__in=list(populations)), new, strict=False):
        crowd.filter(pk=gone.pk).update(name=name)
    study.populations.exclude(name__in=list(populations)).delete()
    Study.objects.filter(pk=study.pk).update(design=None)
    for name, language in populations.items():
        study.populations.update_or_create(name=name, defaults={"language": language})


def lock_draft(study: Study) -> None:
    """Keep the study from being launched until the surrounding transaction ends."""
    if not Study.objects.filter(pk=study.pk, state=State.DRAFT).update(state=State.DRAFT):
        raise StudyStateError("The study has been launched, so its design can't change.")


@transaction.atomic
def change_state(study: Study, state: State) -> None:
    """Launch, pause, resume or close. People who have started can always finish."""
    current = Study.objects.select_for_update(no_key=True).get(pk=study.pk)
    if current.state != state:
        current.refuse_imported("be opened")
        if current.state not in TRANSITIONS.get(state, ()):
            raise StudyStateError(f"A study that is {current.state} can't become {state}.")
        if current.design is None:
            raise StudyStateError("The study can be launched once its design has been made.")
        if current.hierarchy and not current.launched_at:
            current.hierarchy_version = freeze_hierarchy(current.hierarchy)
        current.state, current.launched_at = state, current.launched_at or timezone.now()
        current.archived &= state != State.RUNNING
        current.save(update_fields=["state", "launched_at", "hierarchy_version", "archived"])
    study.refresh_from_db()


def archive_study(study: Study) -> None:
    """Not while it runs: it would go on costing money where nobody looks."""
    if not Study.objects.filter(pk=study.pk).exclude(state=State.RUNNING).update(archived=True):
        raise StudyStateError("The study is open to participants. Pause or close it first.")
    study.archived = True


def restore_study(study: Study) -> None:
    study.archived = False
    study.save(update_fields=["archived"])
