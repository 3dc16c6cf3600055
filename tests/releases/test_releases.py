"""What each release stored still opens, and what it offered to programs is still there."""

import copy
import gzip
import json
import sqlite3
import subprocess
import zipfile
from contextlib import closing
from pathlib import Path

import pytest
from django.core.management import call_command
from django.test import Client

from accounts.models import User
from analysis.overrides import record_edits
from annotation.recruitment.models import Answer
from annotation.studies.models import Study
from tests.releases.interfaces import find_breaks, find_losses, list_flags
from tests.support.api import Script
from tests.support.crawler import tour
from tests.support.jobs import run_jobs
from tests.support.participant_client import ParticipantClient
from tests.support.researchers import make_researcher
from tests.support.servers import use_database
from tests.support.site import PATIENCE_SECONDS, prepare_command, read_modes

RELEASES = sorted(path.parent for path in Path(__file__).parent.glob("*/facts.json.gz"))


@pytest.fixture(params=RELEASES, ids=lambda folder: folder.name)
def release(request):
    return request.param


def read(release, name):
    return json.loads(gzip.decompress((release / f"{name}.json.gz").read_bytes()))


def upgrade(release, home):
    zipfile.ZipFile(release / "backup.zip").extractall(home)
    (home / "db.sqlite3").write_bytes(gzip.decompress((release / "db.sqlite3.gz").read_bytes()))


def restore(release, home):
    """Into a folder made beforehand, which is closed to others, as is all that is put there."""
    home.mkdir()
    home.chmod(0o755)
    command = prepare_command(home, "restore", release / "backup.zip")
    assert b"Restored" in subprocess.check_output(**command, umask=0o022, timeout=PATIENCE_SECONDS)
    assert read_modes(home, ".", "files", "queue", "logs") == [0o700] * 4
    assert read_modes(home, "db.sqlite3", "secret-key") == [0o600] * 2
    assert set(read_modes(home, *(home / "files").rglob("*"))) == {0o600, 0o700}


def read_schema(path):
    """Each column, constraint and index, whatever their order in their table."""
    with closing(sqlite3.connect(path)) as database:
        rows = database.execute("SELECT tbl_name, sql FROM sqlite_master WHERE sql IS NOT NULL")
        return sorted(
            (table, part.strip().rstrip(")"))
            for table, sql in rows
            for part in sql.replace(" (", ", ", 1).split(", ")
        )


@pytest.mark.parametrize("bring", [upgrade, restore])
def test_its_data_is_served_whole_and_its_links_go_on(
    release, bring, tmp_path, settings, django_db_blocker, migrated_database
):
    facts, home = read(release, "facts"), tmp_path / "home"
    bring(release, home)
    settings.MEDIA_ROOT, settings.SECRET_KEY = home / "files", facts["key"]
    with django_db_blocker.unblock(), use_database(f"sqlite:///{home}/db.sqlite3"):
        call_command("migrate", verbosity=0)
        # These tables came of migrations, and the others were made in one step.
        assert read_schema(home / "db.sqlite3") == read_schema(migrated_database)
        client = Client(headers={"Authorization": f"Token {facts['token']}"})
        for path, stored in facts["served"].items():
            if bring is restore and "token_state" in (stored or ()):
                # A backup has no Prolific token.
                stored["token_state"] = "unreadable"
            response = client.get(f"/api/v1/{path}")
            assert response.status_code == 200 and response.getvalue(), path
            assert stored is None or not list(find_losses(stored, response.json(), path))

        visitor = ParticipantClient(link=facts["link"])
        assert Answer.objects.get(participant=visitor.participant).value["label"] == "Füchsin"
        assert visitor.finish_task().status_code == 200
        assert visitor.participant.state == "completed"
        if bring is upgrade:
            client.force_login(User.objects.get())
            assert len(tour(client)) > 30
        if bring is upgrade and release.name == "0.1.0":
            # Its results can't be edited in place, and its walks were decided by the majority.
            assert "Renamed: " in client.get(f"/studies/{facts['ids']['study']}/results/").text
            walk = Study.objects.get(pk=facts["ids"]["walk"])
            stored = walk.results.values().get()
            record_edits(walk, "researcher", "", "name", [("typed by nobody", "nothing")])
            run_jobs()
            assert walk.results.count() == 2 and walk.results.values().last() == stored
            results = client.get(f"/api/v1/studies/{facts['ids']['walk']}/result/").json()
            assert not list(find_losses(facts["figures"]["walk"], results))
            assert results["vtelos"]["vote"] == "majority"


@pytest.mark.parametrize("kind", ["study", "walk"])
def test_its_study_folders_give_the_same_figures(release, kind, tmp_path):
    call_command("analyze", release / f"{kind}.zip", out=tmp_path)
    results = json.loads((tmp_path / "results.json").read_text())
    assert not list(find_losses(read(release, "facts")["figures"][kind], results))
    is_by_majority = (release.name, kind) == ("0.1.0", "walk")
    assert results["settings"]["method"] == ("paper" if is_by_majority else "robust")


def test_its_routes_and_flags_remain(release, db):
    schema = Script(make_researcher()[0]).get("schema/")
    assert not list(find_breaks(read(release, "schema"), schema))
    flags = list_flags()
    for command, old in read(release, "facts")["flags"].items():
        assert old.keys() <= flags[command].keys(), command
        assert all(old.get(flag) for flag, needed in flags[command].items() if needed), command


def test_a_break_would_be_seen():
    old = read(RELEASES[0], "schema")
    new = copy.deepcopy(old)
    del new["paths"]["/api/v1/jobs/"]
    shapes = new["components"]["schemas"]
    del shapes["Study"]["properties"]["seed"]
    shapes["PatchedOptionsRequest"].update(required=["checks"])
    shapes["StateChangeRequest"]["properties"]["state"]["enum"].remove("paused")
    shapes["NamingRequest"]["properties"]["name"]["maxLength"] = 20
    breaks = "\n".join(find_breaks(old, new))
    for sign in ("jobs/ 200 is gone", "seed is gone", "needs checks", "fewer", "tighter maxLength"):
        assert sign in breaks
    assert list(find_losses({"a": [1, {"b": 2}]}, {"a": [1, {"c": 2}]})) == ["/a/1/b is gone"]
    assert list(find_losses({"files": ["a", "b"]}, {"files": ["b", "c"]})) == ["/files/a is gone"]
    texts = [{"id": "a", "translation": "Hallo"}, {"id": "b", "translation": ""}]
    assert list(find_losses(texts, [], "languages/1/texts")) == ["languages/1/texts/a is gone"]
