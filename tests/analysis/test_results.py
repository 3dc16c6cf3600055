import csv
import io
import json

import pytest
from django.core.management import call_command

from analysis.overrides import find_label_set, list_current_labels, record_edits
from analysis.results import assess_freshness, refresh_results, start_analysis
from annotation.designs.drafts import save_design
from annotation.designs.lifecycle import change_state
from annotation.designs.preference import PreferencePlan
from annotation.recruitment.models import Answer
from annotation.studies.models import Study
from common.errors import UserError
from crtstudy.demo.crowd import simulate_crowd
from jobs.models import Job
from jobs.queue import cancel_job
from jobs.runner import run_job
from tests.support.jobs import run_jobs
from tests.support.researchers import (
    WORDS,
    make_analysed_study,
    make_answered_study,
    make_draft,
    make_researcher,
    write_study_zip,
)
from tests.support.studies import make_follow_up

pytestmark = pytest.mark.django_db


@pytest.fixture
def team():
    return make_researcher()[1]


def read_results(study):
    return json.loads(study.results.first().read_file("results.json"))


def read_labels(study, version):
    table = study.results.get(version=version).read_file("labels.csv").decode()
    return {row["image"]: row["label"] for row in csv.DictReader(io.StringIO(table))}


def test_a_job_derives_the_transform_and_publishes_its_labels(team):
    study = make_analysed_study(team)
    results = read_results(study)
    assert results["simulated"]
    merges, renames = (results["transform"][kind] for kind in ("merges", "renames"))
    assert all(change.pop("confidence") > 0.9 for change in merges + renames)
    assert merges == [{"label": "fox", "categories": ["dhole", "red fox"]}]
    assert renames == [
        {"category": "bolete", "label": "mushroom"},
        {"category": "siamang", "label": "monkey"},
    ]
    assert list_current_labels(find_label_set(study, "")) == read_labels(study, 1)


def test_edits_revise_the_latest_version_which_names_their_authors(team):
    study = make_analysed_study(team)
    first = read_labels(study, 1)
    record_edits(study, "one", "", "rename", [("monkey", "ape")])
    record_edits(study, "other", "", "rename", [("ape", "Fox")])
    record_edits(study, "other", "", "move", [("dhole/0.jpg", "wild dog")])
    assert assess_freshness(study).new_edits == 3
    run_jobs()
    latest = study.results.first()
    joined = {image: "fox" for image in first if image.startswith("siamang")}
    assert read_labels(study, latest.version) == first | joined | {"dhole/0.jpg": "wild dog"}
    assert [edit["author"] for edit in read_results(study)["edits"]] == ["one", "other", "other"]

    record_edits(study, "one", "", "undo", [("1", ""), ("2", ""), ("3", "")])
    run_jobs()
    assert read_labels(study, study.results.get().version) == first


def test_a_revision_that_is_overtaken_leaves_the_later_ones_files(team):
    study = make_analysed_study(team)
    slow = record_edits(study, "one", "", "rename", [("monkey", "ape")])

    def overtake(step, *_):
        if step.startswith("Saving"):
            record_edits(study, "one", "", "rename", [("fox", "canid")])
            run_jobs()

    run_job(slow.pk, slow.attempt, overtake)
    assert {"ape", "canid"} <= set(read_labels(study, 1).values())
    assert set(Job.objects.values_list("state", flat=True)) == {Job.State.DONE}


def test_an_edit_of_something_that_is_gone_is_refused(team):
    study = make_analysed_study(team)
    for action, subject, value, cause in [
        ("rename", "giraffe", "okapi", "not there any more"),
        ("rename", "fox", "unknown", "marks a non-answer"),
        ("move", "dhole/0.jpg", " ", "can't be empty"),
        ("clusters", "", "13", "at most 12 clusters"),
        ("undo", "1", "", "not there any more"),
    ]:
        with pytest.raises(UserError, match=cause):
            record_edits(study, "one", "", action, [(subject, value)])
    assert not study.overrides.exists()


@pytest.mark.slow
def test_analyze_on_the_exported_folder_equals_the_dashboard(team, tmp_path):
    study = make_analysed_study(team, populations=("experts", "public"))
    typed = Answer.objects.filter(item__task__kind="naming").first()
    Answer.objects.filter(pk=typed.pk).update(value={"label": '=1+1, "quoted"'})
    record_edits(study, "one", "public", "rename", [("monkey", "-ape")])
    record_edits(study, "one", "", "name", [("fox", "vixen")])
    record_edits(study, "one", "", "clusters", [("", "2")])
    run_jobs()
    with (tmp_path / "study.zip").open("wb") as packed:
        write_study_zip(study, packed)
    call_command("analyze", tmp_path / "study.zip", "--out", tmp_path / "out")
    result = study.results.first()
    for name in ("results.json", "labels.csv", "names.csv", "populations/public/labels.csv"):
        assert (tmp_path / "out" / name).read_bytes() == result.read_file(name)
    assert b'"\'=1+1, ""quoted"""' in result.read_file("names.csv")
    assert len(set(read_labels(study, result.version).values())) == 2
    assert result.idle_edits["public"] == []
    assert "-ape" in list_current_labels(find_label_set(study, "public")).values()
    assert "-ape" not in list_current_labels(find_label_set(study, "experts")).values()


def test_a_rename_outlasts_the_name_that_it_replaced(team):
    study = make_analysed_study(team)
    record_edits(study, "one", "", "rename", [("monkey", "primate")])
    record_edits(study, "one", "", "name", [("monkey", "gibbon")])
    run_jobs()
    latest = study.results.first()
    assert read_labels(study, latest.version)["siamang/0.jpg"] == "primate"
    assert latest.idle_edits == {"": []}


def test_the_method_stays_with_the_study(team):
    study = make_answered_study(team)
    start_analysis(study, method="paper")
    run_jobs()
    assert read_results(study)["settings"]["method"] == "paper"
    assert Study.objects.get().analysis_settings == {"method": "paper"}


def test_nothing_is_analysed_before_someone_has_finished(team):
    with pytest.raises(UserError, match="until a participant has finished"):
        start_analysis(make_draft(team))


def test_a_study_is_analysed_by_itself_once_when_it_fills_up(team):
    study = make_answered_study(team, people=7)
    analyses = Job.objects.filter(kind="analyse_study")
    refresh_results()
    assert not analyses.exists()
    simulate_crowd(study.populations.get(), 1, WORDS)
    for _ in range(2):
        refresh_results()
        run_jobs()
    assert analyses.count() == 1
    assert study.results.get().participants == 8


def test_an_edit_takes_in_no_newcomers_and_does_not_hide_them_from_the_schedule(team):
    study = make_analysed_study(team)
    simulate_crowd(study.populations.get(), 2, WORDS)
    record_edits(study, "one", "", "rename", [("monkey", "ape")])
    run_jobs()
    assert (study.results.get().participants, study.results.get().last_edit) == (6, 1)
    refresh_results()
    assert Job.objects.get(kind="analyse_study", state="queued").title.startswith("Analyse")


def test_a_cancelled_analysis_does_not_start_again_by_itself(team):
    cancel_job(start_analysis(make_answered_study(team, people=8)))
    refresh_results()
    assert Job.objects.get(kind="analyse_study").state == "cancelled"


def test_an_analysis_cancelled_while_it_saves_leaves_no_files(team, tmp_path, settings):
    settings.MEDIA_ROOT = tmp_path
    job = start_analysis(study := make_answered_study(team))
    run_job(job.pk, job.attempt, lambda step, *_: step.startswith("Saving") and cancel_job(job))
    assert not study.results.exists()
    assert not list((tmp_path / "results" / str(study.pk)).iterdir())


def test_a_follow_up_asks_about_the_images_whose_label_changed(team):
    study = make_analysed_study(team)
    record_edits(study, "one", "", "rename", [("monkey", "Siamang")])
    run_jobs()
    follow_up = make_follow_up(find_label_set(study, ""))
    assert {category.name for category in follow_up.categories.all()} == WORDS.keys() - {"siamang"}
    follow_up = save_design(follow_up, None, PreferencePlan(5))
    assert follow_up.populations.get().slots.count() == 5
    change_state(follow_up, Study.State.RUNNING)
    simulate_crowd(follow_up.populations.get(), 5, WORDS, expertise=0)
    start_analysis(follow_up)
    run_jobs()
    assert read_results(follow_up)["preference"]["share"] > 0.8
