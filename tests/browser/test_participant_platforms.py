"""From a platform, through the study, and back."""

from dataclasses import replace
from urllib.parse import urlsplit

import pytest
from playwright.sync_api import expect

from annotation.recruitment.links import build_entry_url, build_link, create_links
from annotation.recruitment.models import Participant
from annotation.recruitment.platforms import PLATFORM_PRESETS, Exit, list_exit_codes, set_platform
from annotation.studies.models import LabelSet
from tests.support.browser import PHONE, assert_accessible
from tests.support.clock import age
from tests.support.participant_browser import (
    finish_steps,
    name_pictures,
    press,
    read_stored,
    wait_until_saved,
)
from tests.support.participant_client import ParticipantClient
from tests.support.platforms import run_platform
from tests.support.studies import make_dataset, make_running_study

# What each platform fills in or appends, what the researcher pastes, and what it expects back.
CONTRACTS = {
    "prolific": (
        {"{{%PROLIFIC_PID%}}": "5f4711", "{{%STUDY_ID%}}": "s1", "{{%SESSION_ID%}}": "x2"},
        "",
        "",
        "/submissions/complete?cc={code}",
    ),
    "clickworker": ({}, "?user_id=5f4711", "", None),
    "connect": (
        {},
        "?participantId=5f4711&assignmentId=A1&projectId=P1",
        "/participant/project/P1/complete",
        "/participant/project/P1/complete",
    ),
    "sona": (
        {"%SURVEY_CODE%": "4711"},
        "",
        "/webstudy_credit.aspx?experiment_id=7&credit_token=t&survey_code=XXXX",
        "/webstudy_credit.aspx?experiment_id=7&credit_token=t&survey_code=4711",
    ),
    "generic": ({}, "?id=5f4711", "/done/{id}?c={code}", "/done/5f4711?c={code}"),
}


@pytest.fixture
def platform():
    with run_platform() as server:
        yield server


@pytest.fixture
def population(live_server, settings):
    settings.PUBLIC_URL = live_server.url
    return make_running_study(make_dataset(images=1), ("naming",)).populations.get()


def connect(population, platform, preset, **codes):
    filled, appended, pasted, _ = CONTRACTS[preset]
    exits = {
        outcome: Exit(
            way.url.replace("https://app.prolific.com", platform.url), codes.get(outcome, "")
        )
        for outcome, way in PLATFORM_PRESETS[preset].exits.items()
    }
    exits |= {"completed": Exit(platform.url + pasted)} if pasted else {}
    assert all(way.url.startswith(platform.url) for way in exits.values())
    set_platform(population, replace(PLATFORM_PRESETS[preset], exits=exits))
    platform.study_link = build_entry_url(population) + appended
    for placeholder, value in filled.items():
        platform.study_link = platform.study_link.replace(placeholder, value)


def open_study(page, platform, button="Start"):
    page.goto(platform.url)
    page.get_by_role("link", name="Open the study").click()
    press(page, button)


def go_there_and_back(page, population, platform, preset):
    connect(population, platform, preset)
    code, expected = list_exit_codes(population)["completed"], CONTRACTS[preset][3]
    open_study(page, platform)
    page.wait_for_url("**/p/*/")
    ParticipantClient(link=urlsplit(page.url).path).finish_task()
    page.reload()
    page.get_by_label("anything that you would like to tell us").fill("Nice")
    press(page, "Finish and get my code" if expected else "Send comment")
    expect(page.get_by_text("We have your comment")).to_be_visible()
    expect(page.locator("#code")).to_have_text(code)
    if expected:
        expect(page.locator("#countdown")).to_be_visible()
        page.clock.fast_forward(6000)
        expect(page.get_by_role("heading", name="Credited")).to_be_visible()
        assert platform.returns == [(expected.format(code=code), None)]
        page.go_back()
        expect(page.locator("#code")).to_have_text(code)
        expect(page.locator("#countdown")).to_be_hidden()
    person = population.participants.get()
    assert person.platform_id.endswith("4711") and person.status == "counted"
    assert person.comments.get().text == "Nice"


def test_each_platforms_participant_is_taken_back_and_can_still_copy_the_code(
    page, population, platform
):
    page.clock.install()
    for preset in PLATFORM_PRESETS:
        study = make_running_study(population.study.dataset, ("naming",))
        go_there_and_back(page, study.populations.get(), platform, preset)
        platform.returns.clear()


def test_a_person_can_stay_on_the_page_with_the_code(page, population, platform):
    connect(population, platform, "prolific", full="C3FULL")
    population.slots.all().delete()
    page.clock.install()
    page.goto(platform.study_link)
    press(page, "Stay on this page")
    page.clock.run_for(60_000)
    page.get_by_role("link", name="Return to Prolific").click()
    expect(page.get_by_role("heading", name="Credited")).to_be_visible()
    assert platform.returns == [("/submissions/complete?cc=C3FULL", None)]


def test_a_replacement_waits_and_goes_on_by_itself_but_an_open_page_keeps_its_slot(
    open_page, population, platform
):
    connect(population, platform, "prolific")
    population.slots.last().delete()
    holder, replacement = open_page(), open_page(**PHONE)
    for page in (holder, replacement):
        page.clock.install()
    open_study(holder, platform)
    press(holder, "Begin")
    platform.study_link = platform.study_link.replace("5f4711", "5f4712")
    open_study(replacement, platform)
    expect(replacement.get_by_text("go back to Prolific and return the study")).to_be_visible()
    assert_accessible(replacement)

    age(minutes=10)
    with holder.expect_response("**/presence"):
        holder.clock.fast_forward(60_000)
    with replacement.expect_response("**/presence") as heartbeat:
        replacement.clock.fast_forward(10_000)
    assert heartbeat.value.json() == {"waiting": True}
    holder.close()
    age(minutes=10)
    replacement.clock.fast_forward(10_000)
    expect(replacement.get_by_role("button", name="Begin")).to_be_visible()
    assert platform.returns == []


def delay_script(route):
    route.request.frame.page.wait_for_timeout(500)
    route.continue_()


def test_the_same_browser_resumes_with_all_and_another_with_only_what_is_left(
    open_page, population, platform
):
    connect(population, platform, "sona")
    first_browser, other = open_page(), open_page()
    open_study(first_browser, platform)
    press(first_browser, "Begin")
    typed = name_pictures(first_browser, "fox")
    wait_until_saved(first_browser)
    # On a slow connection, the script that says which browser this is comes after the button.
    first_browser.route("**/forms.js", delay_script)
    open_study(first_browser, platform, "Continue")
    expect(first_browser.locator("#count")).to_have_text("Picture 2 of 2")
    assert Participant.objects.get().token in first_browser.url

    open_study(other, platform, "Continue")
    press(other, "Begin")
    expect(other.locator("#count")).to_have_text("Picture 1 of 1")
    typed |= name_pictures(other, "ape")
    finish_steps(other)
    expect(other.get_by_text("One last step")).to_be_visible()
    assert read_stored(Participant.objects.get(), "naming", "label") == typed


def test_a_follow_ups_personal_link_knows_a_browser_from_the_earlier_study(open_page, population):
    later = make_running_study(population.study.dataset, ("naming",))
    later.source = LabelSet.objects.create(study=population.study, version=1)
    later.save()
    (first,), (second,) = (create_links(p, 1) for p in (population, later.populations.get()))
    page = open_page()
    page.goto(build_link(second))
    expect(page.get_by_role("heading", name="Welcome")).to_be_visible()
    page.goto(build_link(first))
    press(page, "Start")
    page.wait_for_selector("#work", state="attached")
    page.wait_for_load_state()

    page.goto(build_link(second), wait_until="commit")
    expect(page.get_by_role("heading", name="You have taken part before")).to_be_visible()
    # A lab's computer serves many people.
    page.get_by_role("link", name="That was another person").click()
    press(page, "Start")
    page.wait_for_selector("#work", state="attached")
    assert "They said that it was somebody else" in second.flags.get().evidence
