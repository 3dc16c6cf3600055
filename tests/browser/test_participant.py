"""A whole visit, and the pages around the tasks."""

from collections import defaultdict

import pytest
from django.core.servers.basehttp import ServerHandler
from playwright.sync_api import expect

from annotation.recruitment.models import Participant
from annotation.studies.models import Item, Study
from tests.support.browser import PHONE, assert_accessible
from tests.support.participant_browser import (
    begin_board,
    drag,
    find_group,
    find_picture,
    finish_board,
    finish_steps,
    invite,
    open_board,
    press,
    read_stored,
    wait_for_picture,
)
from tests.support.studies import make_running_study


@pytest.fixture
def read_sent(monkeypatch):
    """Returns all that the live server has sent so far, headers included, in lower case."""
    responses, write = defaultdict(bytes), ServerHandler._write

    def note_and_write(handler, data):
        responses[handler] += data
        write(handler, data)

    monkeypatch.setattr(ServerHandler, "_write", note_and_write)
    return lambda: repr(list(responses.values())).lower()


def find_category(item):
    return Item.objects.get(pk=item).image.category.name


def test_a_participant_does_all_three_tasks_and_sees_no_category_before_the_third(
    live_server, open_page, read_sent
):
    page = open_page(empty_cache=True, permissions=["clipboard-read", "clipboard-write"])
    participant, link = invite(live_server, make_running_study())
    urls = []
    page.on("request", lambda request: urls.append(request.url))
    page.goto(link)
    press(page, "Start")
    items = begin_board(page)
    groups = {}
    for item in items:
        number = groups.setdefault(find_category(item), new := len(groups) + 1)
        target = page.locator("#new") if number == new else find_group(page, number)
        drag(page, find_picture(page, item), target)
    finish_board(page)

    expect(page.get_by_text("Part 2 of 3")).to_be_visible()
    press(page, "Begin")
    typed = {}
    for name in ("fox", " Rötlicher Hund ", "<b>猿</b>", "a, b"):
        typed[wait_for_picture(page)] = name
        page.keyboard.type(name)
        page.keyboard.press("Enter")
    before_the_third = read_sent() + repr(urls).lower()
    finish_steps(page)

    press(page, "Begin")
    chosen = {}
    for key, label in (("1", "dhole"), ("2", "siamang"), ("0", None), ("2", "siamang")):
        chosen[wait_for_picture(page)] = label
        page.keyboard.press(key)
    finish_steps(page)

    expect(page.locator("#code")).to_have_text(participant.code)
    page.wait_for_load_state()
    press(page, "Copy code")
    expect(page.get_by_text("Copied.")).to_be_visible()
    assert page.evaluate("navigator.clipboard.readText()") == participant.code
    assert_accessible(page)

    participant.refresh_from_db()
    assert participant.state == Participant.State.COMPLETED
    assert participant.claim.counted
    assert read_stored(participant, "grouping", "group") == {
        item: groups[find_category(item)] for item in items
    }
    assert read_stored(participant, "naming", "label") == typed
    assert read_stored(participant, "classification", "label") == chosen
    assert all(answer.milliseconds > 0 for answer in participant.answers.all())

    for sign in ("part 1 of 3", "part 2 of 3", "content-type: image/jpeg", "export function"):
        assert sign in before_the_third
    for secret in ("dhole", "siamang", "wildlife", "first study", "classification", "categor"):
        assert secret not in before_the_third
    assert participant.code.lower() not in before_the_third
    assert "dhole" in read_sent()
    assert all(url.startswith(live_server.url) for url in urls)
    assert page.context.cookies() == []
    # No answer stays behind, only the mark by which a follow-up knows this browser.
    ((key, value),) = page.evaluate("Object.entries(localStorage)")
    assert "mark:" in key and value == "true"

    page.go_back()
    page.go_forward()
    expect(page.locator("#code")).to_have_text(participant.code)


def test_the_first_task_loads_at_most_60_kb_of_script_and_style(live_server, open_page):
    page = open_page(empty_cache=True)
    _, link = invite(live_server, make_running_study())
    open_board(page, link)
    sizes = page.evaluate(
        """performance.getEntriesByType("resource")
            .filter((entry) => /[.](js|css)$/.test(entry.name))
            .map((entry) => entry.decodedBodySize)"""
    )
    assert len(sizes) > 3 and all(sizes)
    assert sum(sizes) <= 60_000


def test_the_pages_before_a_start_are_accessible(live_server, open_page, expected_errors):
    page = open_page(**PHONE)
    study = make_running_study()
    _, link = invite(live_server, study)

    def check(address, heading):
        page.goto(address)
        expect(page.get_by_role("heading", name=heading)).to_be_visible()
        assert_accessible(page)

    check(link, "Welcome")
    study.populations.get().slots.all().delete()
    check(link, "This study is full")
    Study.objects.update(state=Study.State.PAUSED)
    check(link, "This study is not open")
    expected_errors.append("404")
    check(link[:-5], "We don’t know this link")
