import os

from celery import Celery

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "crtstudy.settings")
# Django's checks would make each worker import the code of every page.
os.environ.setdefault("CELERY_SKIP_CHECKS", "1")

app = Celery("crtstudy", include=["jobs.tasks"])
app.config_from_object("django.conf:settings", namespace="CELERY")
# Celery's current app is per thread; gunicorn's request threads fall back to the default one.
app.set_default()
