"""Keeping Prolific and the study in step."""

from datetime import timedelta
from decimal import Decimal

import pytest
from django.db.models import F

from accounts.models import Event
from analysis.deletion import delete_study, list_deletion_blockers
from annotation.designs.lifecycle import change_state
from annotation.prolific.drafts import save_draft
from annotation.prolific.models import ProlificStudy, Submission
from annotation.prolific.notices import list_notices
from annotation.prolific.polls import POLL_JOB, schedule_polls
from annotation.prolific.quotes import fetch_quote, set_budget
from annotation.prolific.submissions import list_mismatches
from annotation.recruitment.platforms import list_issued_codes
from annotation.reviewing.decisions import set_eligibility
from jobs.models import Job
from tests.support.jobs import run_jobs
from tests.support.participant_client import ParticipantClient, entry_path
from tests.support.prolific import begin, poll, publish, take_part
from tests.support.researchers import erase_unpaid
from tests.support.studies import make_dataset
from tests.support.waves import deal_due_waves, finish, make_waves_population


def read(prolific):
    return prolific.study["status"], prolific.study["total_available_places"]


def change(population, state):
    """The scheduler notices by itself."""
    change_state(population.study, state)
    schedule_polls()
    run_jobs()


def test_places_are_added_for_exclusions_but_never_past_the_budget(population, user, prolific):
    publish(population, user, Decimal("6.99"))
    people = take_part(prolific, population, "a", "b")
    last = begin(prolific, population, "c").complete()
    poll(population)
    prolific.end("c")
    assert poll(population).shortfall == 0 and read(prolific) == ("AWAITING REVIEW", 3)

    set_eligibility([*people, last.participant], usable=False)
    prolific.faults["update"] = ["fail after"]
    assert "503" in poll(population).problem
    there = poll(population)
    assert read(prolific) == ("ACTIVE", 4) and (there.price, there.shortfall) == (Decimal("5.6"), 2)
    assert "needs 2 more places" in list_notices(population.study)[0][1]
    assert Event.objects.filter(text__startswith="4 places, not 3").exists()
    set_budget(population, user, Decimal(100))
    assert poll(population).shortfall == 0 and read(prolific) == ("ACTIVE", 6)

    set_eligibility([*people, last.participant], usable=True)
    poll(population)
    assert read(prolific) == ("PAUSED", 6)
    set_eligibility(people[:1], usable=False)
    poll(population)
    assert read(prolific) == ("ACTIVE", 6)


def test_someone_asked_to_return_is_replaced_only_if_they_do_not(population, user, prolific):
    publish(population, user, Decimal(100))
    prolific.begin("a")
    prolific.end("a", code=list_issued_codes(population)["no_consent"])
    assert poll(population).places == 3
    Submission.objects.update(changed_at=F("changed_at") - timedelta(minutes=31))
    assert poll(population).places == 4


@pytest.mark.slow
def test_a_study_in_waves_opens_places_wave_by_wave(user, prolific):
    dataset = make_dataset(user.memberships.get().team, "abcd", 4)
    population = make_waves_population(60, dataset)
    first = population.slots.filter(dealing__wave=1).count()
    save_draft(population, user, reward=Decimal(1))
    quote = fetch_quote(population)
    assert quote.places == first < quote.most_places == 40
    population.study.assumptions["fee"] = 0
    assert fetch_quote(population).suggested_budget == Decimal("58.80")
    population.study.refresh_from_db()
    publish(population, user, quote.suggested_budget)
    for number in range(first):
        merged = ("a", "b") if number % 2 else ("b", "c")
        finish(begin(prolific, population, f"p{number}").participant, merged=merged)
        prolific.end(f"p{number}")
    deal_due_waves()
    second = population.slots.filter(dealing__wave=2).count()
    poll(population)
    assert second > 1 and read(prolific) == ("ACTIVE", first + second)


def test_pausing_and_closing_follow_ours_even_after_an_outage(population, user, prolific):
    publish(population, user, Decimal(100))
    run_jobs()
    schedule_polls()
    assert not Job.objects.filter(state="queued").exists()
    prolific.faults["transition"] = ["fail", "drop after"]
    change(population, "paused")
    ((_, notice),) = list_notices(population.study)
    assert "We are having trouble" in notice and "not stopped recruiting" in notice
    assert "still recruiting on Prolific" in list_deletion_blockers(population.study)[0]
    poll(population)
    assert read(prolific) == ("PAUSED", 3)
    change(population, "running")
    assert read(prolific) == ("ACTIVE", 3) and not list_notices(population.study)
    change(population, "closed")
    assert read(prolific) == ("COMPLETED", 3) and not list_deletion_blockers(population.study)
    change(population, "running")
    assert read(prolific) == ("ACTIVE", 4)
    assert Job.objects.filter(kind="poll_prolific").count() == 1


def test_what_someone_stopped_on_prolific_stays_stopped(population, user, prolific):
    publish(population, user, Decimal(100))
    set_eligibility(take_part(prolific, population, "a"), usable=False)
    for status, places in (("PAUSED", 3), ("COMPLETED", 3), ("COMPLETED", 1)):
        prolific.study.update(status=status, total_available_places=places)
        poll(population)
        assert read(prolific) == (status, places)
        notice = list_notices(population.study)[0][1]
        assert ("stopped on Prolific's own site" if places == 3 else "its budget") in notice


def test_a_full_study_that_a_return_does_not_reopen_gets_a_place(population, user, prolific):
    publish(population, user, Decimal(100))
    people = take_part(prolific, population, "a", "b", "c")
    poll(population)
    prolific.submissions[0]["status"] = "RETURNED"
    set_eligibility(people[:1], usable=False)
    assert poll(population).status == "ACTIVE" and read(prolific) == ("ACTIVE", 4)


def test_a_returned_or_timed_out_submission_frees_its_slot_at_once(population, user, prolific):
    publish(population, user)
    returns, times_out, _ = (begin(prolific, population, person) for person in "abc")
    prolific.end("a", "RETURNED")
    prolific.end("b", "TIMED-OUT")
    first, second = (begin(prolific, population, person) for person in "de")
    assert first.participant.state == "no_place"
    poll(population)
    calls = prolific.calls.total()
    # A page that was left open does not take the slot back.
    returns.post("presence", {})
    for newcomer in (first, second):
        assert newcomer.post("presence", {}).json() == {"waiting": False}
    assert first.participant.claim.slot == returns.participant.claim.slot
    assert times_out.complete().participant.state == "completed"
    assert prolific.calls.total() == calls


def test_anyone_who_is_on_one_side_only_is_listed(population, user, prolific):
    publish(population, user)
    prolific.study["total_available_places"] = 20
    _, erased = take_part(prolific, population, "Fine", "erased")
    erase_unpaid(erased)
    ParticipantClient.arrive(population, "PROLIFIC_PID=made-up").complete()
    begin(prolific, population, "quits")
    prolific.end("quits")
    for person, status in (("ghost", "AWAITING REVIEW"), ("coming", "ACTIVE"), ("x", "RETURNED")):
        prolific.begin(person)
        prolific.end(person, status)
    there = poll(population)
    ParticipantClient.arrive(population, "PROLIFIC_PID=since-the-poll")
    assert [(row.kind, row.platform_id) for row in list_mismatches(there)] == [
        ("unknown_id", "made-up"),
        ("never_came", "ghost"),
        ("not_finished", "quits"),
        ("erased", ""),
        ("not_here_yet", "coming"),
        ("left", "x"),
    ]
    assert prolific.submissions[1]["id"] not in str(list(Submission.objects.values()))
    prolific.end("Fine", "TIMED-OUT")
    assert ("not_paid", "Fine") in [
        (m.kind, m.platform_id) for m in list_mismatches(poll(population))
    ]


def test_while_prolific_hangs_or_is_down_people_take_part(population, user, prolific, settings):
    publish(population, user)
    take_part(prolific, population, "a")
    poll(population)
    prolific.faults["submissions"], settings.PROLIFIC_TIMEOUT_SECONDS = ["hang"], 0.5
    assert "gave no reply in 0.5 seconds" in poll(population).problem
    prolific.server.closing.set()
    prolific.server.shutdown()
    prolific.server.server_close()
    there = poll(population)
    assert "Connection refused" in there.problem and there.submissions.count() == 1
    assert take_part(prolific, population, "b")[0].status == "counted"


def test_a_study_that_is_being_cleared_away_is_neither_polled_nor_open_to_links(
    population, user, prolific, client, monkeypatch
):
    monkeypatch.setattr("jobs.staging.MAX_ROWS_DELETED_AT_ONCE", 0)
    publish(population, user)
    visitor = ParticipantClient(population.study)
    picture = visitor.start().context["work"]["items"][0]["picture"]
    change(population, "closed")
    delete_study(population.study, user, population.study.name)

    assert ProlificStudy.with_hidden.update(polled_at=None) == 1
    schedule_polls()
    assert not Job.objects.filter(kind=POLL_JOB).exists()
    replies = [client.get(path) for path in (entry_path(population), visitor.link, picture)]
    replies.append(visitor.post("answers", {"answers": []}))
    assert [reply.status_code for reply in replies] == [404] * 4
