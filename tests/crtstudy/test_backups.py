"""A pilot moves from SQLite and a folder to PostgreSQL and S3, and back, by the real commands."""

import io
import json
import sqlite3
import subprocess
import sys
import zipfile
from contextlib import closing

import pytest
from django.core.management import CommandError, call_command

from crtstudy.backups.archive import restore_backup
from crtstudy.backups.database import BackupError
from tests.support.buckets import run_s3
from tests.support.real_data import ROOT
from tests.support.servers import run_postgres, use_database
from tests.support.site import prepare_command, run_command, run_site, wait_for


def work_inside(home, step, **variables):
    """It ends with a backup, during which people answer and a dataset is deleted."""
    command = [sys.executable, "-m", "tests.support.backup_script", step, home.with_suffix(".zip")]
    environment = prepare_command(home, **variables)["env"]
    run = subprocess.run(command, env=environment, cwd=ROOT, capture_output=True, text=True)
    assert (run.returncode, run.stderr) == (0, "")
    return json.loads(run.stdout)


def assert_restored(restored, backup):
    tables = backup["moment"]["tables"]
    assert restored["moment"] == backup["moment"]
    assert 0 < len(tables["recruitment.answer"]) < backup["answers_afterwards"]
    assert restored["people"] == len(tables["recruitment.participant"]) + 1
    assert restored["next"] > tables["recruitment.participant"][-1]["id"]


@pytest.fixture(scope="module")
def pilot(tmp_path_factory, make_home):
    home = make_home(tmp_path_factory.mktemp("backups") / "pilot")
    return home, work_inside(home, "fill")["backup"]


@pytest.mark.slow
def test_every_row_and_file_of_one_moment_moves_to_a_server_and_back(pilot, tmp_path):
    home, backup = pilot
    with run_postgres() as url, run_s3() as bucket:
        server = {"DATABASE_URL": url, **bucket.variables, "CRTSTUDY_SECRET_KEY": "another"}
        refused = run_command(tmp_path / "a", "restore", home.with_suffix(".zip"), **server)
        assert "Set CRTSTUDY_SECRET_KEY" in refused.stderr and not bucket.list_names()

        server["CRTSTUDY_SECRET_KEY"] = backup["moment"]["key"]
        command = prepare_command(tmp_path / "a", "restore", "-", **server)
        # SQLite would have kept this name. The failed restore leaves empty tables for the next.
        spoiled = repack(home.with_suffix(".zip"), dataset="W" * 201).getvalue()
        refused = subprocess.run(**command, input=spoiled, capture_output=True)
        assert b"refuses a row of datasets_dataset" in refused.stderr
        subprocess.run(**command, input=home.with_suffix(".zip").read_bytes(), check=True)
        on_server = work_inside(tmp_path / "b", "go on", **server)
        assert_restored(on_server, backup)
        assert set(backup["moment"]["files"]) == set(bucket.list_names())

    restored = run_command(tmp_path / "c", "restore", tmp_path / "b.zip")
    assert "Restored" in restored.stdout, restored.stderr
    assert_restored(work_inside(tmp_path / "c", "go on"), on_server["backup"])


def test_a_restore_destroys_nothing_and_a_backup_is_private(pilot, tmp_path):
    home, _ = pilot
    refused = run_command(home, "restore", home.with_suffix(".zip"))
    assert refused.returncode == 1 and "already holds data" in refused.stderr
    backup_run = run_command(home, "backup", tmp_path / "new.zip")
    assert "36 of them answers" in backup_run.stderr
    assert [(p.name, p.stat().st_mode & 0o777) for p in tmp_path.iterdir()] == [("new.zip", 0o600)]
    with pytest.raises(CommandError, match="exists already"):
        call_command("backup", tmp_path / "new.zip")


def test_a_home_that_was_only_started_takes_a_restore_once_it_is_stopped(
    pilot, tmp_path, make_home
):
    home, backup = make_home(tmp_path / "home"), pilot[0].with_suffix(".zip")
    with (
        run_site(home, "serve", CRTSTUDY_HEARTBEAT_SECONDS="0.5"),
        closing(sqlite3.connect(home / "db.sqlite3")) as database,
    ):
        wait_for(lambda: database.execute("SELECT * FROM jobs_pulse").fetchall())
        assert "is running. Stop it" in run_command(home, "restore", backup).stderr
    restored = run_command(home, "restore", backup, CRTSTUDY_HEARTBEAT_SECONDS="0.5")
    assert "Restored" in restored.stdout, restored.stderr
    key = home / "secret-key"
    assert (key.read_text(), key.stat().st_mode & 0o777) == (pilot[1]["moment"]["key"], 0o600)
    assert "Team: bob's team" in run_command(home, "adduser", "bob").stdout
    with closing(sqlite3.connect(home / "db.sqlite3")) as database:
        # The second was deleted, and its id stays unused.
        assert database.execute("SELECT id FROM datasets_dataset").fetchall() == [(1,)]
        last_ids = dict(database.execute("SELECT * FROM sqlite_sequence"))
        assert last_ids["datasets_dataset"] == 2


def test_an_older_version_is_backed_up_with_its_last_id(tmp_path, django_db_blocker):
    """Restoring an older version's backup is tried in tests/releases."""
    path, target = tmp_path / "db.sqlite3", tmp_path / "old.zip"
    with django_db_blocker.unblock(), use_database(f"sqlite:///{path}"):
        with pytest.raises(CommandError, match="nothing to back up"):
            call_command("backup", target)
        call_command("migrate", "accounts", "0001", verbosity=0)
    with closing(sqlite3.connect(path)) as database, database:
        database.execute("INSERT INTO accounts_team (id, name) VALUES (1, 'Lab'), (7, 'Gone')")
        database.execute("DELETE FROM accounts_team WHERE id = 7")
    assert run_command(tmp_path, "backup", target, CRTSTUDY_SECRET_KEY="any").returncode == 0
    with zipfile.ZipFile(target) as archive:
        manifest = json.loads(archive.read("backup.json"))
    assert manifest["tables"]["accounts.team"] == {"rows": 1, "last": 7}
    assert [name for app, name in manifest["migrations"] if app == "accounts"] == ["0001_initial"]


def repack(path, leave_out="", dataset="Wildlife", **changes):
    packed = io.BytesIO()
    with zipfile.ZipFile(path) as old, zipfile.ZipFile(packed, "w") as new:
        for name in old.namelist():
            content = old.read(name)
            if name == "backup.json":
                content = json.dumps(json.loads(content) | changes)
            if name == "tables/datasets.dataset.jsonl":
                content = content.replace(b"Wildlife", dataset.encode())
            if not (leave_out and name.startswith(leave_out)):
                new.writestr(name, content)
    return packed


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda path: io.BytesIO(path.read_bytes()[:-100]), "cut short"),
        (lambda path: repack(path, "backup.json"), "imported in the dashboard"),
        (lambda path: repack(path, "files/results"), "not a whole backup"),
        (lambda path: repack(path, "tables/recruitment.answer"), "not a whole backup"),
        (lambda path: repack(path, format=2), "Upgrade first"),
        (lambda path: repack(path, migrations=[["jobs", "9999_later"]]), "jobs.9999_later"),
    ],
)
def test_a_backup_that_is_not_whole_is_refused_before_the_database_is_touched(
    pilot, settings, spoil, message
):
    settings.MIGRATION_MODULES = {}
    with pytest.raises(BackupError, match=message):
        restore_backup(spoil(pilot[0].with_suffix(".zip")), print)
