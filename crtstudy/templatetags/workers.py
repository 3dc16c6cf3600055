"""The notice that no worker is running, for any page that shows a job."""

from collections.abc import Iterable
from typing import Any

from django import template
from django.conf import settings

from jobs.models import Job
from jobs.workers import find_unserved_queues

register = template.Library()


@register.inclusion_tag("dashboard/parts/workers.html")
def warn_of_workers(jobs: Job | Iterable[Job], always: bool = False) -> dict[str, Any]:
    unserved = find_unserved_queues([jobs] if isinstance(jobs, Job) else jobs, always=always)
    only_models = settings.CELERY_TASK_DEFAULT_QUEUE not in unserved
    return {"unserved": unserved, "only_models": only_models}
