from importlib import import_module

from django.apps import AppConfig
from django.db.backends.signals import connection_created

from crtstudy.home import make_database_private
from crtstudy.sqlite_lock import wait_evenly_for_lock


class SiteConfig(AppConfig):
    name = "crtstudy"

    def ready(self) -> None:
        # On connecting, so that no command, server or worker is left out, and none that needs no
        # database is held up.
        connection_created.connect(make_database_private)
        connection_created.connect(wait_evenly_for_lock)
        connection_created.connect(import_module("crtstudy.secret_key").check_connection)
