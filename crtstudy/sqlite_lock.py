"""Waiting for SQLite's write lock, so that whoever has waited longest is at no disadvantage.

SQLite's own wait tries ever more seldom, down to ten times a second. While the lock is in demand,
newcomers then take it again and again from someone who has waited for seconds.
"""

import sqlite3
import time
from collections.abc import Callable
from typing import Any

from django.db import OperationalError
from django.db.backends.base.base import BaseDatabaseWrapper

# Within this time SQLite tries four times.
ROUND_MILLISECONDS = 10
LOCKED = (sqlite3.SQLITE_BUSY, sqlite3.SQLITE_BUSY_RECOVERY)


def wait_evenly_for_lock(connection: BaseDatabaseWrapper, **options: Any) -> None:
    """Have a new SQLite connection wait for the lock in short rounds, until its `timeout`."""
    if connection.vendor == "sqlite":
        connection.connection.execute(f"PRAGMA busy_timeout = {ROUND_MILLISECONDS}")
        if _retry_while_locked not in connection.execute_wrappers:
            connection.execute_wrappers.insert(0, _retry_while_locked)


def _retry_while_locked(
    execute: Callable[..., object], sql: str, parameters: object, many: bool, context: Any
) -> object:
    """Repeat a statement that could not begin. Of `many`, some may have been done already."""
    start = time.monotonic()
    while True:
        try:
            return execute(sql, parameters, many, context)
        except OperationalError as error:
            is_locked = getattr(error.__cause__, "sqlite_errorcode", 0) in LOCKED
            timeout = context["connection"].settings_dict["OPTIONS"].get("timeout", 0)
            if many or not is_locked or time.monotonic() - start > timeout:
                raise
            # Beside an open read of its own, SQLite refuses at once.
            time.sleep(0.001)
