"""The token, the unpublished study, and publishing it."""

from decimal import Decimal

import pytest
from django.core.exceptions import PermissionDenied

from accounts.models import Event, Role
from annotation.designs.drafts import copy_study
from annotation.designs.lifecycle import change_state
from annotation.prolific.client import Prolific, ProlificError
from annotation.prolific.drafts import discard_draft, find_prolific_study, save_draft
from annotation.prolific.models import ProlificAccount
from annotation.prolific.quotes import fetch_quote, publish_study
from annotation.prolific.tokens import find_account, save_token
from annotation.recruitment.links import build_entry_url
from annotation.recruitment.platforms import (
    PLATFORM_PRESETS,
    Outcome,
    list_issued_codes,
    resolve_exit,
    set_platform,
)
from annotation.reviewing.models import Reward
from common.errors import UserError
from crtstudy.backups.database import dump_rows
from tests.support.prolific import TOKEN, poll, publish
from tests.support.studies import launch
from tests.support.teams import add_member


def test_no_test_can_reach_prolific_without_the_stand_in():
    with pytest.raises(ProlificError, match="CRTSTUDY_PROLIFIC_URL"):
        Prolific(TOKEN).fetch_holder()


def test_a_token_is_checked_encrypted_and_in_no_log_backup_or_message(user, prolific, tmp_path):
    team = user.memberships.get().team
    with pytest.raises(UserError, match=r"not saved.*401.*Token \[the token\] is not valid"):
        save_token(team, user, "mistyped")
    with pytest.raises(PermissionDenied):
        save_token(team, add_member(team, Role.EDITOR).user, TOKEN)
    assert find_account(team.pk).holder == "lab@example.org"
    prolific.faults["user"] = ["fail"]
    assert "We are having trouble" in save_token(team, user, f" Token {TOKEN}\n")

    stored = find_account(team.pk)
    assert stored.token_state == "stored" and TOKEN not in stored.encrypted_token
    with (tmp_path / "rows").open("wb") as file:
        assert dump_rows(ProlificAccount, file) == 1 and dump_rows(Event, file)
    backup = (tmp_path / "rows").read_text()
    assert TOKEN not in backup and stored.encrypted_token not in backup


def test_one_action_gives_prolific_the_link_the_terms_and_each_way_out(population, user, prolific):
    population.study.assumptions = {"seconds": 60, "other_minutes": 4, "hourly_pay": 9}
    population.language, population.consent = "de", "Sie & <wir>.\n\nFreiwillig."
    save_draft(population, user, countries=["uk", "Ireland"])

    sent = prolific.study
    assert sent["status"] == "UNPUBLISHED" and sent["total_available_places"] == 3
    assert sent["external_study_url"] == build_entry_url(population)
    assert "?PROLIFIC_PID={{%PROLIFIC_PID%}}" in sent["external_study_url"]
    assert sent["reward"] == 15 * sent["estimated_completion_time"] >= 60
    assert sent["description"] == "<p>Sie &amp; &lt;wir&gt;.</p><p>Freiwillig.</p>"
    assert sent["device_compatibility"] == ["desktop", "tablet"]
    assert [row["selected_values"] for row in sent["filters"]] == [["8"], ["3", "4"]]
    actions = {row["code"]: row["actions"][0]["action"] for row in sent["completion_codes"]}
    population.refresh_from_db()
    assert {outcome: actions[resolve_exit(population, outcome).code] for outcome in Outcome} == {
        **dict.fromkeys(("completed", "failed_checks"), "MANUALLY_REVIEW"),
        **dict.fromkeys(("no_consent", "screened_out", "full", "withdrawn"), "REQUEST_RETURN"),
    }
    assert Reward.objects.get().amount * 100 == sent["reward"]
    with pytest.raises(UserError, match="made with this link and these codes"):
        set_platform(population, PLATFORM_PRESETS["prolific"])

    save_draft(population, user, title="Pictures")
    assert prolific.study["name"] == "Pictures" and len(prolific.study["filters"]) == 2
    discard_draft(population, user)
    assert not prolific.studies and not find_prolific_study(population)


def test_a_link_that_prolifics_people_could_not_open_is_refused(population, user, settings):
    hosts = ("127.0.0.1:8000", "localhost", "[::1]", "0.0.0.0", "192.168.1.9", "lab-pc", "a.local")
    for host in hosts:
        settings.PUBLIC_URL = f"http://{host}"
        with pytest.raises(UserError, match="opens only on this computer"):
            save_draft(population, user)


def test_a_refusal_is_in_prolifics_words_and_changes_nothing(population, user, prolific):
    with pytest.raises(UserError, match=r"reward: The reward is below the minimum of £6\.00"):
        save_draft(population, user, reward=Decimal("0.05"))
    with pytest.raises(UserError, match=r"no country called “Irland”\. It has “Ireland”"):
        save_draft(population, user, countries=["Irland"])
    population.refresh_from_db()
    assert not (prolific.studies or population.platform or Reward.objects.exists())


def test_a_study_that_was_made_unheard_is_found_again(population, user, prolific):
    prolific.faults["create"] = ["drop after"]
    prolific.studies |= {name: {"id": name} for name in "abcd"}
    with pytest.raises(ProlificError):
        save_draft(population, user)
    made = save_draft(population, user, title="Again").remote_id
    assert prolific.studies.pop(made)["name"] == "Again" and len(prolific.studies) == 4
    with pytest.raises(UserError, match="If its draft was deleted there"):
        save_draft(population, user)
    discard_draft(population, user)
    assert save_draft(population, user).remote_id in prolific.studies


def test_without_prolifics_filters_the_price_warns_that_anyone_may_come(population, user, prolific):
    prolific.faults["filters"] = ["missing"]
    save_draft(population, user)
    assert prolific.study["filters"] == []
    assert "No language is asked for" in fetch_quote(population).warnings[-1]
    ProlificAccount.objects.update(currency="")
    assert "may not be GBP" in fetch_quote(population).warnings[0]


def test_a_draft_follows_a_longer_design_at_the_same_hourly_pay(population, user, prolific):
    population.study.assumptions = {"seconds": 60, "other_minutes": 4}
    minutes = save_draft(population, user).listing["minutes"]
    save_draft(population, user, reward=Decimal(minutes) / 5)
    population.study.assumptions["other_minutes"] += 10
    population.study.save()
    with pytest.raises(UserError, match=f"now takes about {minutes + 10} minutes"):
        publish_study(population, user, Decimal(1))
    save_draft(population, user)
    assert prolific.study["estimated_completion_time"] == minutes + 10
    assert fetch_quote(population).hourly == 12
    save_draft(population, user, minutes=3)
    assert fetch_quote(population).minutes == 3


def test_publishing_needs_a_running_study_and_the_price_of_now(population, user, prolific):
    save_draft(population, user, reward=Decimal(1))
    quote = fetch_quote(population)
    assert (quote.places, quote.price) == (3, Decimal("4.20"))
    assert (quote.most_places, quote.suggested_budget) == (4, Decimal("5.60"))
    change_state(population.study, "paused")
    with pytest.raises(UserError, match="Resume the study here first"):
        publish_study(population, user, quote.price)
    launch(population.study)
    with pytest.raises(UserError, match=r"budget from 4\.20 GBP"):
        publish_study(population, user, quote.price, Decimal(4))
    prolific.study["reward"] = 200
    with pytest.raises(UserError, match=r"price is 8\.40 GBP, and not 4\.20"):
        publish_study(population, user, quote.price)
    prolific.faults["transition"] = ["refuse", "fail after"]
    with pytest.raises(UserError, match="Your balance is too low"):
        publish_study(population, user, Decimal("8.40"))
    assert prolific.study["status"] == "UNPUBLISHED" and poll(population).budget is None

    with pytest.raises(UserError, match="may have been published"):
        publish_study(population, user, Decimal("8.40"), Decimal(12))
    there = poll(population)
    assert (there.status, there.budget) == ("ACTIVE", 12)
    with pytest.raises(UserError, match="published on Prolific already"):
        publish_study(population, user, Decimal("8.40"))


def test_a_copy_has_no_study_there_and_a_second_population_blocks_the_firsts_people(
    population, user, prolific
):
    first = publish(population, user)
    copied = copy_study(population.study).populations.get()
    assert not find_prolific_study(copied)
    assert not set(list_issued_codes(copied).values()) & set(list_issued_codes(population).values())
    other = population.study.populations.create(name="others")
    other.slots.create(number=0)
    blocked = prolific.studies[save_draft(other, user).remote_id]["filters"][-1]
    assert blocked["selected_values"] == [first.remote_id]
