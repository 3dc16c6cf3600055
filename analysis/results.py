"""Queue new versions of a study's result, and tell whether a version is stale."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from datetime import datetime

from django.db import transaction
from django.db.models import Exists, OuterRef, QuerySet

from analysis.erasure import scrub_if_due
from analysis.methods.errors import AnalysisError
from analysis.methods.settings import AnalysisSettings, RegionMatching
from analysis.models import LabelSetBasis, Override, Result
from annotation.recruitment.claims import is_full
from annotation.recruitment.models import Claim
from annotation.regions.models import RegionSet
from annotation.reviewing.flags import start_flagging
from annotation.studies.models import Study
from common.errors import UserError
from common.formatting import pluralize
from jobs.models import OPEN_STATES, Job
from jobs.queue import list_jobs, start_job

ANALYSIS_JOB = "analyse_study"
REDRAW_JOB = "redraw_version"
MATCHING_JOB = "agree_on_objects"
# While a study runs, it is analysed again once it has grown by both of these.
MIN_NEW_PARTICIPANTS, MIN_NEW_SHARE = 10, 0.2


class PendingEditsError(UserError):
    """A version's files do not hold the latest edits yet."""


@dataclass(frozen=True)
class Freshness:
    """What the latest result lacks, and the last analysis if it is under way or has failed."""

    latest: Result | None
    new_participants: int
    new_edits: int
    job: Job | None
    new_models: tuple[str, ...]
    removed_models: tuple[str, ...]


def start_analysis(study: Study, author: str = "", **settings: str) -> Job:
    """Queue a new version of the study's result, and return the job.

    `settings`, the method and the cleaning, are saved with the study.
    """
    if not _counted_claims(study).exists() and not study.evaluations.exists():
        raise AnalysisError("There is nothing to analyse until a participant has finished.")
    if study.kind == Study.Kind.LOCALISATION:
        return start_job(MATCHING_JOB, study, f"Match the regions of {study}", study_id=study.pk)
    if settings:
        study.analysis_settings |= settings
        AnalysisSettings(**study.analysis_settings)
        study.save(update_fields=["analysis_settings"])
    return start_job(ANALYSIS_JOB, study, f"Analyse {study}", study_id=study.pk, author=author)


def start_revision(study: Study) -> Job:
    """Queue the job that brings the latest version's scores and files up to date with the edits.

    It makes a new version only if someone no longer counts, or the clusters have changed.
    """
    if not study.results.exists():
        return start_analysis(study)
    title = f"Update the scores of {study}"
    return start_job(ANALYSIS_JOB, study, title, study_id=study.pk, revise=True)


def start_redraw(result: Result) -> None:
    """Queue the job that puts into a superseded version's files the edits that its labels hold."""
    if count_pending_edits(result):
        study = result.study
        title = f"Update the scores of {result} of {study}"
        start_job(REDRAW_JOB, study, title, study_id=study.pk, version=result.version)


def find_version_to_revise(study: Study) -> Result | None:
    """Return the latest version if its people all still count, and it has the present models."""
    latest = study.results.first()
    if latest is None or count_removed_participants(latest):
        return None
    return None if any(_list_model_changes(study, latest.read_at)) else latest


def count_pending_edits(result: Result) -> int:
    """Count the edits that a version's scores and files lack.

    A superseded version lacks only those that its labels hold, until `start_redraw`'s job has run.
    """
    held = LabelSetBasis.objects.filter(
        label_set__study=result.study_id,
        label_set__version=result.version,
        last_edit__gte=OuterRef("number"),
    )
    edits = Override.objects.filter(study=result.study_id, number__gt=result.last_edit)
    return edits.filter(~Exists(_list_successors(result)) | Exists(held)).count()


def _list_successors(result: Result) -> QuerySet[Result]:
    return Result.objects.filter(study=result.study_id, version__gt=result.version)


def require_current_files(result: Result) -> None:
    """Raise a `PendingEditsError` while a job is putting the latest edits into a version's files.

    If it has failed, they are sent as they are, since another might fail too.
    """
    if not (pending := count_pending_edits(result)):
        return
    jobs = list_jobs(result.study).filter(state__in=OPEN_STATES)
    if _list_successors(result).exists():
        jobs = jobs.filter(kind=REDRAW_JOB, arguments__version=result.version)
    else:
        jobs = jobs.filter(kind=ANALYSIS_JOB)
    if result.is_revisable() and jobs.exists():
        raise PendingEditsError(
            f"These files still lack {pluralize(pending, 'edit')}. They are being redrawn: try "
            "again in a moment."
        )


@transaction.atomic
def start_matching(study: Study, matching: RegionMatching) -> Job:
    """Save a localisation study's matching settings, and queue a new version of its regions."""
    if study.kind != Study.Kind.LOCALISATION:
        raise AnalysisError("Only a localisation study has regions to match.")
    study.plan["matching"] = asdict(matching)
    study.save(update_fields=["plan"])
    return start_analysis(study)


def refresh_results() -> None:
    """Analyse and flag each study that has grown, filled up, lost someone or changed models."""
    for study in Study.objects.exclude(state=Study.State.DRAFT):
        scrub_if_due(study)
        # The last job and not the last result, or a failure would be repeated for ever.
        jobs = list_jobs(study).filter(kind__in=(ANALYSIS_JOB, MATCHING_JOB))
        last_job = jobs.first()
        if last_job and last_job.is_open:
            continue
        since = last_start = _find_start(study, last_job)
        if follows_edit := last_job and "revise" in last_job.arguments:
            # A revision leaves newcomers out, unless it makes a new version.
            since = _find_start(study, jobs.exclude(arguments__has_key="revise").first())
            since = max([since, *study.results.values_list("read_at", flat=True)[:1]])
        counted = _counted_claims(study)
        total, recent = counted.count(), counted.filter(participant__finished_at__gt=since).count()
        enough = max(MIN_NEW_PARTICIPANTS, MIN_NEW_SHARE * total)
        grown = recent >= enough or (recent and _has_ended(study))
        recounted = last_job and total and study.recounted_at and study.recounted_at > since
        if grown and study.tasks.exists():
            start_flagging(study)
        added, removed = _list_model_changes(study, last_start)
        # An open-vocabulary model is asked again after a rename, which is part of that edit.
        asked_again = study.evaluations.filter(model__in=added).exclude(class_images={})
        if grown or recounted:
            start_analysis(study)
        elif added and follows_edit and not removed and asked_again.count() == len(added):
            start_revision(study)
        elif (added or removed) and (total or study.evaluations.exists()):
            start_analysis(study)


def assess_freshness(study: Study) -> Freshness:
    """Return what has changed since the study's latest result."""
    latest = study.results.first()
    job = list_jobs(study).filter(kind=ANALYSIS_JOB).first()
    added, removed = _list_model_changes(study, latest.read_at) if latest else ((), ())
    analysed = set(latest.people if latest else ())
    return Freshness(
        latest=latest,
        new_participants=len(_counted_participant_ids(study) - analysed),
        new_edits=study.overrides.filter(number__gt=latest.last_edit if latest else 0).count(),
        job=job if job and job.state != Job.State.DONE and not job.dismissed else None,
        new_models=added,
        removed_models=removed,
    )


def count_removed_participants(result: Result) -> int:
    """Count the result's participants who have since been erased or excluded, or withdrew.

    A result is stale if there are any.
    """
    return result.erased + len(set(result.people) - _counted_participant_ids(result.study))


def find_stale_ids(versions: Sequence[Result | RegionSet]) -> set[int]:
    """Return the ids of those results or region sets that are stale, in one query."""
    claims = Claim.objects.filter(slot__population__study__in={row.study_id for row in versions})
    counted = set(claims.filter(counted=True).values_list("participant", flat=True))
    return {
        version.pk
        for version in versions
        if getattr(version, "erased", 0) or not counted.issuperset(version.people)
    }


def count_participant_changes(region_set: RegionSet, study: Study) -> tuple[int, int]:
    """Count the participants whom a region set lacks, and those in it who no longer count."""
    counted, included = _counted_participant_ids(study), set(region_set.people)
    return len(counted - included), len(included - counted)


def _find_start(study: Study, job: Job | None) -> datetime:
    # One that was cancelled while it waited has only an end.
    return (job and (job.started_at or job.finished_at)) or study.created_at


def _has_ended(study: Study) -> bool:
    is_closed = study.state == Study.State.CLOSED
    return is_closed or all(map(is_full, study.populations.all()))


def _list_model_changes(study: Study, since: datetime) -> tuple[tuple[str, ...], tuple[str, ...]]:
    """Return the models that have been run or imported since then, and those removed."""
    added, removed = (
        set(rows.filter(created_at__gt=since).values_list("model", flat=True))
        for rows in (study.evaluations, study.model_removals)
    )
    finished = study.model_participants.filter(finished_at__gt=since)
    added |= set(finished.values_list("model", flat=True))
    return tuple(sorted(added)), tuple(sorted(removed - added))


def _counted_participant_ids(study: Study) -> set[int]:
    return set(_counted_claims(study).values_list("participant", flat=True))


def _counted_claims(study: Study) -> QuerySet[Claim]:
    return Claim.objects.filter(slot__population__study=study, counted=True)
