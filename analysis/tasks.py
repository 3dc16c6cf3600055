from celery import shared_task

from analysis.versions import refresh_results

refresh = shared_task(name="analysis.refresh")(refresh_results)
