from celery import shared_task

from jobs.queueing import sweep_jobs
from jobs.running import run_job

run = shared_task(name="jobs.run")(run_job)
sweep = shared_task(name="jobs.sweep")(sweep_jobs)
