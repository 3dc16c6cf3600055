import io
import json
import zipfile

from django.core.files.uploadedfile import SimpleUploadedFile
from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.urls import reverse

from annotation.regions.models import RegionSet
from annotation.studies.models import Item, Study
from crtstudy.templatetags.tabs import list_tabs
from tests.support.jobs import run_jobs
from tests.support.localisation import make_localisation_study, send_boxes
from tests.support.regions import make_region_set
from tests.support.researchers import read_text
from tests.support.studies import launch, make_dataset

POPULATIONS = {"TOTAL_FORMS": 1, "INITIAL_FORMS": 1, "0-name": "everyone", "0-language": "en"}
FORM = {f"populations-{name}": value for name, value in POPULATIONS.items()}
FORM |= {"name": "Boxes", "observations": 3, "images_per_person": 4}
MARKUP = "<img src=x onerror=alert(1)>"


def match(client, study, **changes):
    data = {"rule": "majority", "overlap": 50} | changes
    response = client.post(f"/studies/{study.pk}/regions/match", data, follow=True)
    run_jobs()
    return read_text(response)


def test_a_study_is_designed_changed_and_answered_and_every_tab_works(client, team):
    url = f"/datasets/{make_dataset(team).pk}/new-localisation/"
    assert "the dataset&#x27;s 4 images" in client.post(url, FORM | {"sample": 9}).text
    client.post(url, FORM)
    study = Study.objects.get()
    for route in ("study", "texts", "questions", "recruiting"):
        assert client.get(reverse(f"dashboard:{route}", args=[study.pk])).status_code == 200
    client.post(f"/studies/{study.pk}/design/", FORM | {"observations": 2, "sample": 3})
    assert Item.objects.count() == 6
    launch(study)
    assert "until a participant has finished" in match(client, study)
    person = send_boxes(study, lambda image: [(0, 0, 9, 9)])
    assert "between 10% and 90%" in match(client, study, overlap=5)
    match(client, study)
    assert all(client.get(url).status_code == 200 for *_, url in list_tabs(study))
    assert "1 object" in client.get(f"/studies/{study.pk}/participants/{person.pk}/").text
    text = read_text(client.get(f"/studies/{study.pk}/results/", follow=True))
    assert "3 objects in 3 images" in text and "1 of 1 person" in text
    assert "Fewer people than planned have seen 3" in text and "too few agreed" not in text
    send_boxes(study, lambda image: [(20, 20, 40, 40)])
    match(client, study)
    text = read_text(client.get(f"/studies/{study.pk}/regions/"))
    assert "In 3 of the images with no object" in text and "than planned" not in text
    people = f"/studies/{study.pk}/participants"
    assert "still owed the reward" in client.post(f"{people}/{person.pk}/erase", follow=True).text
    client.post(f"{people}/decide", {"decision": "withhold", "person": person.pk})
    client.post(f"{people}/{person.pk}/erase")
    text = read_text(client.get(f"/studies/{study.pk}/regions/"))
    assert "Stale." in text and f"{person.pseudonym}:" not in text


def test_an_import_reports_what_did_not_match_keeps_labels_as_text_and_downloads(client, team):
    stated = {
        "images": [{"id": 1, "file_name": "dhole/0.jpg"}, {"id": 2, "file_name": MARKUP}],
        "categories": [{"id": 1, "name": MARKUP}],
        "annotations": [{"image_id": 1, "category_id": 1, "bbox": [1, 2, 3, 4]}],
    }
    url = f"/datasets/{make_dataset(team).pk}/regions/"
    assert "not valid JSON" in client.post(url, {"files": SimpleUploadedFile("a.json", b"{")}).text
    file = SimpleUploadedFile("pets.json", json.dumps(stated).encode())
    response = client.post(url, {"files": file}, follow=True)
    text, place = read_text(response), f"/regions/{RegionSet.objects.get().pk}/"
    assert "1 image or file was not imported" in text and "3 more of the dataset" in text
    assert MARKUP not in response.text and "1 object in 1 image" in text
    assert "no such image" in client.get(f"{place}report.csv").text
    with zipfile.ZipFile(io.BytesIO(client.get(f"{place}coco.zip").getvalue())) as archive:
        assert json.loads(archive.read("annotations.json"))["annotations"][0]["bbox"] == [
            1,
            2,
            3,
            4,
        ]
    client.post(f"{place}delete")
    assert not RegionSet.objects.exists()


def test_the_pages_make_as_many_queries_for_many_images_as_for_few(client, team):
    counts = []
    for images in (1, 6):
        study = make_localisation_study(make_dataset(team, images=images), observations=images)
        for _ in range(images):
            send_boxes(study, lambda image: [(0, 0, 9, 9), (20, 20, 30, 30)])
            make_region_set(study.dataset, {"dhole/0.jpg": []})
        match(client, study)
        with CaptureQueriesContext(connection) as queries:
            assert "objects in" in client.get(f"/studies/{study.pk}/regions/").text
            assert "Marked" in client.get(f"/datasets/{study.dataset_id}/regions/").text
        counts.append(len(queries))
    assert counts[0] == counts[1]
