from dataclasses import replace

import pytest

from accounts.errors import UserError
from annotation.recruitment.configuring import set_platform
from annotation.recruitment.exits import Departure, list_codes, plan_departure
from annotation.recruitment.models import Participant
from annotation.recruitment.platforms import PRESETS, Exit, Outcome, Platform, read_platform
from annotation.studies.models import Study
from tests.support.studies import make_running_study
from tests.support.visiting import Visitor, locate_entry

pytestmark = pytest.mark.django_db


@pytest.fixture
def population():
    return make_running_study(tasks=("naming",), slots=1).populations.get()


def test_each_outcome_has_a_code_of_its_own_that_prolifics_url_carries(population):
    set_platform(population, PRESETS["prolific"])
    codes = list_codes(population)
    assert len(set(codes.values())) == len(Outcome) == 6
    for outcome, code in codes.items():
        assert not set(code) & set("0O1I5S")
        url = f"https://app.prolific.com/submissions/complete?cc={code}"
        person = Participant(population=population, platform_id="anna")
        assert plan_departure(person, outcome) == Departure(code, url, "Prolific")


def test_sonas_url_is_taken_as_sona_shows_it(population):
    url = "https://x.sona-systems.com/webstudy_credit.aspx?experiment_id=1&survey_code="
    set_platform(population, replace(PRESETS["sona"], exits={"completed": Exit(url + "XXXX")}))
    person = Participant(population=population, platform_id="4711")
    assert plan_departure(person, "completed").url == url + "4711"


def test_values_are_quoted_and_no_parameter_chooses_the_target(population):
    exits = {"completed": Exit("https://example.org/{id}?s={session}&c={code}", "a&b #1/{id}")}
    set_platform(population, Platform(parameters={"session": ""}, exits=exits))
    visitor = Visitor.arrive(population, "id=a@b.c&session=x=1&next=https://example.com/")
    page = visitor.complete().submit("comment?next=https://example.com/")
    expected = "https://example.org/a%40b.c?s=x%3D1&c=a%26b%20%231%2F%7Bid%7D"
    assert page.context["departure"].url == expected and "example.com" not in page.text
    assert visitor.participant.parameters == {"session": "x=1"}


def test_a_personal_link_keeps_its_own_code_and_is_sent_to_no_platform(population):
    set_platform(population, PRESETS["prolific"])
    visitor = Visitor(population.study).complete()
    assert visitor.look().context["departure"] == Departure(visitor.participant.code)
    assert visitor.participant.code not in visitor.submit("withdraw").text


@pytest.mark.parametrize("state", ["running", "paused", "closed"])
def test_whoever_finds_no_place_has_a_way_back_and_leaves_no_row(client, population, state):
    set_platform(population, PRESETS["prolific"])
    Visitor(population.study).complete()
    Study.objects.update(state=state)
    page = client.post(f"{locate_entry(population)}?PROLIFIC_PID=late", follow=True)
    assert f"complete?cc={list_codes(population)['full']}" in page.text
    assert Participant.objects.count() == 1


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        *(
            ({"exits": {"full": Exit(url)}}, "starts with https")
            for url in (
                "javascript:alert(1)",
                "ftp://a.org/",
                "//a.org",
                "a.org",
                "http://[",
                "{id}",
            )
        ),
        ({"exits": {"full": Exit("https://{id}.example.org/")}}, "site's name"),
        ({"exits": {"full": Exit("https://example.org/{pid}")}}, "can't be filled in"),
        ({"exits": {"done": Exit()}}, "not an outcome"),
        ({"exits": dict.fromkeys(("full", "completed"), Exit(code="A"))}, "completion code"),
        ({"exits": {"full": Exit(code="a\0")}}, "one line"),
        ({"id_parameter": ""}, "can't name a parameter"),
        ({"parameters": {"id": "a&b"}}, "has a space or &"),
        ({"preset": "turk"}, "Choose one of"),
    ],
)
def test_a_bad_platform_is_refused_with_the_cause(population, changes, message):
    with pytest.raises(UserError, match=message):
        set_platform(population, Platform(**changes))
    population.refresh_from_db()
    assert read_platform(population) == Platform()
