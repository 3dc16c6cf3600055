"""Queueing, cancelling and retrying jobs, and recovering those whose worker died."""

import logging
from datetime import timedelta
from typing import Any, Protocol

from django.conf import settings
from django.db import transaction
from django.db.models import F, QuerySet
from django.utils import timezone

from common.errors import UserError
from jobs.models import OPEN_STATES, STOPPED_STATES, Job

logger = logging.getLogger(__name__)

MISSED_HEARTBEATS = 6


class Subject(Protocol):
    """What a job works on, such as a dataset or a study."""

    @property
    def pk(self) -> Any: ...

    @property
    def team_id(self) -> Any: ...


def subject_key(subject: Subject) -> str:
    """Return the value of `Job.subject` for a row, such as `study:3`."""
    return f"{type(subject).__name__.lower()}:{subject.pk}"


def list_jobs(subject: Subject) -> QuerySet[Job]:
    """Return a subject's jobs, the newest first."""
    return Job.objects.filter(subject=subject_key(subject))


def list_unfinished_jobs(subject: Subject, kind: str) -> QuerySet[Job]:
    """Return a subject's jobs of one kind that are neither done nor dismissed."""
    return list_jobs(subject).filter(kind=kind, dismissed=False).exclude(state=Job.State.DONE)


def start_job(kind: str, subject: Subject, title: str, **arguments: Any) -> Job:
    """Queue a job, unless the very same one is still waiting, as after a double click."""
    key = subject_key(subject)
    waiting = Job.objects.filter(subject=key, kind=kind, state=Job.State.QUEUED)
    if duplicate := next((job for job in waiting if job.arguments == arguments), None):
        return duplicate
    job = Job.objects.create(
        team_id=subject.team_id, kind=kind, title=title, subject=key, arguments=arguments
    )
    transaction.on_commit(lambda: _send_to_broker(job))
    return job


def retry_job(job: Job) -> None:
    """Queue again a job that failed or was cancelled. Any other is left as it is."""
    _requeue(job, Job.objects.filter(state__in=STOPPED_STATES), interruptions=0)


def cancel_job(job: Job) -> None:
    """Cancel a job. A running attempt can write nothing more, and stops at its next progress."""
    still_open = Job.objects.filter(pk=job.pk, state__in=OPEN_STATES)
    if not job.can_cancel or not still_open.update(
        state=Job.State.CANCELLED, step="", finished_at=timezone.now()
    ):
        raise UserError("This job has ended, or is of a kind that can't be cancelled.")


def dismiss_job(job: Job) -> None:
    """Take a stopped job's card off the pages. Its row stays, or a schedule would start it anew."""
    if not Job.objects.filter(pk=job.pk, state__in=STOPPED_STATES).update(dismissed=True):
        raise UserError("Only a job that failed or was cancelled can be dismissed.")


def heartbeat_timeout() -> timedelta:
    """Return how long a worker may go without a heartbeat before it counts as dead."""
    return timedelta(seconds=settings.JOB_HEARTBEAT_SECONDS * MISSED_HEARTBEATS)


def sweep_jobs() -> None:
    """Recover the jobs whose worker died, and those whose message was lost."""
    now = timezone.now()
    timeout = heartbeat_timeout()
    timed_out = Job.objects.filter(state=Job.State.RUNNING, heartbeat_at__lt=now - timeout)
    error = f"The worker stopped in the middle of this job {settings.JOB_ATTEMPTS} times."
    for job in timed_out:
        recover_job(job, timed_out, f"{error} It may have run out of memory.")
    for job in Job.objects.filter(state=Job.State.QUEUED):
        # The wait doubles each time, so a job behind a long one doesn't flood the queue.
        due = job.sent_at is None or now - job.sent_at > max(timeout, job.sent_at - job.queued_at)
        if due and not _send_to_broker(job):
            break


def recover_job(job: Job, expected: QuerySet[Job], error: str) -> None:
    """Queue an interrupted job again or, if that was its last attempt, let it fail with `error`."""
    logger.warning("Job %s was interrupted in attempt %s", job.pk, job.attempt)
    if job.interruptions + 1 < settings.JOB_ATTEMPTS:
        _requeue(job, expected, interruptions=F("interruptions") + 1)
    else:
        failed = {"state": Job.State.FAILED, "finished_at": timezone.now(), "error": error}
        expected.filter(pk=job.pk).update(step="", **failed)


def _requeue(job: Job, expected: QuerySet[Job], **changes: Any) -> None:
    if expected.filter(pk=job.pk, attempt=job.attempt).update(
        state=Job.State.QUEUED,
        attempt=job.attempt + 1,
        queued_at=timezone.now(),
        sent_at=None,
        finished_at=None,
        error="",
        dismissed=False,
        step="",
        done=0,
        total=0,
        **changes,
    ):
        job.refresh_from_db()
        transaction.on_commit(lambda: _send_to_broker(job))


def _send_to_broker(job: Job) -> bool:
    from kombu.exceptions import OperationalError

    from jobs.broker import app

    try:
        # Left to itself, a connection keeps trying for some seconds, while a page waits.
        with app.connection_for_write(transport_options={"max_retries": 0}) as broker:
            arguments = (job.pk, job.attempt)
            app.send_task("jobs.run", args=arguments, queue=job.queue, connection=broker)
    except OperationalError as error:
        logger.warning("Job %s waits for the broker to come back: %s", job.pk, error)
        return False
    Job.objects.filter(pk=job.pk, attempt=job.attempt).update(sent_at=timezone.now())
    return True
