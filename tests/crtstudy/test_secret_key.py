"""A database is never used with another secret key than its own, unless someone means it."""

import gzip
import shutil
import sqlite3
import zipfile
from contextlib import closing

import pytest
from django.db import connection
from django.test import Client, override_settings

from annotation.recruitment.entry import classify_arrival, enter_study
from annotation.recruitment.models import Identity, Participant
from tests.support.real_data import ROOT
from tests.support.researchers import make_researcher
from tests.support.servers import run_postgres, use_database
from tests.support.site import run_command
from tests.support.studies import make_dataset, make_running_study

RELEASE = ROOT / "tests/releases/0.1.0"


@pytest.fixture(scope="module")
def first_home(tmp_path_factory, django_db_blocker):
    """A data folder as the first release left it, with a session that its key signed."""
    home = tmp_path_factory.mktemp("first")
    zipfile.ZipFile(RELEASE / "backup.zip").extract("secret-key", home)
    (home / "db.sqlite3").write_bytes(gzip.decompress((RELEASE / "db.sqlite3.gz").read_bytes()))
    with (
        override_settings(SECRET_KEY=(home / "secret-key").read_text()),
        django_db_blocker.unblock(),
        use_database(f"sqlite:///{home}/db.sqlite3"),
    ):
        Client().session.save()
    return home


def assert_refused(run, problem):
    assert run.returncode == 1 and "Traceback" not in run.stderr
    assert problem in run.stderr and "crtstudy replacekey" in run.stderr


def test_a_missing_key_is_refused_until_it_is_replaced_on_purpose(first_home, tmp_path):
    home = shutil.copytree(first_home, tmp_path / "home")
    (home / "secret-key").unlink()
    for command in (["migrate"], ["serve", "--port", 0], ["service", "scheduler"]):
        assert_refused(run_command(home, *command), "secret-key, is missing")
    assert not (home / "secret-key").exists()
    assert run_command(home, "replacekey", "--yes").returncode == 0
    assert run_command(home, "migrate", "accounts", "--skip-checks").returncode == 0


def test_a_wrong_key_is_known_before_the_upgrade_and_after_it(first_home, tmp_path):
    home = shutil.copytree(first_home, tmp_path / "home")
    migrate, wrong = ("migrate", "accounts", "--skip-checks"), "CRTSTUDY_SECRET_KEY is not the one"
    assert_refused(run_command(home, *migrate, CRTSTUDY_SECRET_KEY="another"), wrong)
    assert run_command(home, *migrate).returncode == 0
    with closing(sqlite3.connect(home / "db.sqlite3")) as database, database:
        database.execute("DELETE FROM django_session")
    assert_refused(run_command(home, *migrate, CRTSTUDY_SECRET_KEY="another"), wrong)


def test_a_lost_key_is_replaced_on_purpose_and_an_id_still_counts_once(
    first_home, make_home, tmp_path, settings, django_db_blocker
):
    home = shutil.copytree(first_home, tmp_path / "first")
    assert "nothing to replace" in run_command(home, "replacekey", "--yes").stderr
    home = make_home(tmp_path / "home")
    key, url = home / "secret-key", f"sqlite:///{home}/db.sqlite3"
    with django_db_blocker.unblock(), use_database(url):
        population = make_running_study(make_dataset(make_researcher()[1])).populations.get()
        enter_study(Participant(population=population, platform_id="Worker7"), "")
        assert Identity.objects.filter(participant__platform_id="Worker7").exists()
    assert "add --yes" in run_command(home, "replacekey").stderr and not key.exists()
    assert "The key is replaced" in run_command(home, "replacekey", "--yes").stdout
    with django_db_blocker.unblock(), use_database(url):
        # A server that still has the old key serves nothing, at the first try or the second.
        statuses = [Client().get("/readyz").status_code for _ in range(2)]
        assert statuses == [503, 503] and connection.connection is None
        settings.SECRET_KEY = key.read_text()
        assert (
            classify_arrival(Participant(population=population, platform_id="worker7"))
            == "returning"
        )


@pytest.mark.slow
def test_a_second_machine_makes_no_key_of_its_own_for_a_postgresql_in_use(tmp_path):
    first, second = tmp_path / "first", tmp_path / "second"
    with run_postgres() as url:
        assert run_command(first, "adduser", "ada", DATABASE_URL=url).returncode == 0
        assert_refused(run_command(second, "migrate", DATABASE_URL=url), "is missing")
        (second / "secret-key").write_text("another")
        assert_refused(run_command(second, "migrate", DATABASE_URL=url), "is not the one")
        key = (first / "secret-key").read_text()
        assert not run_command(second, "health", DATABASE_URL=url, CRTSTUDY_SECRET_KEY=key).stderr
