"""Whether this process is alive, and whether what it depends on works."""

import logging
import shutil
from collections.abc import Callable
from functools import cache
from uuid import uuid4

from django.core.files.base import ContentFile
from django.core.files.storage import default_storage
from django.db import connection
from django.db.migrations.executor import MigrationExecutor

from accounts.models import Try
from crtstudy.storage import PROBE_FOLDER
from jobs.broker import app

logger = logging.getLogger(__name__)
BROKER_SECONDS = 2
# Enough for the answers of a busy minute.
MIN_FREE_BYTES = 10**6
Checks = dict[str, Callable[[], None]]


class NotMigratedError(Exception):
    pass


def check_database_connection() -> None:
    """Raise unless the database answers and is migrated."""
    with connection.cursor() as cursor:
        cursor.execute("SELECT 1")
    _require_migrations()


@cache
def _require_migrations() -> None:
    """Raise if a migration is missing. It is slow, and a pass holds for the life of the process."""
    executor = MigrationExecutor(connection)
    if executor.migration_plan(executor.loader.graph.leaf_nodes()):
        raise NotMigratedError("Run `crtstudy migrate`.")


def check_database_write() -> None:
    """Commit a row and delete it, which a full or read-only database refuses."""
    check_database_connection()
    Try.objects.create(digest="health").delete()
    # One small row may still fit inside SQLite's log, where a batch of answers would not.
    path = connection.settings_dict["NAME"]
    if connection.vendor == "sqlite" and shutil.disk_usage(path).free < MIN_FREE_BYTES:
        raise OSError("The database's disk is full.")


def check_broker() -> None:
    """Raise unless the broker answers."""
    options = {"socket_connect_timeout": BROKER_SECONDS, "socket_timeout": BROKER_SECONDS}
    with app.connection_for_write(transport_options=options) as broker:
        broker.ensure_connection(max_retries=0)


def check_storage() -> None:
    """Write, read, list and delete a file, as imports and analyses must."""
    content = uuid4().hex
    name = default_storage.save(f"{PROBE_FOLDER}/{content}", ContentFile(content.encode()))
    try:
        with default_storage.open(name) as stored:
            is_whole = stored.read() == content.encode()
        is_listed = content in default_storage.listdir(PROBE_FOLDER)[1]
    finally:
        default_storage.delete(name)
    if not (is_whole and is_listed):
        raise OSError("A file did not come back as it was written.")


HEALTH_CHECKS: Checks = {
    "database": check_database_write,
    "broker": check_broker,
    "files": check_storage,
}
# Answers are saved with the database alone, so nothing else may take a web server out of use.
PROBES: dict[str, Checks] = {
    "/healthz": {},
    "/readyz": {"database": check_database_connection},
    "/readyz/all": HEALTH_CHECKS,
}


def run_checks(checks: Checks) -> dict[str, bool]:
    """Return whether each check passed. Reasons go to the log only, as they may name hosts."""
    passed = dict.fromkeys(checks, True)
    for name in passed:
        try:
            checks[name]()
        except Exception as error:  # noqa: BLE001
            logger.warning("The check of the %s failed: %s", name, error)
            passed[name] = False
    return passed
