"""Several browsers with one platform id."""

from importlib import import_module

import pytest
from django.apps import apps
from django.test import Client
from django.utils.crypto import salted_hmac

from analysis.deletion import delete_study
from annotation.recruitment.models import Answer, Identity, Participant
from annotation.recruitment.questionnaire import Question, QuestionOption, set_questions
from annotation.recruitment.records import list_answer_records
from annotation.recruitment.texts import set_texts
from annotation.recruitment.withdrawal import erase_participant
from annotation.reviewing.flags import start_flagging
from annotation.studies.models import LabelSet, Study
from annotation.task_types import piles, stimuli
from tests.support.api import Script
from tests.support.jobs import run_jobs
from tests.support.participant_client import ParticipantClient, entry_path, make_answer
from tests.support.races import run_together
from tests.support.researchers import make_researcher, read_text
from tests.support.snapshots import built_once
from tests.support.studies import launch, make_dataset, make_draft, make_running_study
from tests.support.walks import make_walk_study

pytestmark = pytest.mark.django_db
SEES = Question(
    "sees", "choice", "See?", (QuestionOption("yes", "Yes"), QuestionOption("no", "No", True))
)


@pytest.fixture
def researcher():
    return make_researcher()[0]


@built_once
def make_population(team, tasks, questions):
    study = make_draft(make_dataset(team), tasks)
    set_texts(study.populations.get(), "May we?", {})
    set_questions(study.populations.get(), list(questions))
    return launch(study).populations.get()


@pytest.fixture
def open_study(researcher):
    def open_study(*tasks, questions=()):
        return make_population(researcher.memberships.get().team, tasks, questions)

    return open_study


def enter(population, browser, consent="yes"):
    return ParticipantClient.arrive(
        population, "id=anna", secret=str(browser) * 32, consent=consent
    )


def list_ids(visitor):
    return [item["id"] for item in visitor.list_items()]


def send(visitor, values, sequence=1):
    answers = [make_answer(item, value, sequence) for item, value in values.items()]
    return visitor.post("answers", {"answers": answers}).json()


def sort(visitor, items, groups, sequence=1):
    return send(visitor, {i: {"group": g} for i, g in zip(items, groups, strict=False)}, sequence)


def list_standing(population, field):
    return [record.value[field] for record in list_answer_records(population.study.tasks.first())]


@pytest.mark.parametrize("order", [1, -1], ids=["first answers", "second answers"])
def test_neither_browser_reads_or_changes_what_the_other_gives_afterwards(open_study, order):
    population = open_study("naming")
    giver, other = [enter(population, 1), enter(population, 2)][::order]
    item, *rest = list_ids(giver)
    send(giver, {item: {"label": "Rotfuchs"}})
    assert "Rotfuchs" not in other.look().text and list_ids(other) == rest
    receipt = send(other, {item: {"label": "forged"}, rest[0]: {"label": "own"}}, 2**50)
    assert [refusal["index"] for refusal in receipt["refused"]] == [0]
    assert list(receipt["sequences"]) == [str(rest[0])]
    assert not send(giver, {item: {"label": "changed"}}, 2)["refused"]
    assert sorted(list_standing(population, "label")) == ["changed", "own"]


def test_a_second_browser_keeps_its_link_and_its_answers_and_gets_the_code(open_study):
    population = open_study("naming")
    enter(population, 1)
    assert "May we?" in Client().get(f"{entry_path(population)}?id=anna").text
    second = enter(population, 2)
    send(second, {list_ids(second)[0]: {"label": "mine"}})
    again = enter(population, 2)
    assert again.link == second.link and "mine" in again.look().text
    assert again.complete().look().context["exit"].code
    assert again.participant.status == "counted"


def test_two_boards_are_never_mixed_and_the_first_to_be_complete_stands(open_study):
    population = open_study("grouping", "naming")
    first, second = enter(population, 1), enter(population, 2)
    items = sorted(list_ids(first))
    sort(first, items, (1, 1), sequence=9)
    sort(second, items[1:], (1, 2, 2))
    assert list_standing(population, "group") == [1, 1]
    for visitor, placed in ((first, 2), (second, 3)):
        assert len(visitor.look().context["work"]["answers"]) == placed
        assert visitor.post("finish", {"position": 0}).status_code == 409

    sort(second, items, (3,))
    assert len(sort(first, items[2:], (2, 2), sequence=10)["refused"]) == 2
    assert "answered in another browser" in first.look().text
    assert first.post("finish", {"position": 0}).json() == {"position": 1}
    assert list_standing(population, "group") == [3, 1, 2, 2]


@pytest.mark.django_db(transaction=True)
def test_of_browsers_that_answer_at_the_same_moment_only_one_is_taken(open_study):
    population = open_study("naming")
    visitors = [enter(population, browser) for browser in range(6)]
    for item in list_ids(visitors[0]):
        cases = [(visitor, {item: {"label": visitor.link}}) for visitor in visitors]
        receipts = run_together(lambda case: send(*case), cases)
        (accepted,) = [v for v, r in zip(visitors, receipts, strict=True) if not r["refused"]]
        assert Answer._base_manager.get(item=item).value == {"label": accepted.link}


def test_a_half_walk_is_private_and_a_pile_shows_no_other_browsers_walks(researcher, monkeypatch):
    study = make_walk_study(researcher.memberships.get().team, 0, observations=1, piles=True)
    study.tasks.update(settings={})
    first, second = (enter(study.populations.get(), browser) for browser in (1, 2))
    children = first.look().context["work"]["questions"][0]["pages"][0]
    walk = [(0, "yes"), *((child, "no") for child in children)]
    steps = [{"question": q, "answer": answer, "milliseconds": 700} for q, answer in walk]
    *finished, last = list_ids(first)
    send(first, {item: {"steps": steps} for item in finished} | {last: {"steps": steps[:1]}}, 9)
    assert second.look().context["work"]["answers"] == [] and list_ids(second) == [last]
    send(second, {last: {"steps": steps}})
    assert second.post("finish", {"position": 0}).json() == {"position": 1}

    sizes, draw = [], stimuli.render_contact_sheet
    monkeypatch.setattr(
        piles, "render_contact_sheet", lambda pile: sizes.append(len(pile)) or draw(pile)
    )
    for visitor in (first, second):
        assert visitor.client.get(visitor.list_items()[0]["picture"]).status_code == 200
    assert sizes == [3, 1]


def test_the_researcher_sees_a_second_browser_at_once_and_after_a_check(
    open_study, researcher, client
):
    population = open_study("grouping")
    study, script, first = population.study, Script(researcher), enter(population, 1)
    enter(population, 1)
    assert not first.participant.flags.exists()
    sort(first, list_ids(first), (1,))
    enter(population, 2).complete()
    client.force_login(researcher)
    for _ in range(2):
        (person,) = script.list(f"studies/{study.pk}/participants/?flagged=true")
        flag = {"kind": "browsers", "evidence": "Their id was entered in 2 browsers."}
        assert person["browser_count"] == 2 and person["flags"].count(flag) == 1
        start_flagging(study)
        run_jobs()
    page = client.get(f"/studies/{study.pk}/participants/{person['id']}/")
    assert flag["evidence"] in page.text and "Pictures answered" in page.text
    assert [(use.number, use.answered) for use in page.context["browsers"]] == [(1, 0), (2, 4)]
    answers = script.list(f"studies/{study.pk}/answers/")
    assert [(a["browser"], a["standing"]) for a in answers] == [(1, False), *[(2, True)] * 4]


@pytest.mark.parametrize("way", ["withdraw", "erase", "delete"])
def test_answers_that_were_set_aside_are_deleted_with_the_others(open_study, researcher, way):
    population = open_study("grouping")
    first, second = enter(population, 1), enter(population, 2)
    for visitor in (first, second):
        sort(visitor, list_ids(visitor), (1,))
    assert Answer._base_manager.count() == 2
    if way == "withdraw":
        first.submit("withdraw")
    elif way == "erase":
        erase_participant(first.participant)
    else:
        Study.objects.update(state="closed")
        delete_study(population.study, researcher, population.study.name)
    assert not Answer._base_manager.exists()


def test_a_signed_token_of_the_first_release_goes_on_as_a_further_browser(open_study):
    population = open_study("naming")
    owner = enter(population, 1)
    person = owner.participant
    signature = salted_hmac("lesser token", f"{person.token}:0", algorithm="sha256").hexdigest()
    assert ParticipantClient(link=f"/p/{person.pk}-1-{signature[:32]}/").look().status_code == 404
    other = ParticipantClient(link=f"/p/{person.pk}-0-{signature[:32]}/")
    send(owner, {list_ids(owner)[0]: {"label": "Rotfuchs"}})
    assert "Rotfuchs" not in other.look().text
    assert other.complete().participant.status == "counted"
    assert sorted(list_standing(population, "label")) == ["Rotfuchs", "fox", "fox", "fox"]
    assert other.participant.browser_count == 2


@pytest.mark.parametrize("browser", [1, 2])
def test_declining_with_an_unused_id_does_not_shut_its_owner_out(open_study, browser):
    population = open_study("naming")
    decliner = [enter(population, 1, "no") for _ in range(2)][-1].participant
    assert "I agree" in Client().get(f"{entry_path(population)}?id=anna").text
    owner = enter(population, browser).complete()
    assert owner.participant.status == "counted" and Participant.objects.count() == 2
    assert owner.participant.flags.get().evidence == (
        f"Their id was used before, by {decliner} (did not consent)."
    )
    assert enter(population, 3, "no").participant == owner.participant
    erase_participant(owner.participant)
    assert not Participant.objects.exists()
    assert "taken part before" in Client().get(f"{entry_path(population)}?id=anna").text


def test_a_decline_shuts_nobody_out_of_a_follow_up_or_once_it_is_erased(open_study):
    population = open_study("naming")
    later = make_running_study(population.study.dataset, ("naming",))
    later.source = LabelSet.objects.create(study=population.study, version=1)
    later.save()
    decliner = enter(population, 1, "no").participant
    follower = enter(later.populations.get(), 2)
    assert follower.participant.state == "started"
    follower.submit("withdraw")
    erase_participant(decliner)
    assert enter(population, 2).participant.state == "started"


def test_the_upgrade_releases_the_ids_that_had_only_declined(open_study):
    population = open_study("naming")
    enter(population, 1, "no")
    ParticipantClient.arrive(population, "id=ben", consent="yes")
    Identity.objects.update(released=False)
    migration = import_module("annotation.recruitment.migrations.0004_release_declined_ids")
    migration.release_declined_ids(apps, None)
    assert Identity.objects.get(released=True).participant.platform_id == "anna"


def test_an_early_withdrawal_holds_for_its_browser_and_frees_the_id_for_another(open_study):
    population = open_study("naming")
    stranger = enter(population, 1)
    stranger.submit("withdraw")
    assert "You have withdrawn" in enter(population, 1).look().text
    owner = enter(population, 2)
    owner.answer_all({"label": "Rotfuchs"})
    assert "Rotfuchs" not in stranger.look().text + enter(population, 1).look().text
    assert enter(population, 1).submit("withdraw").status_code == 403
    assert owner.complete().participant.status == "counted"


@pytest.mark.parametrize("withdraws", [False, True])
def test_only_the_researcher_lets_an_id_that_was_screened_out_try_again(
    open_study, researcher, client, withdraws
):
    population = open_study("naming", questions=[SEES])
    study, stranger = population.study, enter(population, 1)
    stranger.submit("questionnaire", q0="1")
    if withdraws:
        stranger.submit("withdraw")
    page = enter(population, 2).submit("questionnaire", q0="0")
    assert "tell the researcher" in page.text and 'id="countdown"' not in page.text
    assert Participant.objects.get().state == ("withdrawn" if withdraws else "screened_out")

    client.force_login(researcher)
    people, pk = f"/studies/{study.pk}/participants/", stranger.participant.pk
    assert "Release the id" in client.get(f"{people}{pk}/").text
    client.post(f"{people}decide", {"person": pk, "decision": "release"})
    owner = enter(population, 2)
    owner.submit("questionnaire", q0="0")
    assert owner.complete().participant.status == "counted"
    assert f"started again, as {owner.participant}" in read_text(client.get(f"{people}{pk}/"))


def test_someone_who_finished_and_withdrew_cannot_be_let_in_to_be_paid_again(
    open_study, researcher
):
    population = open_study("naming")
    finisher = enter(population, 1).complete()
    finisher.submit("withdraw")
    path, people = f"studies/{population.study.pk}/participants/decide/", [finisher.participant.pk]
    refusal = Script(researcher).refusal("POST", path, participants=people, release=True)
    assert "can't be released" in refusal
    assert enter(population, 2).participant == finisher.participant


@pytest.mark.parametrize("finished", [False, True])
def test_whoever_entered_first_cannot_withdraw_work_that_is_mostly_anothers(open_study, finished):
    population = open_study("grouping", "naming")
    stranger, owner = enter(population, 1), enter(population, 2)
    sort(stranger, list_ids(stranger), (1,))
    assert stranger.look("withdraw").status_code == 200
    sort(owner, list_ids(owner), (1, 1))
    if finished:
        owner.complete()
    stored = Answer.with_set_aside.count()
    assert stranger.submit("withdraw").status_code == 403
    for visitor in (stranger, owner):
        assert "only the researcher can delete them" in visitor.look("help").text
    assert Answer.with_set_aside.count() == stored
    assert owner.complete().participant.status == "counted"


def test_a_stranger_who_enters_later_does_not_keep_the_owner_from_withdrawing(open_study):
    population = open_study("naming")
    owner, stranger = enter(population, 1), enter(population, 2)
    *finished, last = list_ids(owner)
    send(owner, {item: {"label": "fox"} for item in finished})
    for sequence in range(1, 6):
        send(stranger, {last: {"label": f"try {sequence}"}}, sequence)
    assert "You have withdrawn" in owner.submit("withdraw").text
    assert not Answer.with_set_aside.exists()


@pytest.mark.parametrize("excused", [False, True])
def test_the_id_of_someone_approved_after_failed_checks_is_not_let_in_to_be_paid_again(
    open_study, researcher, excused
):
    population = open_study("naming", "classification")
    visitor, script = enter(population, 1), Script(researcher)
    visitor.finish_task()
    Participant.objects.update(state="failed_checks", usable=False, payable=False)
    study, people = f"studies/{population.study.pk}", [visitor.participant.pk]
    decision = {"usable": True} if excused else {"payable": True}
    script.post(f"{study}/participants/decide/", participants=people, **decision)
    if not excused:
        script.post(f"{study}/pay-lists/", population=population.pk, kind="approvals")
    visitor.submit("withdraw")
    path = f"{study}/participants/decide/"
    assert "can't be released" in script.refusal("POST", path, participants=people, release=True)
