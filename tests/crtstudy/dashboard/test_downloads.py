import csv
import io
import json
import zipfile

import pytest
from django.urls import reverse
from PIL import Image as Picture

from accounts.models import Event
from analysis.folder.reader import open_study_folder
from analysis.overrides import record_edits
from annotation.recruitment.models import Answer
from tests.support.researchers import erase_unpaid, make_analysed_study, make_answered_study

pytestmark = pytest.mark.django_db


def download(client, route, *arguments, **query):
    response = client.get(reverse(f"dashboard:{route}", args=arguments), query)
    return response["Content-Disposition"].split('"')[1], response.getvalue()


def test_downloads_are_named_for_study_population_version_and_edit_and_say_if_stale(client, team):
    study = make_analysed_study(team, populations=("東京", "Berlin"))
    tokyo = study.label_sets.get(population="東京").pk
    names = [
        download(client, "retargeted", study.pk, 1, labels=tokyo, layout="tables")[0],
        download(client, "result-file", study.pk, 1, "populations/berlin/labels.csv")[0],
        download(client, "result-file", study.pk, 1, "report.html")[0],
    ]
    assert names == [
        "wildlife-study-dongjing-v1-labels-simulated.zip",
        "wildlife-study-berlin-v1-labels-simulated.csv",
        "wildlife-study-everyone-v1-report-simulated.html",
    ]
    record_edits(study, "one", "", "rename", [("monkey", "ape")])
    erase_unpaid(study.populations.first().participants.first())
    name, content = download(client, "retargeted", study.pk, 1)
    assert name == "wildlife-study-everyone-v1-e1-dataset-simulated-stale.zip"
    card = zipfile.ZipFile(io.BytesIO(content)).read("README.md").decode()
    assert "1 participant who no longer counts" in card and "**Simulated.**" in card
    assert "| simulated people | 12 |" in card and "| siamang | ape | 3 |" in card


def test_typed_text_stays_text_in_csv_and_is_untouched_in_json_lines(client, team):
    study = make_answered_study(team, people=1)
    Answer.objects.filter(item__task__kind="naming").update(value={"label": '=1+1, "é"'})
    name, content = download(client, "table", study.pk, file="naming.csv")
    assert name == "wildlife-study-naming-simulated.csv"
    labels = [row["label"] for row in csv.DictReader(io.StringIO(content.decode()))]
    assert labels == ['\'=1+1, "é"'] * 12
    _, content = download(client, "table", study.pk, file="naming.jsonl")
    assert [json.loads(line)["label"] for line in content.splitlines()] == ['=1+1, "é"'] * 12
    for file in ("walks.csv", "naming.xml"):
        response = client.get(reverse("dashboard:table", args=[study.pk]), {"file": file})
        assert response.status_code == 404
    assert sorted(Event.objects.filter(action="exported").values_list("text", flat=True)) == [
        "naming.csv of Wildlife study",
        "naming.jsonl of Wildlife study",
    ]


def test_the_study_folder_starts_before_any_answer_is_read_and_calls_each_jpeg_one(
    client, team, tmp_path, django_assert_num_queries
):
    study = make_answered_study(team, people=1)
    names = ["a/1.PNG", "../../up", "a/2.png", "a/2.png.jpg"]
    for name, image in zip(names, study.images.order_by("pk"), strict=False):
        study.images.filter(pk=image.pk).update(name=name)
    chunks = iter(client.get(reverse("dashboard:folder", args=[study.pk])).streaming_content)
    with django_assert_num_queries(0):
        first = next(chunks)
    (tmp_path / "s.zip").write_bytes(first + b"".join(chunks))
    with zipfile.ZipFile(tmp_path / "s.zip") as archive:
        assert Picture.open(archive.open("images/a/1.PNG.jpg")).format == "JPEG"
        assert "images/_/_/up.jpg" in archive.namelist()
    with open_study_folder(tmp_path / "s.zip") as folder:
        for image in study.images.filter(name__startswith="a/"):
            assert folder.pictures[image.name]() == image.file.read()
