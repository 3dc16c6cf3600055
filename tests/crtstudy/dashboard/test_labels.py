"""The pages that show a result's labels: settling objects, exporting, and new versions."""

import csv
import html
import io
import json
import re
import zipfile

import pytest
from django.core.management import call_command
from django.urls import reverse

from analysis.overrides import record_edits
from analysis.results import start_analysis
from annotation.datasets.models import Dataset
from annotation.designs.crt import CrtPlan
from annotation.recruitment.models import Answer
from annotation.reviewing.flags import start_flagging
from annotation.reviewing.models import Flag
from annotation.studies.models import Label
from tests.support.jobs import run_jobs
from tests.support.participant_client import ParticipantClient
from tests.support.researchers import make_analysed_study, read_text
from tests.support.studies import make_crt_draft
from tests.support.walks import (
    answer_walks,
    find_concept,
    make_analysed_walk,
    make_answered_walk,
    make_walk_study,
)


@pytest.fixture
def answered_study(team):
    return make_answered_walk(team)


@pytest.fixture
def study(team):
    return make_analysed_walk(team)


def read_labels(study, variant=""):
    latest = study.results.first().version
    labels = Label.objects.filter(
        label_set__study=study, label_set__version=latest, label_set__variant=variant
    )
    return {label.subject: label.text.lower() for label in labels}


def test_the_four_label_sets_of_the_ablation_and_the_experts_are_published(study):
    objects = {
        "guitar/0.jpg#1": "electric guitar",
        "koto/0.jpg#1": "koto",
        "koto/1.jpg#1": "acoustic guitar",
        "koto/1.jpg#2": "koto",
    }
    assert read_labels(study) == read_labels(study, "expert") == objects
    assert read_labels(study, "c1") == {name: name.split("/")[0] for name in objects}
    assert read_labels(study, "original") == {
        "guitar/0.jpg": "guitar",
        "koto/0.jpg": "koto",
        "koto/1.jpg": "koto",
    }
    assert read_labels(study, "c2") == {
        "guitar/0.jpg": "electric guitar",
        "koto/0.jpg": "koto",
        "koto/1.jpg": "acoustic guitar",
    }


def test_a_settlement_reaches_the_labels_the_exports_and_analyze(client, study, tmp_path):
    url = f"/studies/{study.pk}/"
    assert "Experts: 1" in read_text(client.get(f"{url}objects/?show=all"))
    subjects = ["koto/0.jpg#1", "koto/1.jpg#1", "koto/1.jpg#2"]
    refused = client.post(
        f"{url}objects/settle", {"subject": subjects, "concept": "x"}, follow=True
    )
    assert "has no concept “x”" in read_text(refused)
    concepts = [find_concept(study, "dulcimer"), "", "discharged"]
    client.post(f"{url}objects/settle", {"subject": subjects, "concept": concepts})
    early = client.get(f"{url}objects/export.zip?as=crops", follow=True)
    assert "not in the labels yet" in read_text(early)
    assert "the downloads are catching up" in read_text(early)
    run_jobs()
    page = read_text(client.get(f"{url}objects/"))
    assert "Settle koto/0.jpg#1 as “dulcimer”" in page and "catching up" not in page

    packed = client.get(f"{url}objects/export.zip?as=crops")
    assert "simulated" in packed["Content-Disposition"]
    table = zipfile.ZipFile(io.BytesIO(packed.getvalue())).read("metadata.csv").decode()
    paths = [json.loads(row["path_labels"]) for row in csv.DictReader(io.StringIO(table))]
    assert [(len(path), path[-1].lower()) for path in paths] == [
        (4, "electric guitar"),
        (3, "dulcimer"),
        (4, "acoustic guitar"),
    ]

    (tmp_path / "study.zip").write_bytes(client.get(f"{url}folder.zip").getvalue())
    call_command("analyze", tmp_path / "study.zip", "--out", tmp_path / "out")
    for name in ("results.json", "object-labels.csv"):
        assert (tmp_path / "out" / name).read_bytes() == study.results.first().read_file(name)
    walks = json.loads((tmp_path / "out/results.json").read_text())["walks"]
    assert {"differentia", "labels", "experts"} <= walks.keys()
    report = (tmp_path / "out/report.html").read_text()
    assert len(re.findall(r"<h2>\s*Findings\s*</h2>", report)) == 1 and "1 is discharged" in report


def test_the_labelled_objects_become_a_dataset_for_a_crt_study(client, study):
    client.post(f"/studies/{study.pk}/objects/dataset")
    run_jobs()
    dataset = Dataset.objects.first()
    assert "simulated" in dataset.name
    assert dict(dataset.categories.values_list("concept", "images__width").order_by("images")) == {
        "n03272010": 38,
        "n02676566": 38,
        "n03628215": 16,
    }
    crt = make_crt_draft(dataset, "Next", {"everyone": "en"}, CrtPlan())
    run_jobs()
    assert crt.images.count() == 4


def test_every_tab_opens(client, study):
    client.post(f"/studies/{study.pk}/participants/check")
    run_jobs()
    person = study.populations.first().participants.first().pk
    tabs = ("texts", "recruiting", "participants", f"participants/{person}", "pay", "results")
    for tab in ("", *(f"{tab}/" for tab in tabs)):
        assert client.get(f"/studies/{study.pk}/{tab}").status_code == 200


def test_speed_is_judged_within_an_arm(answered_study):
    study = answered_study
    Answer.objects.filter(item__slot__arm="labels").update(milliseconds=1000)
    Answer.objects.exclude(item__slot__arm="labels").update(milliseconds=9000)
    hasty = study.populations.first().participants.filter(claim__slot__arm="differentia").first()
    hasty.answers.update(milliseconds=2000)
    start_flagging(study)
    run_jobs()
    assert {flag.participant for flag in Flag.objects.filter(kind="speed")} == {hasty}


def test_the_control_arm_is_not_promised_the_piles(team):
    study = make_walk_study(team, observations=1, control=True, piles=True)
    pages = [ParticipantClient(study).start(consent="yes") for _ in range(2)]
    assert sorted(page.context["parts"] for page in pages) == [1, 2]


def is_outdated(client, page):
    headers = {"Live-Digest": page.context["live_digest"]}
    return "HX-Refresh" in client.get(page.request["PATH_INFO"], headers=headers).headers


def download_coco(client, page):
    address = html.unescape(re.search(r'href="([^"]*as=coco[^"]*)"', page.text)[1])
    packed = zipfile.ZipFile(io.BytesIO(client.get(address).getvalue()))
    coco = json.loads(packed.read("annotations.json"))
    names = {category["id"]: category["name"].lower() for category in coco["categories"]}
    return {(names[box["category_id"]], box["labelled_by"]) for box in coco["annotations"]}


def test_objects_follows_a_settlement_and_downloads_it(client, team):
    study = make_walk_study(team, observations=3)
    answer_walks(study)
    start_analysis(study)
    run_jobs()
    address = reverse("dashboard:objects", args=[study.pk])
    first = client.get(address)
    first_labels = download_coco(client, first)
    record_edits(study, "one", "", "settle", [("koto/0.jpg#1", find_concept(study, "dulcimer"))])
    waiting = client.get(address)
    assert is_outdated(client, first) and not is_outdated(client, waiting)
    run_jobs()
    assert is_outdated(client, waiting)
    assert {who for _, who in first_labels} == {"simulated people"}
    assert download_coco(client, client.get(address)) - first_labels == {("dulcimer", "researcher")}


def test_names_and_categories_follow_a_new_version(client, team):
    study = make_analysed_study(team)
    pages = [
        client.get(reverse(f"dashboard:{n}", args=[study.pk])) for n in ("names", "categories")
    ]
    assert not any(is_outdated(client, page) for page in pages)
    start_analysis(study, cleaning="literal")
    run_jobs()
    assert all(is_outdated(client, page) for page in pages)
