"""The entry point of Celery's workers."""

import os

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "crtstudy.settings")
# Django's checks would make each worker import the code of every page.
os.environ.setdefault("CELERY_SKIP_CHECKS", "1")

from jobs.broker import app

__all__ = ["app"]
