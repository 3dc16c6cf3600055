import base64
import json
import re
from unittest import mock

import pytest
from django.core.files.storage import default_storage

from accounts.models import User
from analysis.models import Result
from analysis.overrides import find_label_set, list_current_labels, record_edits
from analysis.report import pdf
from analysis.results import (
    assess_freshness,
    count_removed_participants,
    refresh_results,
    start_analysis,
)
from annotation.recruitment.models import Answer, Participant
from annotation.recruitment.withdrawal import erase_participant, withdraw_participant
from annotation.reviewing.decisions import set_eligibility
from jobs.models import Job
from tests.support.analyses import draw_only_svgs
from tests.support.api import Script
from tests.support.jobs import run_jobs
from tests.support.researchers import erase_unpaid, make_answered_study, make_researcher
from tests.support.snapshots import built_once
from tests.support.walks import answer_walks, make_walk_study

pytestmark = pytest.mark.django_db
OWN_WORDS = "my nieghbour zebedee"


@pytest.fixture(autouse=True)
def figures():
    """A PDF stands as the SVG that it is made from, since its words would be compressed."""
    draw_only_svgs()
    pdf.convert_to_pdf = lambda svg: b"%PDF" + svg


@built_once
def make_study(team):
    """Its first participant typed something for every picture that nobody else did."""
    study = make_answered_study(team)
    first_answers = Answer.objects.filter(participant=Participant.objects.first())
    first_answers.filter(item__task__kind="naming").update(value={"label": OWN_WORDS})
    start_analysis(study)
    run_jobs()
    return study


@pytest.fixture
def study():
    return make_study(make_researcher()[1])


def unpack(content):
    """A file, with the downloads and drawings that are embedded in it."""
    embedded = re.findall(rb'base64,([^"]*)"', content)
    return b"".join([content, *map(base64.b64decode, embedded)])


def find_traces(result, pseudonym):
    traces = [trace.encode() for trace in (pseudonym, "zebedee")]
    contents = {name: unpack(result.read_file(name)) for name in [*result.files, Result.BODY]}
    return {name for name, content in contents.items() if any(t in content for t in traces)}


def list_names(participant):
    return Answer.objects.filter(participant=participant, item__task__kind="naming")


@pytest.mark.parametrize("leave", [erase_unpaid, withdraw_participant])
def test_someone_who_is_gone_leaves_no_trace_in_stored_results(study, leave):
    person, result = Participant.objects.first(), study.results.get()
    assert find_traces(result, person.pseudonym) == {"names.csv", "name-counts.csv"}
    rows = result.read_file("names.csv").count(b"\n")
    leave(person)
    refresh_results()
    result.refresh_from_db()
    assert find_traces(result, person.pseudonym) == set()
    assert result.read_file("names.csv").count(b"\n") == rows - 12
    assert set(default_storage.listdir(result.folder)[1]) <= {*result.files, Result.BODY}
    assert count_removed_participants(result) == 1
    run_jobs()
    assert [(r.participants, count_removed_participants(r)) for r in study.results.all()] == [
        (5, 0),
        (6, 1),
    ]


def test_an_erased_walker_leaves_no_trace_in_stored_results():
    study = make_walk_study(make_researcher()[1], observations=3, piles=True)
    answer_walks(study)
    person = Participant.objects.first()
    for answer in Answer.objects.filter(participant=person, item__task__kind="piles"):
        Answer.objects.filter(pk=answer.pk).update(value=answer.value | {"label": OWN_WORDS})
    start_analysis(study)
    run_jobs()
    result = study.results.get()
    assert find_traces(result, person.pseudonym) == {
        "concept-counts.csv",
        "pile-names.csv",
        "reliability.csv",
    }
    erase_unpaid(person)
    assert find_traces(result, person.pseudonym) == set()
    assert result.read_file("pile-names.csv").count(b"\n") > 1


def test_an_exclusion_makes_a_result_stale_until_it_is_reversed(study):
    person, result = Participant.objects.first(), study.results.get()
    set_eligibility([person], usable=False)
    assert count_removed_participants(result) == 1
    set_eligibility([person], usable=True)
    assert (count_removed_participants(result), assess_freshness(study).new_participants) == (0, 0)


def test_an_override_quotes_one_persons_answer_in_no_pooled_file_and_leaves_with_them(study):
    person, script = Participant.objects.first(), Script(User.objects.get())
    record_edits(study, "one", "", "name", [(OWN_WORDS, "fox"), ("not typed yet", "fox")])
    run_jobs()
    latest = study.results.first()
    assert find_traces(latest, person.pseudonym) == {"names.csv", "name-counts.csv"}
    assert (
        "Count one person's answer as “fox”"
        in latest.read_file("tables/simulated-edits.csv").decode()
    )
    Job.objects.update(error=f"Unexpected error: KeyError: '{OWN_WORDS}'")
    withdraw_participant(person)
    edits = script.list(f"studies/{study.pk}/edits/")
    assert [edit["subject"] for edit in edits] == ["(erased)", "not typed yet"]
    assert (
        b"zebedee" not in script.send("GET", f"studies/{study.pk}/tables/overrides.csv").getvalue()
    )
    assert study.results.first().erased == 1
    assert Job.objects.filter(kind="analyse_study").first().error == "Unexpected error: KeyError"


def test_words_that_a_result_printed_leave_it_even_if_the_erasure_was_before_an_upgrade():
    study = make_answered_study(make_researcher()[1])
    pair, typed = list(Participant.objects.all()[:2]), 'zebedee\'s "<dog>" & 50%_co'
    for person in pair:
        list_names(person).filter(item__image__name="dhole/0.jpg").update(value={"label": typed})
    record_edits(study, "one", "", "name", [(typed, "zebedee's dog")])
    run_jobs()
    result = study.results.get()
    printed = {"report.html", "results.json", "tables/simulated-edits.tex", Result.BODY}
    assert printed < find_traces(result, pair[0].pseudonym)
    figures = json.loads(result.read_file("results.json"))["classification"]
    for person in pair:
        erase_participant(person)
    study.results.update(withdrawals=None)
    refresh_results()
    assert find_traces(result, pair[0].pseudonym) == set()
    assert json.loads(result.read_file("results.json"))["classification"] == figures
    assert str(study.overrides.get()) == "Count an erased answer as another name"


def test_a_category_that_only_an_erased_person_named_loses_that_name():
    study = make_answered_study(make_researcher()[1])
    person = Participant.objects.first()
    boletes = Answer.objects.filter(item__task__kind="naming", item__image__category__name="bolete")
    boletes.exclude(participant=person).delete()
    boletes.update(value={"label": "zebedee umbrella"})
    start_analysis(study)
    run_jobs()
    record_edits(study, "one", "", "move", [("dhole/0.jpg", "zebedee umbrella")]).delete()
    result = study.results.get()
    flow = "figures/simulated-flow.pdf"
    assert {"figures/simulated-flow.svg", flow} <= find_traces(result, person.pseudonym)
    # No PDF is stored, where the first release stored each, and put it into the report.
    assert not default_storage.exists(f"{result.folder}/{flow}")
    for name in (flow, "report.html"):
        result.write_file(name, result.read_file(name))
    # An erasure that is interrupted half way is finished by the scheduler.
    failure = mock.patch("analysis.erasure._erase_proposed_words", side_effect=OSError)
    with failure, pytest.raises(OSError):
        erase_unpaid(person)
    refresh_results()
    result.refresh_from_db()
    assert find_traces(result, person.pseudonym) == set()
    assert flow in result.files and b"(erased 1)" in result.read_file(flow)
    assert base64.b64encode(result.read_file(flow)) in result.read_file("report.html")
    assert "“(erased 1)”" in " ".join(result.summary) and "zebedee" not in str(result.summary)
    labels = list_current_labels(find_label_set(study, ""))
    assert set(labels.values()) == {"fox", "monkey", "(erased 1)"}
    assert labels["dhole/0.jpg"] == study.overrides.get().value == "(erased 1)"
