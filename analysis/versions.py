"""Asking for a new version of a study's result: by hand, by an edit, or as answers come in."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass

from django.db import transaction
from django.db.models import Max, QuerySet

from analysis.methods.edits import Edit, apply_edits, read_edits
from analysis.methods.errors import AnalysisError
from analysis.methods.settings import Settings
from analysis.models import Override, Result
from annotation.recruitment.models import Claim
from annotation.studies.models import LabelSet, Slot, Study
from jobs.models import Job
from jobs.queueing import list_jobs, start_job

KIND = "analyse_study"
# While a study runs, it is analysed again once it has grown by both of these.
GROWTH_PEOPLE, GROWTH_SHARE = 10, 0.2


@dataclass(frozen=True)
class Freshness:
    """What the latest result lacks, and the last analysis if it is under way or has failed."""

    latest: Result | None
    new_people: int
    new_edits: int
    job: Job | None


def assess_freshness(study: Study) -> Freshness:
    latest = study.results.first()
    job = list_jobs(study).filter(kind=KIND).first()
    since = latest.read_at if latest else study.created_at
    return Freshness(
        latest=latest,
        new_people=_list_counted(study).filter(participant__finished_at__gt=since).count(),
        new_edits=study.overrides.filter(number__gt=latest.last_edit if latest else 0).count(),
        job=job if job and job.state != Job.State.DONE else None,
    )


def _list_counted(study: Study) -> QuerySet[Claim]:
    return Claim.objects.filter(slot__population__study=study, counted=True)


def start_analysis(study: Study, author: str = "", **settings: str) -> Job:
    """`settings`, the method and the cleaning, stay with the study."""
    if not _list_counted(study).exists() and not study.evaluations.exists():
        raise AnalysisError("There is nothing to analyse until a participant has finished.")
    if settings:
        study.analysis_settings |= settings
        Settings(**study.analysis_settings)
        study.save(update_fields=["analysis_settings"])
    return start_job(KIND, study, f"Analyse {study}", study_id=study.pk, author=author)


@transaction.atomic
def record_edits(
    study: Study, author: str, population: str, action: str, changes: Sequence[tuple[str, str]]
) -> Job:
    """Add an edit for each subject and value, and make a new version that holds them."""
    Study.objects.select_for_update(no_key=True).get(pk=study.pk)
    if not changes:
        raise AnalysisError("Nothing was chosen, so nothing has changed.")
    last = study.overrides.aggregate(last=Max("number"))["last"] or 0
    edits = [
        Edit(number, action, subject, " ".join(value.split()), population, author)
        for number, (subject, value) in enumerate(changes, last + 1)
    ]
    _check_subjects(study, population, edits)
    Override.objects.bulk_create(Override(study=study, **asdict(edit)) for edit in edits)
    return start_analysis(study, author)


def _check_subjects(study: Study, population: str, edits: Sequence[Edit]) -> None:
    label_set = find_label_set(study, population)
    labels = list_current_labels(label_set) if label_set else {}
    known = {
        "move": labels.keys(),
        "rename": set(labels.values()),
        "undo": {str(edit.number) for edit in list_edits(study)},
    }
    for edit in edits:
        if edit.action in known and edit.subject not in known[edit.action]:
            raise AnalysisError(f"“{edit.subject}” is not there any more. Look at the page again.")
        if edit.action == "clusters" and int(edit.value or 1) > len(labels):
            raise AnalysisError(f"There can be at most {len(labels)} clusters, one for each image.")


def list_edits(study: Study) -> tuple[Edit, ...]:
    return read_edits(asdict(override.edit) for override in study.overrides.all())


def find_label_set(study: Study, population: str) -> LabelSet | None:
    return study.label_sets.filter(population=population).order_by("version").last()


def list_current_labels(label_set: LabelSet) -> dict[str, str]:
    """Each image's label, with the moves and renames that are still waiting for their version."""
    published = Result.objects.get(study=label_set.study, version=label_set.version)
    waiting = [
        edit
        for edit in list_edits(label_set.study)
        if edit.number > published.last_edit and edit.population == label_set.population
    ]
    return apply_edits(dict(label_set.labels.values_list("image__name", "text")), waiting)[0]


def refresh_results() -> None:
    """Analyse each study that has grown, filled up or gained a model since it last was."""
    for study in Study.objects.exclude(state=Study.State.DRAFT):
        # The last job and not the last result, or a failure would be repeated for ever.
        last = list_jobs(study).filter(kind=KIND).first()
        if last and last.is_open:
            continue
        since = (last and last.started_at) or study.created_at
        counted = _list_counted(study)
        new, total = counted.filter(participant__finished_at__gt=since).count(), counted.count()
        ended = (
            study.state == Study.State.CLOSED
            or total == Slot.objects.filter(population__study=study).count()
        )
        grown = new >= max(GROWTH_PEOPLE, GROWTH_SHARE * total)
        if grown or (new and ended) or study.evaluations.filter(created_at__gt=since).exists():
            start_analysis(study)
