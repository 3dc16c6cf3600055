"""Consent, the questionnaire, screening and pilots."""

import pytest
from django.utils import timezone

from accounts.models import Team
from analysis.folder.export import write_study_tables
from analysis.folder.reader import read_study_folder
from analysis.outputs import make_outputs
from analysis.results import start_analysis
from annotation.designs.drafts import save_design
from annotation.designs.options import TaskOptions, set_options
from annotation.designs.pilot import PilotPlan
from annotation.recruitment.models import Claim, Consent
from annotation.recruitment.platforms import list_exit_codes
from annotation.recruitment.questionnaire import Question, QuestionOption, set_questions
from annotation.recruitment.texts import set_texts
from common.errors import UserError
from jobs.runner import run_job
from tests.support.clock import age
from tests.support.participant_client import ParticipantClient
from tests.support.snapshots import built_once
from tests.support.studies import launch, make_dataset, make_draft, make_pilot, make_team

pytestmark = pytest.mark.django_db

YES, NO = QuestionOption("yes", "Yes"), QuestionOption("no", "No", screens_out=True)
QUESTIONS = [
    Question("age", "number", "Age?", minimum=1, maximum=120, accept_from=18),
    Question("sees", "choice", "Can you <see>?", (YES, NO)),
    Question(
        "pets",
        "multiple",
        "Pets?",
        (QuestionOption("cat", "Cat"), QuestionOption("dog", "Dog")),
        False,
    ),
    Question("town", "text", "Town?", required=False),
]
FIT = {"q0": "18", "q1": "0"}


@built_once
def make_population(team):
    population = make_draft(make_dataset(team), ("naming",), slots=1).populations.get()
    set_texts(population, "May we <keep> it?\r\n\r\nAsk us.", {"naming": "Be <brief>."})
    set_questions(population, QUESTIONS)
    launch(population.study)
    return population


@pytest.fixture
def population():
    return make_population(make_team())


def agree(population, person="anna"):
    return ParticipantClient.arrive(population, f"id={person}", consent="yes")


def test_consent_is_recorded_once_with_its_text_and_time_and_cannot_be_skipped(population):
    visitor, before = ParticipantClient(population.study), timezone.now()
    assert "May we &lt;keep&gt; it?" in visitor.start().text
    assert "Your consent" in visitor.submit("questionnaire", **FIT).text
    visitor.start(consent="yes")
    assert "Can you &lt;see&gt;?" in visitor.start(consent="no").text
    consent = Consent.objects.get()
    assert consent.text == "May we <keep> it?\n\nAsk us."
    assert before <= consent.given_at <= timezone.now()


def test_declining_is_final(population):
    visitor = ParticipantClient.arrive(population, "id=anna", consent="no")
    assert "chosen not to take part" in visitor.start(consent="yes").text
    assert not Consent.objects.exists() and not Claim.objects.exists()


@pytest.mark.parametrize("unfit", [{"q0": "17.9"}, {"q1": "1"}])
def test_screening_frees_the_slot_and_allows_no_second_try(population, unfit):
    visitor = agree(population)
    assert "18" not in visitor.look().context["form"].as_div()
    visitor.submit("questionnaire", **FIT | unfit)
    for again in (visitor, agree(population)):
        assert "not a match" in again.submit("questionnaire", **FIT).text
    assert not Claim.objects.exists()


@pytest.mark.parametrize(
    "bad", [{"q0": "nan"}, {"q0": "121"}, {"q1": ""}, {"q1": "2"}, {"q3": "a\0"}]
)
def test_a_bad_reply_is_asked_again_with_the_others_kept(population, bad):
    visitor = agree(population)
    page = visitor.submit("questionnaire", **FIT | {"q2": ["1"]} | bad)
    assert page.status_code == 400 and 'id="id_q2_1" checked' in page.text
    assert "Be &lt;brief&gt;." in visitor.submit("questionnaire", **FIT).text


def test_someone_who_left_the_questionnaire_until_the_study_was_full_has_a_way_out(population):
    slow = agree(population)
    age(minutes=10)
    quick = agree(population, "ben")
    quick.submit("questionnaire", **FIT)
    quick.complete()
    page = slow.submit("questionnaire", **FIT)
    assert "This study is full" in page.text and "return the study" in page.text
    assert slow.participant.status == "no_place" and Claim.objects.count() == 1


def test_the_export_has_replies_under_pseudonyms_and_ids_only_on_request(population, tmp_path):
    visitor = agree(population)
    visitor.submit("questionnaire", **FIT, q2=["0", "1"], q3="=Bern")
    who = visitor.participant.pseudonym
    write_study_tables(population.study, tmp_path)
    assert read_study_folder(tmp_path).tables.questionnaire.to_numpy().tolist() == [
        [who, "age", "18"],
        [who, "pets", "cat"],
        [who, "pets", "dog"],
        [who, "sees", "yes"],
        [who, "town", "=Bern"],
    ]
    assert "'=Bern" in (tmp_path / "questionnaire.csv").read_text()
    assert not any("anna" in file.read_text() for file in tmp_path.iterdir())
    write_study_tables(population.study, tmp_path, platform_ids=True)
    assert f"{who},everyone,unfinished,person,anna" in (tmp_path / "participants.csv").read_text()


def test_what_people_are_asked_is_frozen_at_launch(population):
    for change in (
        lambda: set_texts(population, "Other", {}),
        lambda: set_questions(population, []),
        lambda: set_options(population.study, TaskOptions()),
    ):
        with pytest.raises(UserError, match="has been launched"):
            change()


@pytest.mark.parametrize(
    ("question", "message"),
    [
        (QUESTIONS[0], "already called"),
        (Question("", "text", "?"), "short name"),
        (Question("a", "slider", "?"), "its kind"),
        (Question("a", "text", " "), "between 1 and"),
        (Question("a", "choice", "?", (YES,)), "between 2 and"),
        (Question("a", "choice", "?", (YES, YES)), "the same"),
        (Question("a", "choice", "?", (YES, NO), required=False), "can't be optional"),
        (Question("a", "number", "?", required=False, accept_to=3), "can't be optional"),
        (Question("a", "number", "?", maximum=5, accept_from=6), "nobody could"),
        (Question("a", "number", "?", maximum=float("nan")), "must be numbers"),
        (Question("a", "text", "?", minimum=1), "only a number"),
    ],
)
def test_a_bad_question_is_refused_with_its_number_and_cause(question, message):
    with pytest.raises(UserError, match=f"Question 2: .*{message}"):
        set_questions(make_draft().populations.get(), [QUESTIONS[0], question])


def test_a_pilot_counts_as_many_as_were_wanted_pays_the_rest_and_can_be_analysed(tmp_path):
    study = make_pilot(Team.objects.create(name="Lab"), "Diet", {"a": "en", "b": "de"}, 9)
    save_design(study, None, PilotPlan(2))
    launch(study)
    for population, ages in zip(study.populations.all(), ((20, 30, 99), (40, 60, 99)), strict=True):
        timed_out = ParticipantClient.arrive(population, f"id={population}")
        age(minutes=10)
        visitors = [ParticipantClient.arrive(population, f"id={population}{n}") for n in range(2)]
        visitors.append(timed_out)
        for visitor, years in zip(visitors, ages, strict=True):
            page = visitor.submit("questionnaire", q0=years, q1="none", q2="0", q3="3", q4=["0"])
            assert list_exit_codes(population)["completed"] in page.text
        assert [v.participant.status for v in visitors] == ["counted", "counted", "surplus"]
    write_study_tables(study, tmp_path)
    findings = make_outputs(read_study_folder(tmp_path), lambda *_: None).findings
    years, diet, food, gender, _vision = findings.questionnaire
    assert (gender.respondents, [row.people for row in gender.declined]) == (0, [2, 2])
    assert [population.mean for population in years.populations] == [25, 50]
    assert (diet.options[0].option, diet.options[0].counts) == ("vegan", (2, 2))
    assert food.kind == "multiple"
    job = start_analysis(study)
    run_job(job.pk, job.attempt)
    assert study.results.get().participants == 4
