"""A site in a temporary folder, whose jobs run in the benchmark's own process."""

import os
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import django


@contextmanager
def open_scratch_site() -> Iterator[Path]:
    """Set Django up on SQLite in a temporary folder, and yield that folder."""
    with tempfile.TemporaryDirectory() as scratch:
        # Emptied, or a shell that is set up for a real site would have the benchmark write to it.
        os.environ |= {
            "CRTSTUDY_HOME": f"{scratch}/home",
            "DJANGO_SETTINGS_MODULE": "crtstudy.settings",
            "DATABASE_URL": "",
            "CELERY_BROKER_URL": "",
            "CRTSTUDY_S3_BUCKET": "",
        }
        django.setup()
        yield Path(scratch)


def run_jobs() -> float:
    """Run the queued jobs, and return their CPU seconds."""
    from jobs.models import Job
    from jobs.runner import run_job

    start = time.process_time()
    while job := Job.objects.filter(state=Job.State.QUEUED).last():
        run_job(job.pk, job.attempt)
    if failed := Job.objects.filter(state=Job.State.FAILED).first():
        sys.exit(failed.error)
    return time.process_time() - start
