"""Splitting a job into shards, which the workers of its queue share and a retry resumes from."""

import logging
import time
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

from django.db.models import Q, Sum
from django.utils import timezone
from django.utils.module_loading import import_string

from jobs.models import Shard
from jobs.queue import heartbeat_timeout
from jobs.runner import Attempt, SupersededError

logger = logging.getLogger(__name__)

MAX_EXTRA_WORKERS = 32
POLL_SECONDS = 0.5


def run_shards(
    attempt: Attempt, function: str, parts: Sequence[dict[str, Any]], step: str, total: int
) -> list[Any]:
    """Call `function(progress, **part)` for each part, and return the results in order.

    The function tells `progress` how many of the job's `total` units its part has done. It returns
    JSON other than null, and may run twice. This worker runs shards too, so one worker is enough.
    Its dotted path is stored, so moving it takes a migration.
    """
    shards = Shard.objects.filter(job=attempt.job_id)
    with attempt.writing():
        if list(shards.values_list("arguments", flat=True)) != list(parts):
            shards.delete()
            Shard.objects.bulk_create(
                Shard(job_id=attempt.job_id, number=number, function=function, arguments=part)
                for number, part in enumerate(parts)
            )
        unfinished = shards.filter(result__isnull=True)
        remaining = unfinished.update(heartbeat_at=None, done=0)
    _wake_other_workers(attempt, min(remaining - 1, MAX_EXTRA_WORKERS), step, total)
    while unfinished.exists():
        if not _run_next_shard(attempt, step, total):
            _report_progress(attempt, step, total)
            time.sleep(POLL_SECONDS)
    return list(shards.values_list("result", flat=True))


def run_free_shards(job_id: int, attempt_number: int, step: str, total: int) -> None:
    """Run a running job's unclaimed shards. A failure is left for the job's own worker to meet."""
    attempt = Attempt(job_id, attempt_number)
    with suppress(SupersededError):
        while attempt.row.exists() and _run_next_shard(attempt, step, total):
            pass


def _wake_other_workers(attempt: Attempt, count: int, step: str, total: int) -> None:
    from kombu.exceptions import OperationalError

    from jobs.broker import app

    job = attempt.row.first()
    if job is None:
        raise SupersededError
    try:
        for _ in range(count):
            arguments = (job.pk, job.attempt, step, total)
            app.send_task("jobs.help", args=arguments, queue=job.queue)
    except OperationalError as error:
        logger.warning("Job %s goes on without help: %s", job.pk, error)


def _run_next_shard(attempt: Attempt, step: str, total: int) -> bool:
    shard = _claim_shard(attempt)
    if shard is None:
        return False
    row = Shard.objects.filter(pk=shard.pk, result__isnull=True)
    done, reported_at = 0, 0.0

    def progress(units: int) -> None:
        nonlocal done, reported_at
        done = units
        if time.monotonic() - reported_at > POLL_SECONDS:
            reported_at = time.monotonic()
            row.update(done=done, heartbeat_at=timezone.now())
            _report_progress(attempt, step, total)

    try:
        result = import_string(shard.function)(progress, **shard.arguments)
        with attempt.checkpointing():
            row.update(result=result, done=done)
    finally:
        row.update(heartbeat_at=None, done=0)
    return True


def _claim_shard(attempt: Attempt) -> Shard | None:
    now = timezone.now()
    unattended = Q(heartbeat_at=None) | Q(heartbeat_at__lt=now - heartbeat_timeout())
    free = Shard.objects.filter(unattended, job=attempt.job_id, result__isnull=True)
    while shard := free.first():
        if free.filter(pk=shard.pk).update(heartbeat_at=now):
            return shard
    return None


def _report_progress(attempt: Attempt, step: str, total: int) -> None:
    done = Shard.objects.filter(job=attempt.job_id).aggregate(done=Sum("done"))["done"]
    attempt.report_progress(step, done or 0, total)
