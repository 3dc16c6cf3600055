import io
import json
import zipfile

import openpyxl
import pytest
from django.core.files.base import ContentFile
from django.core.files.storage import default_storage
from django.core.management import CommandError, call_command
from django.urls import reverse

from analysis.folder.export_rows import export_tables
from analysis.folder.reader import open_study_folder, open_study_zip
from analysis.folder.results_json import format_results_json
from analysis.folder.upload import find_imported_study, start_study_import
from analysis.methods.pipeline import analyse_tables
from analysis.overrides import record_edits
from annotation.datasets.models import Dataset
from annotation.designs.drafts import copy_study
from annotation.designs.lifecycle import change_state
from annotation.lexicon import load_lexicon
from annotation.recruitment.models import Answer
from annotation.studies.models import Study
from common.errors import UserError
from inference.evaluation import start_evaluation
from inference.training import start_training
from tests.support.folders import answer_letters, sort_letters
from tests.support.jobs import run_jobs, run_next_job
from tests.support.real_data import DATA, read_shared
from tests.support.researchers import (
    make_answered_study,
    make_researcher,
    read_text,
    write_study_zip,
)
from tests.support.studies import make_crt_draft, picture_bytes
from tests.support.walks import answer_walks, make_walk_study

pytestmark = pytest.mark.django_db


@pytest.fixture
def team(client):
    user, team = make_researcher()
    client.force_login(user)
    return team


def drop_digests(results):
    """They cover the participants' ids, and an import gives them new ones."""
    figures = json.loads(results)
    del figures["inputs"]["digests"]
    return figures


def find_figures(opened):
    """What `analyze` writes to results.json, without the time that drawing its report takes."""
    with opened as folder:
        findings = analyse_tables(folder.tables, folder.settings, load_lexicon)
        return drop_digests(format_results_json(folder, findings))


def find_exported_figures(study):
    return find_figures(open_study_zip(export(study), ""))


def export(study):
    packed = io.BytesIO()
    write_study_zip(study, packed)
    return ContentFile(packed.getvalue(), "study.zip")


def import_tables(team, source):
    """Without the analysis, which is the slow part."""
    start_study_import(team, None, source)
    job = run_next_job()
    return find_imported_study(job), job.error


def list_stored(folder=""):
    folders, files = default_storage.listdir(folder)
    return {f"{folder}/{file}" for file in files}.union(
        *(list_stored(f"{folder}/{inner}".lstrip("/")) for inner in folders)
    )


def test_an_uploaded_export_gives_the_same_result_with_its_edits_and_typed_text(
    client, team, settings, tmp_path
):
    settings.MEDIA_ROOT = tmp_path
    study = make_answered_study(team)
    typed = ["=1+1", "'=quoted", "+fox", "-", '@a, "b"', "NA"]
    for answer, text in zip(Answer.objects.filter(item__task__kind="naming"), typed, strict=False):
        Answer.objects.filter(pk=answer.pk).update(value={"label": text})
    record_edits(study, "researcher", "", "name", [("monkey", "ape")]).delete()
    response = client.post(reverse("dashboard:upload-study"), {"archive": export(study)})
    assert "Import the study study.zip" in read_text(client.get(response.url))
    run_jobs()
    imported = Study.objects.get(imported=True)
    assert client.get(response.url).url == reverse("dashboard:study", args=[imported.pk])
    assert (imported.name, imported.state) == ("Wildlife study", "closed")
    published = imported.results.get().read_file("results.json")
    assert drop_digests(published) == find_exported_figures(study)
    names = next(rows for table, _, rows in export_tables(imported) if table == "naming")
    assert {label for *_, label in names} >= set(typed)
    person = imported.populations.get().participants.first()
    assert "Grouping" in client.get(reverse("dashboard:person", args=[imported.pk, person.pk])).text
    for page in ("study", "people", "results", "categories", "names"):
        assert client.get(reverse(f"dashboard:{page}", args=[imported.pk])).status_code == 200
    assert not default_storage.listdir("uploads")[1]


def test_an_exported_walk_gives_the_same_result(client, team):
    study = make_walk_study(team, observations=2, experts=1)
    answer_walks(study)
    study.region_set.regions.filter(number=2).update(origin="corrected", score=-1.5)
    imported, _ = import_tables(team, export(study))
    origins = imported.region_set.regions.values_list("number", "origin", "score")
    assert imported.dataset.region_sets.get().images.count() == imported.images.count()
    assert set(origins) == {(1, "imported", None), (2, "corrected", -1.5)}
    assert find_exported_figures(imported) == find_exported_figures(study)
    for population in imported.populations.all():
        person = population.participants.first()
        page = client.get(reverse("dashboard:person", args=[imported.pk, person.pk]))
        assert "Walk" in page.text


def test_a_folder_with_some_pictures_is_imported_but_no_blank_is_passed_off_as_one(
    client, team, tmp_path
):
    sort_letters(tmp_path, naming=answer_letters("cat cat dog dog fox fox"))
    (tmp_path / "images").mkdir()
    (tmp_path / "images/a.jpg").write_bytes(picture_bytes())
    study, _ = import_tables(team, tmp_path)
    pictures = [n for n in zipfile.ZipFile(export(study)).namelist() if n.startswith("images/")]
    assert pictures == ["images/a.jpg"]
    page = read_text(client.get(reverse("dashboard:dataset", args=[study.dataset_id])))
    assert "without all of their pictures" in page and "Duplicates (0)" in page
    for refused in (
        lambda: make_crt_draft(study.dataset, "Next", {"everyone": "en"}),
        lambda: start_evaluation(study, "resnet18"),
        lambda: start_training(study.dataset, None),
    ):
        with pytest.raises(UserError, match="without all of its pictures"):
            refused()
    for refused in (lambda: copy_study(study), lambda: change_state(study, Study.State.RUNNING)):
        with pytest.raises(UserError, match="was imported"):
            refused()


@pytest.mark.parametrize(
    ("file", "content", "cause"),
    [
        ("naming.csv", b"participant,image,label\n", "no answers and no predictions"),
        ("naming.csv", b"participant,image,label\np,a,x\np,a,y\n", "lines 2 and 3 disagree"),
        ("images/f.jpg", b"text", "The picture of “f” is not a JPEG"),
        ("images.csv", b"image,category\na," + b"x" * 256, "more than 255 characters"),
        ("walks.csv", b"participant,image,concept\np,a,c\n", "without hierarchy.csv"),
    ],
)
def test_a_refused_folder_leaves_nothing_behind(team, tmp_path, file, content, cause):
    sort_letters(tmp_path, naming=answer_letters("cat cat dog dog fox fox"))
    (tmp_path / "images").mkdir()
    (tmp_path / "images/a.jpg").write_bytes(picture_bytes())
    (tmp_path / file).write_bytes(content)
    stored = list_stored()
    study, error = import_tables(team, tmp_path)
    assert cause in error
    assert (study, Dataset.objects.count(), list_stored()) == (None, 0, stored)


def test_the_command_asks_whose_study_it_is_where_there_are_several_teams(team, tmp_path):
    _, other = make_researcher("other")
    with pytest.raises(CommandError, match=rf"--team .* {other.pk} \({other.name}\)"):
        call_command("importstudy", tmp_path)


def save_as_workbooks(source, target):
    """As a spreadsheet would: a title above the header, and numbers as numbers."""
    target.mkdir()
    for path in source.glob("*.csv"):
        table, workbook = read_shared(path), openpyxl.Workbook()
        for row in [[path.stem.title()], [], [c.title() for c in table], *table.to_numpy()]:
            workbook.active.append([json.loads(c) if c.isdecimal() else c for c in row])
        workbook.save(target / f"{path.stem}.xlsx")
    return target


@pytest.mark.realdata
@pytest.mark.parametrize("name", ["kinship", "bluebirds"])
def test_real_answers_saved_as_workbooks_give_what_analyze_gives(team, tmp_path, name):
    study, _ = import_tables(team, save_as_workbooks(DATA / name, tmp_path / name))
    actual, expected = find_exported_figures(study), find_figures(open_study_folder(DATA / name))
    for figures in (actual, expected):
        # An export lists its people, its images and their language, which a folder need not.
        del figures["inputs"]["rows"], figures["settings"]["languages"]
    assert actual == expected


UNCLEAR = b"Wer,Bild,Wort\nA1,a,cat\nA1,b,dog\nB2,a,cat\n"


def test_the_api_lists_unclear_columns_and_takes_them_as_an_option(team, client):
    def upload(**options):
        fields = {"archive": ContentFile(UNCLEAR, "words.csv"), "task": "naming", **options}
        assert client.post("/api/v1/studies/import/", fields).status_code == 202
        return run_next_job()

    refused = upload()
    assert "Its columns are “Wer”, “Bild” and “Wort”" in refused.error
    assert not default_storage.exists(refused.arguments["archive"])
    study = find_imported_study(upload(columns="participant=Wer,image=Bild,answer=Wort"))
    with open_study_zip(export(study), "copy") as folder:
        assert sorted(folder.tables.naming["label"]) == ["cat", "cat", "dog"]
        assert "“Wort” as the answer" in folder.caveats[0]


def test_only_editors_see_an_uploads_first_rows_and_can_discard_it(team, client):
    client.post("/studies/import/", {"archive": ContentFile(UNCLEAR, "naming.csv")})
    job = run_next_job()
    progress, question = f"/jobs/{job.pk}/import/", f"/jobs/{job.pk}/columns/"
    assert "B2" in read_text(client.get(progress, follow=True))
    twice = {"naming.participant": "#1", "naming.image": "#1"}
    assert "chosen twice" in read_text(client.post(question, twice))
    team.memberships.update(role="viewer")
    assert "B2" not in read_text(client.get(progress, follow=True))
    assert client.get(question).status_code == 403
    team.memberships.update(role="editor")
    client.post(question, {"discard": ""})
    assert not default_storage.exists(job.arguments["archive"])
    assert client.get(question).url == progress
