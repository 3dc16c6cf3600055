"""The Celery app. It is slow to import, so only a process that uses the broker does."""

from celery import Celery

app = Celery("crtstudy", include=["jobs.tasks"])
app.config_from_object("django.conf:settings", namespace="CELERY")
