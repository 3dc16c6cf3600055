"""Decisions in a stored study: what they change at once, what follows, and which version."""

import csv
import io
import json
import tempfile
from pathlib import Path

import pytest
from django.core.files.storage import default_storage

from analysis.decisions import record_decisions
from analysis.folder.export import write_study_tables
from analysis.folder.reader import read_study_folder
from analysis.methods.pipeline.replay import review_population
from analysis.methods.proposed_changes import make_change_id
from analysis.methods.settings import AnalysisSettings
from analysis.models import LabelSetBasis
from analysis.overrides import find_label_set, record_edits
from analysis.results import count_pending_edits, require_current_files, start_analysis
from analysis.reviews import load_review
from annotation.lexicon import load_lexicon
from annotation.recruitment.models import Participant
from annotation.reviewing.decisions import set_eligibility
from annotation.studies.categories import count_sampled_categories
from common.errors import UserError
from jobs.runner import run_job
from tests.support.api import Script
from tests.support.citrus import import_study
from tests.support.folders import answer_letters, sort_letters
from tests.support.jobs import run_jobs
from tests.support.researchers import erase_unpaid, make_researcher
from tests.support.snapshots import built_once
from tests.support.studies import make_follow_up, picture_bytes

pytestmark = pytest.mark.django_db
PROPOSED, REJECTED = "pet pet pet pet vixen vixen", "cat cat dog dog vixen vixen"


@built_once
def import_pets(team):
    """Seven of eight people join cats and dogs. Six call the foxes vixens, and two foxes."""
    names = answer_letters(*[PROPOSED] * 6, *["pet pet pet pet fox fox"] * 2)
    with tempfile.TemporaryDirectory() as scratch:
        folder = sort_letters(Path(scratch, "pets"), *["abcd ef"] * 7, "ab cd ef", naming=names)
        (folder / "images").mkdir()
        for letter in "abcdef":
            (folder / "images" / f"{letter}.jpg").write_bytes(picture_bytes(letter))
        study = import_study(team, folder)
    run_jobs()
    return study


@pytest.fixture
def user():
    return make_researcher()[0]


@pytest.fixture
def study(user):
    return import_pets(user.memberships.get().team)


def decide(study, action, kind, *labels):
    ids = [r.change.id for r in load_review(find_label_set(study, "")).search(kind=kind)]
    return record_decisions(study, "one", "", action, ids, labels)


def read_rows(study, version=None):
    rows = find_label_set(study, "", version).labels.order_by("image__name")
    return " ".join(rows.values_list("text", flat=True))


def read_table(result, name):
    return list(csv.DictReader(io.StringIO(result.read_file(name).decode())))


def has_files(result):
    return default_storage.exists(f"{result.folder}/{result.JSON}")


def test_a_decision_shows_at_once_and_its_scores_follow_in_the_same_version(
    study, tmp_path, django_capture_on_commit_callbacks
):
    merge, rename = (r.change for r in load_review(find_label_set(study, "")).changes)
    assert merge.evidence == (
        "7 of the 8 people who saw them side by side put them in one group, and 100% of the "
        "answers gave each side the same name."
    )
    assert rename.evidence == "Of 16 answers, 75% gave the new name and 25% the dataset's."
    assert rename.names == (("vixen", 12, 0.75), ("fox", 4, 0.25))

    first, job = study.results.get(), decide(study, "reject", "merge")
    assert read_rows(study) == REJECTED
    with pytest.raises(UserError, match="still lack 1 edit"):
        require_current_files(study.results.get())

    def amend_meanwhile(step, *_):
        if step.startswith("Saving"):
            decide(study, "amend", "rename", " Cub ")

    with django_capture_on_commit_callbacks(execute=True):
        run_job(job.pk, job.attempt, amend_meanwhile)
        assert read_rows(study) == "cat cat dog dog Cub Cub"
        assert count_pending_edits(study.results.get()) == 1
        run_jobs()
    result = study.results.get()
    assert (result.version, count_pending_edits(result)) == (1, 0)
    assert has_files(result) and not has_files(first)
    labels = read_table(result, "labels.csv")
    assert " ".join(row["label"] for row in labels) == read_rows(study)
    assert (labels[0]["labelled_by"], labels[0]["confidence"]) == ("the source dataset", "")
    changes = read_table(result, "changes.csv")
    assert [(row["status"], row["label"], row["decision"], row["id"]) for row in changes[:2]] == [
        ("made", "Cub", "amended", rename.id),
        ("rejected", "pet", "rejected", merge.id),
    ]
    decisions = json.loads(result.read_file("results.json"))["decisions"]
    assert [decisions[status] for status in ("undecided", "rejected", "amended")] == [0, 1, 1]

    write_study_tables(study, tmp_path)
    tables = read_study_folder(tmp_path).tables
    review = review_population(tables, AnalysisSettings(method="paper"), load_lexicon)
    assert " ".join(review.labels[image].text for image in "abcdef") == read_rows(study)
    assert [(r.status, r.change.confidence) for r in review.changes] == [
        ("rejected", None),
        ("amended", None),
    ]
    copy = import_study(study.team, tmp_path)
    assert [o.edit for o in copy.overrides.all()] == [o.edit for o in study.overrides.all()]


def test_labels_that_a_follow_up_uses_never_change_and_cannot_be_removed(
    study, user, django_capture_on_commit_callbacks
):
    follow_up, script = make_follow_up(find_label_set(study, "")), Script(user)
    decide(study, "reject", "merge")
    decide(study, "accept", "rename")
    assert (read_rows(study, 1), read_rows(study, 2)) == (PROPOSED, REJECTED)
    path = f"studies/{study.pk}/results/"
    assert follow_up.name in script.refusal("DELETE", f"{path}1/")
    assert "is the latest" in script.refusal("DELETE", f"{path}2/")
    with django_capture_on_commit_callbacks(execute=True):
        run_jobs()
    new, old = study.results.all()
    assert [read_table(r, "labels.csv")[0]["label"] for r in (old, new)] == ["pet", "cat"]
    assert script.post(f"{path}remove-old/") == {"removed": 0}
    follow_up.delete()
    with django_capture_on_commit_callbacks(execute=True):
        assert script.post(f"{path}remove-old/") == {"removed": 1}
    assert has_files(new) and not has_files(old)
    assert (study.label_sets.get().version, study.overrides.count()) == (2, 2)


def test_a_version_that_is_superseded_keeps_the_labels_of_its_files(study):
    decide(study, "reject", "merge")
    set_eligibility([Participant.objects.last()], usable=False)
    run_jobs()
    assert (read_rows(study, 1), read_rows(study, 2)) == (PROPOSED, REJECTED)


def test_a_version_that_was_stored_without_its_changes_stays_as_it_is(study):
    LabelSetBasis.objects.all().delete()
    study.results.update(files=["labels.csv"])
    assert load_review(find_label_set(study, "")).is_legacy
    record_edits(study, "one", "", "rename", [("pet", "pal")])
    assert (read_rows(study, 1), read_rows(study, 2)) == (PROPOSED, PROPOSED.replace("pet", "pal"))
    require_current_files(study.results.get(version=1))
    with pytest.raises(UserError, match="still lack 1 edit"):
        require_current_files(study.results.get(version=2))
    run_jobs()
    assert study.results.count() == 2
    assert load_review(find_label_set(study, "")).changes[0].labels == ("pal", "pal")


def test_files_are_sent_as_outdated_once_the_job_has_failed(study, user):
    script, path = Script(user), f"studies/{study.pk}/results/1/files/labels.csv"
    job = decide(study, "reject", "merge")
    assert "try again in a moment" in script.refusal("GET", path)
    job.state = job.State.FAILED
    job.save()
    response = script.send("GET", path)
    assert response["Result-Pending-Edits"] == "1" and b"pet" in response.getvalue()
    assert response["Content-Disposition"].endswith('-v1-labels-outdated.csv"')


@pytest.mark.parametrize("successor", ["an edit", "an analysis"])
def test_a_version_that_is_superseded_in_use_gets_the_files_of_its_labels(study, user, successor):
    script, path = Script(user), f"studies/{study.pk}/results/1/files/labels.csv"
    record_edits(study, "one", "", "name", [("vixen", "cub")])
    decide(study, "reject", "merge")
    make_follow_up(find_label_set(study, ""))
    set_eligibility([Participant.objects.last()], usable=False)
    if successor == "an edit":
        decide(study, "reject", "rename")
        assert "try again in a moment" in script.refusal("GET", path)
    else:
        study.analysis_settings["cleaning"] = "literal"
        study.save()
    run_jobs()
    *_, new, old = study.results.all()
    assert (old.version, old.participants, new.participants) == (1, 8, 7)
    assert " ".join(row["label"] for row in read_table(old, "labels.csv")) == REJECTED
    assert read_rows(study, 1) == REJECTED and has_files(new)
    assert json.loads(old.read_file(old.JSON))["decisions"]["rejected"] == 1
    response = script.send("GET", path)
    assert response["Result-Pending-Edits"] == "0"
    assert response["Content-Disposition"].endswith('-v1-e2-labels-stale.csv"')


def test_changes_are_ranked_by_the_pictures_that_they_touch_in_the_whole_dataset(
    study, user, client, tmp_path
):
    foxes = study.dataset.categories.get(name="fox")
    for number in range(18):
        study.dataset.images.create(category=foxes, name=f"unseen {number}", width=1, height=1)
    start_analysis(study)
    run_jobs()
    client.force_login(user)
    page = client.get(f"/studies/{study.pk}/results/").text
    assert page.index("2 of 20 pictures seen ·") < page.index(">4 pictures ·")

    write_study_tables(study, tmp_path)
    assert count_sampled_categories(import_study(study.team, tmp_path)) == {"fox": 20}
    (tmp_path / "study.json").write_text('{"category_sizes": {"fox": "many"}}')
    with pytest.raises(UserError, match="numbers of pictures by category"):
        read_study_folder(tmp_path)


def test_evidence_is_a_sentence_when_everyone_agrees(tmp_path):
    sort_letters(tmp_path, *["abcd ef"] * 8, naming=answer_letters(*[PROPOSED] * 8))
    review = review_population(read_study_folder(tmp_path).tables, AnalysisSettings(), load_lexicon)
    assert review.changes[0].change.evidence.startswith("All 8 people who saw them side by side")


def test_the_api_lists_searches_and_decides(study, user):
    script, path = Script(user), f"studies/{study.pk}/changes/"
    page = script.get(path)
    merge, rename = page["results"]
    assert (page["undecided"], page["no_better_than_chance"]) == (2, False)
    assert merge["title"] == "Merge cat and dog into “pet”"
    assert [part["images"] for part in merge["parts"]] == [["a", "b"], ["c", "d"]]

    def send(decision, *changes, **more):
        ids = [change["id"] for change in changes]
        return script.send("POST", f"{path}decide/", {"decision": decision, "changes": ids, **more})

    for _ in range(2):
        assert send("reject", merge, rename).status_code == 202
    assert (read_rows(study), study.overrides.count()) == ("cat cat dog dog fox fox", 2)
    send("amend", rename, labels=["CAT"])
    (found,) = script.list(f"{path}?search=fox&status=amended")
    assert (found["edit"], found["parts"][0]["text"]) == (3, "cat")
    parts = script.list(f"studies/{study.pk}/edits/?action=amend")[0]["parts"]
    assert parts == [{"category": "fox", "text": "cat", "images": ["e", "f"]}]
    assert "still lack 3 edits" in script.refusal(
        "GET", f"studies/{study.pk}/results/1/files/labels.csv"
    )
    assert script.send("GET", f"studies/{study.pk}/result/")["Result-Pending-Edits"] == "3"
    for response, cause in [
        (send("amend", merge, labels=["a", "b", "c"]), "one for each of the 2 parts"),
        (send("amend", merge, labels=["Unknown"]), "marks a non-answer"),
        (send("amend", merge, rename, labels=["a"]), "one change at a time"),
        (send("accept", merge, {"id": "merge-000000000000"}), "not proposed any more"),
        (send("accept", merge, population="nobody"), "not there any more"),
        (script.send("GET", f"{path}?sttaus=accepted"), "no such field"),
    ]:
        assert response.status_code == 400 and cause in response.json()["detail"]
    send("reopen", merge, rename)
    assert (read_rows(study), script.get(path)["undecided"]) == (PROPOSED, 2)


def test_erased_words_leave_the_proposed_changes_and_the_decisions(study):
    decide(study, "accept", "rename")
    decide(study, "reject", "rename")
    run_jobs()
    for person in Participant.objects.order_by("pk")[:6]:
        erase_unpaid(person)
    result = study.results.get()
    stored = [*LabelSetBasis.objects.values(), *study.overrides.values()]
    stored += [result.read_file(name) for name in [*result.files, result.BODY]]
    assert "vixen" not in str(stored)
    decide(study, "reopen", "rename")
    assert read_rows(study) == "pet pet pet pet (erased 1) (erased 1)"


def test_decisions_can_be_typed_into_a_folder(tmp_path):
    merge, rename = make_change_id("merge", ["cat", "dog"]), make_change_id("rename", ["fox"])
    rows = [
        (1, "reject", merge, ""),
        (2, "Amend", rename, "cub"),
        (3, "reject", "move-" + "0" * 12, ""),
    ]
    tables = {
        "naming": answer_letters(*[PROPOSED] * 8),
        "overrides": ["number,action,subject,value", *rows],
    }
    folder = read_study_folder(sort_letters(tmp_path, *["abcd ef"] * 8, **tables))
    review = review_population(folder.tables, folder.settings, load_lexicon)
    assert " ".join(review.labels[image].text for image in "abcdef") == "cat cat dog dog cub cub"
    assert [caveat[:20] for caveat in review.caveats] == ["Edit 3 has no effect"]


@pytest.mark.parametrize("method", ["robust", "paper"])
def test_answers_no_better_than_chance_propose_nothing_and_ship_the_dataset(method, tmp_path):
    sort_letters(tmp_path, *["ab cd ef", "ac be df", "ad bf ce", "ae bd cf", "af bc de"] * 2)
    tables = read_study_folder(tmp_path).tables
    review = review_population(tables, AnalysisSettings(method=method), load_lexicon)
    assert review.no_better_than_chance and review.changes == ()
    assert all(label.text == label.category for label in review.list_final_labels().values())
