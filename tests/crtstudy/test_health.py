from unittest import mock

import pytest
from django.db import OperationalError, connection

from crtstudy import health


def test_being_alive_needs_no_database_and_no_known_host(client):
    assert client.get("/healthz", headers={"Host": "10.1.2.3"}).json() == {"ok": True}


@pytest.mark.django_db
def test_a_new_embedded_installation_is_ready(client):
    parts = {"database": True, "broker": True, "files": True}
    assert client.get("/readyz/all").json() == {"ok": True, **parts}


@pytest.mark.django_db
def test_it_is_not_ready_before_its_migrations(client, settings, caplog):
    health._require_migrations.cache_clear()
    settings.MIGRATION_MODULES = {}
    with mock.patch("django.db.migrations.loader.MigrationRecorder") as recorder:
        recorder().applied_migrations.return_value = {}
        assert client.get("/readyz").status_code == 503
    assert "crtstudy migrate" in caplog.text


def test_the_reason_for_a_failure_is_logged_and_not_shown(client, caplog):
    with mock.patch.object(connection, "cursor", side_effect=OperationalError("no route to db1")):
        response = client.get("/readyz")
    assert (response.status_code, response.json()) == (503, {"ok": False, "database": False})
    assert "no route to db1" in caplog.text
