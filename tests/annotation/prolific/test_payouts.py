"""Approving and paying bonuses, exactly once."""

from datetime import timedelta
from decimal import Decimal
from unittest import mock

import pytest
from django.db.models import F

from accounts.models import Event
from analysis.erasure import erase_and_scrub
from annotation.prolific.client import Prolific
from annotation.prolific.drafts import find_prolific_study
from annotation.prolific.models import ProlificAccount, Transfer
from annotation.prolific.payouts import confirm_payout, preview_payout
from annotation.prolific.submissions import list_mismatches
from annotation.prolific.tokens import save_token
from annotation.prolific.transfers import count_seen_bonuses, send_transfers, settle_transfer
from annotation.reviewing import pay_lists
from annotation.reviewing.decisions import set_eligibility
from annotation.reviewing.payments import set_bonus
from common.errors import UserError
from tests.support.participant_client import ParticipantClient
from tests.support.prolific import TOKEN, poll, publish, take_part
from tests.support.researchers import erase_unpaid

ONCE = {"a": [50], "b": [50]}


class Killed(BaseException):
    """Nothing catches it, so the code gets no further than a killed process would."""


@pytest.fixture
def people(population, user, prolific):
    publish(population, user)
    people = take_part(prolific, population, "a", "b")
    set_bonus(people, Decimal("0.50"))
    poll(population)
    return people


def preview(population, kind="bonuses"):
    return preview_payout(find_prolific_study(population), kind)


def confirm(population, user, kind="bonuses"):
    return confirm_payout(population, user, kind, preview(population, kind).confirmation)[0]


def test_nobody_is_erased_until_all_that_they_are_owed_is_paid(population, user, people):
    for kind, owed in (("approvals", "the reward and a bonus,"), ("bonuses", "a bonus,")):
        confirm(population, user, kind)
        with pytest.raises(UserError, match=f"still owed {owed}"):
            erase_and_scrub(people[0])
        poll(population)
    erase_and_scrub(people[0])
    assert list(population.participants.all()) == people[1:]


def test_approving_pays_those_shown_and_rejects_nobody(population, user, prolific, people):
    ParticipantClient.arrive(population, "PROLIFIC_PID=made-up").complete()
    shown = preview(population, "approvals")
    assert (shown.total, shown.price, shown.left_out) == (2, Decimal("2.80"), 1)
    set_eligibility(people[1:], payable=False)
    with pytest.raises(UserError, match="have changed, so nothing was sent"):
        confirm_payout(population, user, "approvals", shown.confirmation)
    confirm(population, user, "approvals")
    poll(population)
    assert prolific.list_statuses() == {"a": "APPROVED", "b": "AWAITING REVIEW"}
    assert population.pay_lists.get().paid_at
    prolific.end("a")
    population.pay_lists.update(created_at=F("created_at") - timedelta(minutes=31))
    assert list_mismatches(poll(population))[1].kind == "not_approved"
    logged = Event.objects.filter(text__contains="approvals (list 1), 1 for 1.00 GBP")
    assert set(logged.values_list("action", "username")) == {
        ("confirmed", "researcher"),
        ("approved", "(the server)"),
    }

    set_eligibility(people[1:], payable=True)
    prolific.faults["approve"] = ["fail after"]
    confirm(population, user, "approvals")
    poll(population)
    assert prolific.calls["approve"] == 2
    assert [
        p.participant.platform_id for p in pay_lists.list_due(population, "approvals", "id")
    ] == ["made-up"]


def test_a_bonus_is_paid_once_through_a_repeat_and_only_its_rest_later(
    population, user, prolific, people, monkeypatch
):
    monkeypatch.setattr("annotation.prolific.payouts.MAX_BONUSES", 1)
    shown = preview(population)
    first, _ = confirm_payout(population, user, "bonuses", shown.confirmation)
    with pytest.raises(UserError, match="No bonuses are due"):
        confirm_payout(population, user, "bonuses", shown.confirmation)
    for by_hand in (
        lambda: pay_lists.export_pay_list(user, first.pay_list),
        lambda: pay_lists.mark_paid(user, first.pay_list, False),
        lambda: pay_lists.remove_from_pay_list(user, first.pay_list, [people[0].pk]),
    ):
        with pytest.raises(UserError, match="can't be downloaded or changed by hand"):
            by_hand()
    poll(population), poll(population)
    assert prolific.paid == ONCE and prolific.calls["pay"] == 2

    set_bonus(people, Decimal(1))
    with pytest.raises(UserError, match="have changed"):
        confirm_payout(population, user, "bonuses", shown.confirmation)
    prolific.paid["a"].append(30)
    confirm(population, user), poll(population)
    assert "has paid 1 of them" in Transfer.objects.get(state="failed").problem
    assert prolific.paid == {"a": [50, 30], "b": [50, 50]}
    lines = [(line.amount, line.unrecorded) for line in preview(population).lines]
    assert lines == [(Decimal("0.5"), Decimal("0.3"))]
    confirm(population, user), poll(population)
    assert prolific.paid["a"] == [50, 30, 50]


def test_two_workers_on_one_list_pay_it_once(population, user, prolific, people):
    there, set_up = confirm(population, user).study, Prolific.set_up_bonuses

    def let_another_overtake(*arguments):
        with mock.patch.object(Prolific, "set_up_bonuses", set_up):
            send_transfers(there)
        return set_up(*arguments)

    with mock.patch.object(Prolific, "set_up_bonuses", let_another_overtake):
        send_transfers(there)
    assert prolific.calls["set_up"] == 2 and prolific.paid == ONCE


def test_a_bonus_that_surely_did_not_go_is_due_again(population, user, prolific, people):
    for route, fault in (("set_up", "refuse"), ("set_up", "drop after"), ("pay", "refuse")):
        prolific.faults[route] = [fault]
        transfer = confirm(population, user)
        poll(population)
        transfer.refresh_from_db()
        assert transfer.state == "failed" and len(preview(population).lines) == 2
    assert "Your balance is too low" in transfer.problem
    transfer, gone = confirm(population, user), prolific.submissions.pop()
    send_transfers(transfer.study)
    assert f"{people[1]} is not in this study" in Transfer.objects.last().problem
    prolific.submissions.append(gone)
    confirm(population, user)
    set_eligibility(people[:1], payable=False)
    poll(population)
    set_eligibility(people[:1], payable=True)
    confirm(population, user)
    erase_unpaid(people[0])
    poll(population)
    assert not prolific.paid
    confirm(population, user)
    poll(population)
    assert prolific.paid == {"b": [50]}


@pytest.mark.parametrize("fault", ["hang after", "fail"])
def test_a_bonus_in_doubt_is_never_sent_again_unasked(
    population, user, prolific, people, settings, fault
):
    prolific.faults["pay"], settings.PROLIFIC_TIMEOUT_SECONDS = [fault], 1
    transfer, went = confirm(population, user), fault.endswith("after")
    poll(population), poll(population)
    transfer.refresh_from_db()
    assert transfer.state == "unknown" and prolific.calls["pay"] == 1
    assert not pay_lists.list_due(population, "bonuses", "id")
    assert count_seen_bonuses(transfer) == 2 * went

    settle_transfer(transfer, user, went)
    with pytest.raises(UserError, match="not in doubt"):
        settle_transfer(transfer, user, not went)
    if not went:
        confirm(population, user)
    poll(population)
    assert prolific.paid == ONCE and not preview(population).lines


@pytest.mark.parametrize(
    ("call", "state"), [("set_up_bonuses", "sent"), ("pay_bonuses", "unknown")]
)
def test_a_worker_killed_after_either_call_pays_once(
    population, user, prolific, people, call, state
):
    there, real = confirm(population, user).study, getattr(Prolific, call)

    def call_and_die(*arguments):
        real(*arguments)
        raise Killed

    with mock.patch.object(Prolific, call, call_and_die), pytest.raises(Killed):
        send_transfers(there)
    poll(population)
    Transfer.objects.update(changed_at=F("changed_at") - timedelta(minutes=1))
    poll(population)
    assert Transfer.objects.get().state == state and prolific.paid == ONCE


def test_bonuses_that_a_restored_backup_had_queued_are_in_doubt(population, user, prolific, people):
    confirm(population, user)
    ProlificAccount.objects.update(encrypted_token="withheld")
    assert "must save it again" in poll(population).problem
    assert Transfer.objects.get().state == "unknown"
    # The token may be saved again before any worker has run.
    Transfer.objects.update(state="queued")
    save_token(population.study.team, user, TOKEN)
    poll(population)
    assert Transfer.objects.get().state == "unknown" and not prolific.paid
