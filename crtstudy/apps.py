from importlib import import_module

from django.apps import AppConfig


class SiteConfig(AppConfig):
    name = "crtstudy"

    def ready(self) -> None:
        # Without it, jobs would be sent to Celery's built-in default broker.
        import_module("crtstudy.celery")
