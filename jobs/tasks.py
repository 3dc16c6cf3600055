"""The Celery tasks. Their names are in messages that may outlive an upgrade."""

import os
from typing import Any

from celery import shared_task
from celery.signals import worker_ready

from jobs.broker import app
from jobs.runner import run_job
from jobs.shards import run_free_shards
from jobs.workers import WARNING_VARIABLE, start_worker_heartbeat

run_job_task = shared_task(name="jobs.run")(run_job)
run_free_shards_task = shared_task(name="jobs.help")(run_free_shards)


@worker_ready.connect
def on_worker_ready(**details: Any) -> None:
    """Start the heartbeat of the queues that this worker serves."""
    queues = list(app.amqp.queues.consume_from)
    start_worker_heartbeat(queues, os.environ.get(WARNING_VARIABLE, ""))
