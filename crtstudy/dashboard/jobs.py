"""All of a team's background work."""

from django.http import HttpResponse

from accounts.access import list_visible
from crtstudy.dashboard.pages import Request, action, page, paginate, render_live
from jobs.models import Job
from jobs.queueing import cancel_job, retry_job


@page()
def list_all_jobs(request: Request) -> HttpResponse:
    rows = paginate(request, list_visible(Job, request.user), 25)
    return render_live(request, "jobs", {"rows": rows, "jobs": list(rows)})


@action(Job)
def retry(request: Request, job: Job) -> str:
    retry_job(job)
    return "The job will run again."


@action(Job)
def cancel(request: Request, job: Job) -> str:
    cancel_job(job)
    return "The job is cancelled. Resuming it goes on from the last part that was saved."
