from celery import shared_task

from jobs.queueing import sweep_jobs
from jobs.running import run_job
from jobs.sharding import help_with_job

run = shared_task(name="jobs.run")(run_job)
assist = shared_task(name="jobs.help")(help_with_job)
sweep = shared_task(name="jobs.sweep")(sweep_jobs)
