"""Whether this process is alive, and whether what it depends on answers."""

import logging
from collections.abc import Callable, Iterable
from contextlib import suppress
from functools import cache

from celery import current_app
from django.core.files.storage import default_storage
from django.db import connection
from django.db.migrations.executor import MigrationExecutor
from django.http import HttpRequest, HttpResponse, JsonResponse

from crtstudy.limits import Handler

logger = logging.getLogger(__name__)

BROKER_SECONDS = 2


class NotMigratedError(Exception):
    pass


def reach_database() -> None:
    with connection.cursor() as cursor:
        cursor.execute("SELECT 1")
    _require_migrations()


@cache
def _require_migrations() -> None:
    """Slow, and once it has passed it holds for the life of the process."""
    executor = MigrationExecutor(connection)
    if executor.migration_plan(executor.loader.graph.leaf_nodes()):
        raise NotMigratedError("Run `crtstudy migrate`.")


def reach_broker() -> None:
    options = {"socket_connect_timeout": BROKER_SECONDS, "socket_timeout": BROKER_SECONDS}
    with current_app.connection_for_write(transport_options=options) as broker:
        broker.ensure_connection(max_retries=0)


def reach_files() -> None:
    # Not `exists`, to which a missing bucket and a missing file are the same.
    with suppress(FileNotFoundError):
        default_storage.listdir("uploads")


PARTS: dict[str, Callable[[], None]] = {
    "database": reach_database,
    "broker": reach_broker,
    "files": reach_files,
}
# Answers are saved with the database alone, so nothing else may take a web server out of use.
PROBES: dict[str, Iterable[str]] = {"/healthz": (), "/readyz": ["database"], "/readyz/all": PARTS}


def check_parts(names: Iterable[str]) -> dict[str, bool]:
    """The reasons go to the log only, as they may name hosts and users."""
    working = dict.fromkeys(names, True)
    for name in working:
        try:
            PARTS[name]()
        except Exception as error:  # noqa: BLE001
            logger.warning("The check of the %s failed: %s", name, error)
            working[name] = False
    return working


def answer_probes(get_response: Handler) -> Handler:
    """Before all else, since a balancer asks by IP address and without TLS."""

    def answer(request: HttpRequest) -> HttpResponse:
        if request.path_info not in PROBES:
            return get_response(request)
        parts = check_parts(PROBES[request.path_info])
        well = all(parts.values())
        return JsonResponse(
            {"ok": well, **parts},
            status=200 if well else 503,
            headers={"Cache-Control": "no-store"},
        )

    return answer
