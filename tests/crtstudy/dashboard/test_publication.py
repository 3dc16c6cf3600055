import csv
import hashlib
import io
import json
import zipfile
from decimal import Decimal

import openpyxl
import pytest
from django.urls import reverse

from accounts.models import User
from analysis.folder.export import export_data_files
from analysis.folder.export_rows import export_tables
from analysis.folder.reader import FolderError, read_study_folder
from analysis.methods.settings import RegionMatching
from analysis.overrides import record_edits
from analysis.results import start_analysis, start_matching
from annotation.designs.fieldwork import read_fieldwork
from annotation.designs.preregistration import read_preregistration
from annotation.recruitment.answers import (
    SubmittedAnswer,
    find_current_task,
    list_items,
    save_answers,
)
from annotation.recruitment.models import Answer, Participant
from annotation.reviewing.decisions import set_eligibility
from annotation.reviewing.payments import set_reward
from tests.support.api import Script
from tests.support.citrus import export, export_folder, import_study
from tests.support.jobs import run_jobs
from tests.support.localisation import make_localisation_study, send_boxes
from tests.support.publication import list_undescribed, run_script
from tests.support.researchers import (
    erase_unpaid,
    make_analysed_study,
    make_answered_study,
    make_draft,
    read_text,
)
from tests.support.studies import launch, make_dataset, make_running_study
from tests.support.waves import arrive

pytestmark = pytest.mark.django_db


def get(client, route, study, **query):
    return client.get(reverse(f"dashboard:{route}", args=[study.pk]), query, follow=True)


def read_trials(study):
    header, rows = next(table[1:] for table in export_tables(study) if table[0] == "trials")
    return [dict(zip(header, row, strict=True)) for row in rows]


def test_a_draft_takes_hypotheses_and_a_late_form_is_refused_with_its_text(client, team):
    study, script = make_draft(team), Script(User.objects.get())
    url, path = (
        reverse("dashboard:publish", args=[study.pk]),
        f"studies/{study.pk}/preregistration/",
    )
    assert url in get(client, "study", study).text
    form = {"hypotheses": "<b>Foxes</b> merge.", "method": "paper", "cleaning": "careful"}
    assert "&lt;b&gt;Foxes&lt;/b&gt; merge." in client.post(url, form, follow=True).text
    draft = script.call("PATCH", path, exclusions="Anyone flagged for speed.")
    assert (draft["hypotheses"], draft["sha256"]) == (form["hypotheses"], None)
    assert "k-modes" in draft["text"] and "Anyone flagged for speed." in draft["text"]

    launch(study)
    late = client.post(url, form | {"hypotheses": "As it turned out."}).text
    assert "frozen at the launch" in late and "As it turned out." in late
    assert "frozen" in script.refusal("PATCH", path, hypotheses="As it turned out.")
    text = get(client, "preregistration", study).content
    assert hashlib.sha256(text).hexdigest() == script.get(path)["sha256"]
    assert b"turned out" not in text
    assert "not been analysed" in read_text(get(client, "publication", study))


def test_the_package_has_the_departures_and_r_confirms_its_figures(client, team, tmp_path):
    study = make_answered_study(team)
    population = study.populations.get()
    population.participants.update(role=Participant.Role.PERSON, platform_id="worker-5f3a")
    first, second, third, *_ = population.participants.order_by("pk")
    third.comments.create(text="I live in Kranj.")
    set_eligibility([first], usable=False)
    erase_unpaid(second)
    record_edits(study, "researcher", "", "name", [("monkey", "ape")])
    run_jobs()
    assert "Record the reward" in read_text(get(client, "publish", study))
    set_reward(population, Decimal("1.20"), "GBP")
    assert "The pay or the platform has changed" in read_text(get(client, "publication", study))
    start_analysis(study, method="paper")
    run_jobs()

    zipfile.ZipFile(io.BytesIO(get(client, "publication", study).getvalue())).extractall(tmp_path)
    methods = (tmp_path / "result/methods.txt").read_text()
    page, report = get(client, "publish", study).text, (tmp_path / "result/report.html").read_text()
    for departure in (
        "The researchers excluded 1 participant. The preregistration has no rule for that.",
        "The researchers erased 1 participant who had finished.",
        "The analysis counts 4 participants, where the plan was for 8.",
        "The researchers recoded 1 typed name by hand.",
        "The clustering method was changed from “robust” to “paper”.",
        "Participants were paid 1.20 GBP, where the plan was for 0.90 GBP.",
    ):
        assert departure in methods and departure in report and departure in page
    digest = hashlib.sha256((tmp_path / "preregistration.txt").read_bytes()).hexdigest()
    for fact in (
        digest,
        "6 departures",
        "were paid 1.20 GBP each",
        "0.43 for the people per image",
    ):
        assert fact in methods
    assert "Huang, Z. (1998)" in methods and "Giunchiglia" not in methods
    everything = b"".join(path.read_bytes() for path in tmp_path.rglob("*.*"))
    assert b"Kranj" not in everything and b"worker-5f3a" not in everything
    assert list_undescribed(tmp_path) == list_undescribed(tmp_path / "result") == []
    assert {"individual accuracy", "accuracy by people's categories"} < run_script(tmp_path).keys()

    # A script that agreed with anything would prove nothing.
    trials = tmp_path / "trials.csv"
    trials.write_text(trials.read_text().replace(",bolete,bolete,1,", ",bolete,dhole,0,"))
    with pytest.raises(AssertionError, match="figures differ from the report"):
        run_script(tmp_path)


def test_trials_are_in_the_order_of_first_answers_with_the_answers_that_stand(team):
    study = make_running_study(make_dataset(team), tasks=["classification"])
    (person,) = arrive(study.populations.get())
    shown = list_items(person, find_current_task(person))
    answers = [SubmittedAnswer(item.pk, n, {"label": None}, 900) for n, item in enumerate(shown)]
    change = SubmittedAnswer(shown[0].pk, 9, {"label": shown[0].image.category.name}, 2500)
    save_answers(person, [*answers, change])
    trials = read_trials(study)
    assert [(t["order"], t["image"]) for t in trials] == [
        (order, item.image.name) for order, item in enumerate(shown, 1)
    ]
    assert [(t["answer"], t["correct"], t["seconds"]) for t in trials[:2]] == [
        (trials[0]["category"], 1, 2.5),
        ("unknown", 0, 0.9),
    ]
    assert {(t["population"], t["status"], t["task_order"]) for t in trials} == {
        ("everyone", "unfinished", 1)
    }


def test_an_import_keeps_the_preregistration_the_fieldwork_and_each_trials_order(team, tmp_path):
    study = make_answered_study(team)
    imported = import_study(team, export(study))
    assert read_preregistration(imported) == read_preregistration(study)
    assert read_fieldwork(imported) == read_fieldwork(study)
    before, after = (
        sorted([str(cell) for cell in trial.values()][1:] for trial in read_trials(one))
        for one in (study, imported)
    )
    assert len(before) == 6 * 3 * 12 and before == after

    folder = export_folder(study, tmp_path)
    stored = json.loads((folder / "study.json").read_text())
    stored["fieldwork"]["populations"]["everyone"]["reward"] = "a lot"
    (folder / "study.json").write_text(json.dumps(stored))
    with pytest.raises(
        FolderError, match=r"study.json, “fieldwork.populations.reward” has the wrong"
    ):
        read_study_folder(folder)


def test_workbooks_hold_what_the_csv_files_do_with_numbers_as_numbers(client, team):
    def open_workbook(route, **query):
        return openpyxl.load_workbook(io.BytesIO(get(client, route, study, **query).getvalue()))

    study = make_analysed_study(team)
    Answer.objects.filter(item__task__kind="naming").update(value={"label": "=黄瓜"})
    single = open_workbook("table", file="naming.xlsx")
    assert single.sheetnames == ["naming", "codebook"]
    assert (single["naming"]["C2"].value, single["naming"]["C2"].data_type) == ("=黄瓜", "s")
    trials = list(open_workbook("workbook")["trials"].values)
    text = get(client, "table", study, file="trials.csv").getvalue().decode()
    assert len(trials) == len(list(csv.reader(io.StringIO(text)))) == 1 + 6 * 3 * 12
    assert isinstance(trials[1][trials[0].index("seconds")], float)
    result = open_workbook("workbook", version=1)
    assert (result.sheetnames[0], result.sheetnames[-1]) == ("labels", "codebook")
    header, row, *_ = result["labels"].values
    assert isinstance(row[header.index("confidence")], int | float)


def test_a_localisation_has_methods_while_its_regions_are_of_those_who_count(client, team):
    def read_methods():
        return dict(export_data_files(study)).get("methods.txt", b"").decode()

    study = make_localisation_study(make_dataset(team, images=1), observations=2)
    people = [send_boxes(study, lambda image: [(5, 5, 40, 40)]) for _ in range(2)]
    assert "Match the regions" in read_text(get(client, "publish", study))
    start_matching(study, RegionMatching(0.7, "all"))
    run_jobs()
    study.region_sets.get().regions.filter(image=study.images.first()).update(
        accepted=False, reviewer="researcher"
    )
    methods, page = read_methods(), get(client, "publish", study).text
    for fact in (
        "The analysis counts 2 participants. Nobody was left out.",
        "down to 0.7",
        "This gave 1 object, after we had decided on 1 by hand.",
        "The researchers accepted or rejected 1 object by hand.",
        "was changed from “0.5” to “0.7”",
        "Giunchiglia, F.",
    ):
        assert fact in methods and fact in page
    set_eligibility(people[:1], usable=False)
    assert read_methods() == ""


def test_the_record_of_pay_comes_as_a_workbook_too(client, team):
    study = make_answered_study(team)
    study.populations.get().participants.update(role=Participant.Role.PERSON, platform_id="007")
    url = reverse("dashboard:pay-list", args=[study.pk])
    sent = client.post(url, {"list": "payments", "format": "xlsx"})
    header, *rows = openpyxl.load_workbook(io.BytesIO(sent.content)).active.values
    assert [row[header.index("platform_id")] for row in rows] == ["007"] * 6
