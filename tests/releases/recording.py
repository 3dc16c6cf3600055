"""Stores what a release wrote and promised, for test_releases.py. Run it once for each release."""
# ruff: noqa: E402

import gzip
import json
import os
import tomllib
from decimal import Decimal

import django
import numpy as np

os.environ["DJANGO_SETTINGS_MODULE"] = "tests.settings"
django.setup()

from django.conf import settings
from django.core.management import call_command
from django.db import connection
from django.test.utils import override_settings, setup_test_environment

from accounts.tokens import create_token
from annotation.prolific.tokens import save_token
from annotation.recruitment.languages import save_language
from annotation.reviewing.payments import set_bonus
from annotation.studies.models import Study
from crtstudy.backups.archive import create_backup
from inference.embeddings.backbones import DEFAULT_BACKBONE, identify_backbone
from inference.embeddings.store import make_key, save_vectors
from tests.crtstudy.api.test_access import OWN_LISTS, READS, SECRETS
from tests.releases.interfaces import list_flags
from tests.support import prolific
from tests.support.api import Script, furnish_team
from tests.support.folders import analyze
from tests.support.languages import find_id
from tests.support.localisation import make_proposal_study, send_boxes
from tests.support.participant_client import ParticipantClient, make_answer
from tests.support.real_data import ROOT
from tests.support.researchers import make_researcher
from tests.support.studies import make_dataset, make_running_study
from tests.support.waves import arrive, finish

# These are worked out when asked for, from the time or in words that may change.
NOT_STORED = ("checklist/", "estimate/", "progress/", "remarks/")
FIGURES = {"study": ("transform", "classification"), "walk": ("walks",)}


def leave_in_mid_task(team):
    visitor = ParticipantClient(make_running_study(make_dataset(team), ("naming",)))
    visitor.start()
    first = visitor.list_items()[0]["id"]
    visitor.post("answers", {"answers": [make_answer(first, {"label": "Füchsin"})]})
    return visitor.link


def add_paid_work(user, team, ids):
    """Add a wave's answers, checked detections, embeddings and a study on Prolific's stand-in.

    Returns the paths that serve them.
    """
    dataset, waves = Study.objects.get(pk=ids["study"]).dataset, Study.objects.get(pk=ids["waves"])
    finish(*arrive(waves.populations.get()))
    boxes = make_proposal_study(dataset, {(0, 0, 9, 9): 0.9})
    send_boxes(boxes, lambda _: [(1, 1, 20, 20)])
    keys = [make_key(image) for image in dataset.images.all()]
    (backbone := identify_backbone(DEFAULT_BACKBONE, team.pk)).save()
    save_vectors(backbone, keys, np.eye(len(keys), 384))
    paid = make_running_study(dataset, ("naming",)).populations.get()
    with (
        prolific.serve_prolific() as account,
        override_settings(PROLIFIC_URL=account.api_url, PUBLIC_URL=prolific.PUBLIC_URL),
    ):
        save_token(team, user, prolific.TOKEN)
        prolific.publish(paid, user)
        set_bonus(prolific.take_part(account, paid, "a"), Decimal(1))
        prolific.poll(paid)
    return [
        *(f"studies/{pk}/answers/" for pk in (waves.pk, boxes.pk, paid.study_id)),
        f"region-sets/{boxes.region_set_id}/regions/",
        f"studies/{paid.study_id}/populations/{paid.pk}/prolific/",
    ]


def record(folder):
    call_command("migrate", verbosity=0)
    user, team = make_researcher()
    ids, link, script = furnish_team(team), leave_in_mid_task(team), Script(user)
    save_language(team.languages.get(), user, texts={find_id("Welcome"): "مرحبا"})
    more_paths, figures = add_paid_work(user, team, ids), {}
    for kind, keys in FIGURES.items():
        exported = script.send("GET", f"studies/{ids[kind]}/folder/").getvalue()
        (folder / f"{kind}.zip").write_bytes(exported)
        results = analyze(folder / f"{kind}.zip", settings.HOME / kind).results
        figures[kind] = {key: results[key] for key in keys}
    served, token = {}, create_token(user, "Release")
    paths = [path.format_map(ids) for path in [*OWN_LISTS, *READS, *SECRETS, *more_paths]]
    # Twice, since the first reading of a proposal adds a job to the list of jobs.
    for path in 2 * paths:
        response = script.send("GET", path)
        is_stored = response["Content-Type"] == "application/json" and not path.endswith(NOT_STORED)
        served[path] = response.json() if is_stored else None
    facts = {"ids": ids, "link": link, "token": token, "key": settings.SECRET_KEY}
    facts |= {"flags": list_flags(), "served": served, "figures": figures}
    for name, content in (("facts", facts), ("schema", script.get("schema/"))):
        (folder / f"{name}.json.gz").write_bytes(gzip.compress(json.dumps(content).encode()))
    with (folder / "backup.zip").open("w+b") as file:
        create_backup(file, print)
    connection.cursor().execute("VACUUM INTO %s", [str(copy := settings.HOME / "copy.sqlite3")])
    (folder / "db.sqlite3.gz").write_bytes(gzip.compress(copy.read_bytes()))


if __name__ == "__main__":
    version = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["version"]
    # It fails where the folder exists, since a release's files must never change.
    (target := ROOT / "tests/releases" / version).mkdir()
    setup_test_environment()
    record(target)
