"""The notice that no worker is running, for any page that shows a job."""

from collections.abc import Iterable
from typing import Any

from django import template
from django.conf import settings

from jobs.models import Job
from jobs.workers import find_unserved_queues

register = template.Library()


@register.inclusion_tag("dashboard/parts/workers.html")
def warn_of_workers(jobs: Job | Iterable[Job] | None = None) -> dict[str, Any]:
    """Of those that these jobs wait for, or else of all."""
    unserved = find_unserved_queues()
    if jobs is not None:
        shown = [jobs] if isinstance(jobs, Job) else jobs
        unserved &= {job.queue for job in shown if job.state == Job.State.QUEUED}
    only_models = settings.CELERY_TASK_DEFAULT_QUEUE not in unserved
    return {"unserved": unserved, "only_models": only_models}
