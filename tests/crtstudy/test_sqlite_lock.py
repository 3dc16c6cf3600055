import sqlite3
from contextlib import closing

import pytest
from django.db import OperationalError, connection, transaction

from accounts.models import Team

pytestmark = pytest.mark.django_db(transaction=True)


@pytest.fixture
def rival():
    """Another connection, which holds the write lock."""
    if connection.vendor != "sqlite":
        pytest.skip("PostgreSQL queues those who wait")
    name = connection.settings_dict["NAME"]
    with closing(sqlite3.connect(name, isolation_level=None, check_same_thread=False)) as rival:
        rival.execute("BEGIN IMMEDIATE")
        yield rival


@pytest.mark.parametrize("write", [Team.objects.create, transaction.atomic(Team.objects.create)])
def test_a_write_keeps_trying_until_the_lock_is_free_and_is_made_once(rival, write):
    tries = []

    def free_the_lock_at_the_third_try(execute, *arguments):
        tries.append(arguments)
        if len(tries) == 3:
            rival.rollback()
        return execute(*arguments)

    with connection.execute_wrapper(free_the_lock_at_the_third_try):
        write(name="Lab")
    assert Team.objects.count() == 1


def test_a_write_gives_up_after_the_timeout(rival, monkeypatch):
    monkeypatch.setitem(connection.settings_dict["OPTIONS"], "timeout", 0.05)
    with pytest.raises(OperationalError, match="locked"):
        Team.objects.create(name="Lab")
