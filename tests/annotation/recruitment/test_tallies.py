"""The tally gives what reading every answer would, whatever has happened since it was counted."""

import random

import pytest
from django.utils import timezone

from annotation.recruitment import bitmaps, tallies
from annotation.recruitment.claims import claim_slot
from annotation.recruitment.links import create_links
from annotation.recruitment.models import Answer, Claim, Participant, UntalliedRange
from annotation.recruitment.tallies import AnswerFilter, list_answer_ids, update_tally
from annotation.recruitment.withdrawal import erase_participant, withdraw_participant
from annotation.studies.models import Item
from tests.support.api import Script, record_queries
from tests.support.researchers import make_researcher
from tests.support.studies import launch, make_dataset, make_draft, make_running_study

pytestmark = pytest.mark.django_db


@pytest.fixture(autouse=True)
def small_blocks(monkeypatch):
    monkeypatch.setattr(bitmaps, "BLOCK_SIZE", 16)
    monkeypatch.setattr(tallies, "ANSWERS_PER_STEP", 20)
    monkeypatch.setattr(tallies, "CLAIMS_PER_STEP", 3)


def admit(study, each=2):
    people = [person for group in study.populations.all() for person in create_links(group, each)]
    for person in people:
        claim_slot(person)
    return people


def answer(person, item, sequence=1, **fields):
    return Answer.objects.create(
        participant=person, item=item, sequence=sequence, value={}, milliseconds=1, **fields
    )


def list_items(person):
    return list(Item.objects.filter(slot__claims__participant=person).order_by("pk"))


def describe_all(study):
    answers = Answer.objects.filter(item__task__study=study, item__is_check=False).order_by("pk")
    answers = list(answers.select_related("participant__claim", "item__task", "item__image"))
    latest = {answer.item_id: answer for answer in answers}
    return {
        answer.pk: {
            "participant": answer.participant_id,
            "population": answer.participant.population_id,
            "task": answer.item.task.kind,
            "image": answer.item.image.name,
            "standing": latest[answer.item_id] == answer,
            "counted": answer.participant.claim.counted,
        }
        for answer in answers
    }


def test_every_filter_and_page_follows_answers_decisions_withdrawals_and_erasures():
    rng, dataset = random.Random(0), make_dataset()
    study = launch(make_draft(dataset, slots=3, populations=("north", "south")))
    people, strangers = admit(study, 3), admit(make_running_study(dataset))
    items = {person: list_items(person) for person in people + strangers}
    Item.objects.filter(pk=items[people[0]][0].pk).update(is_check=True)
    sequences = iter(range(1, 1000))

    def add_answers():
        for person in rng.choices(rng.sample(people, 2) + strangers, k=25):
            answer(person, rng.choice(items[person]), next(sequences))

    def swap_who_counts():
        Claim.objects.update(counted=False)
        Claim.objects.filter(participant__in=rng.sample(people, 2)).update(counted=True)

    def withdraw():
        withdraw_participant(people.pop())

    def erase():
        erase_participant(people.pop(0))

    for change in [add_answers] * 3 + [
        swap_who_counts,
        withdraw,
        add_answers,
        swap_who_counts,
        erase,
    ]:
        change()
        rows = describe_all(study)
        for names in [(), *(rng.sample(list(rows[min(rows)]), n) for n in (1, 1, 1, 2, 2, 3))]:
            like, after = rows[rng.choice(list(rows))], rng.choice([0, rng.choice(list(rows))])
            wanted = {name: like[name] for name in names}
            due = [pk for pk, row in rows.items() if wanted.items() <= row.items() and pk > after]
            ids, start = list_answer_ids(study, AnswerFilter(**wanted, after=after)), len(due) // 2
            assert (len(ids), ids[:], ids[start : start + 5]) == (
                len(due),
                due,
                due[start : start + 5],
            )


def test_an_answer_that_is_committed_after_a_later_one_is_found_however_late_the_next_reader():
    study = make_running_study()
    slow, quick = admit(study)
    answer(quick, list_items(quick)[0], pk=1000)
    assert list_answer_ids(study, AnswerFilter())[:] == [1000]
    answer(slow, list_items(slow)[0], pk=900)
    UntalliedRange.objects.update(seen_at=timezone.now() - 2 * tallies.COMMIT_DELAY)
    assert list_answer_ids(study, AnswerFilter())[:] == [900, 1000]
    UntalliedRange.objects.update(seen_at=timezone.now() - 2 * tallies.COMMIT_DELAY)
    update_tally()
    assert [unread.first for unread in UntalliedRange.objects.all()] == [1001]


def test_answers_that_another_browser_sets_aside_no_longer_stand():
    study = make_running_study()
    person = admit(study, 1)[0]
    first, second = list_items(person)[:2]
    old = answer(person, first)
    assert list_answer_ids(study, AnswerFilter(standing=True))[:] == [old.pk]
    Participant.objects.update(browser_count=2)
    Answer.objects.update(set_aside=True)
    new = answer(person, second, browser=2)
    assert list_answer_ids(study, AnswerFilter(standing=True))[:] == [new.pk]


def test_people_whose_ids_share_a_facet_are_told_apart():
    study = make_running_study()
    (person,) = admit(study, 1)
    answer(person, list_items(person)[0])
    for other in (person.pk ^ 1, person.pk + 128):
        assert len(list_answer_ids(study, AnswerFilter(participant=other))) == 0


def test_once_the_sweep_has_tallied_the_api_reads_only_its_page_and_writes_nothing():
    user, team = make_researcher()
    study, script = make_running_study(make_dataset(team)), Script(user)
    people = admit(study)
    ids = [answer(p, item, n).pk for n in (1, 2, 3) for p in people for item in list_items(p)]
    path = f"studies/{study.pk}/answers/?page_size=5"
    update_tally(seconds=0)
    assert not study.answer_bitmaps.exists()
    update_tally()
    assert [row["id"] for row in script.list(path)] == ids[:5]
    with record_queries() as queries:
        page = script.get(f"{path}&page=9")
    assert (page["count"], [row["id"] for row in page["results"]]) == (72, ids[40:45])
    assert {(row["role"], row["counted"]) for row in page["results"]} == {("person", False)}
    assert "page=8" in page["previous"] and "page=10" in page["next"]
    # The look for new ones, the page, and its items' histories.
    assert sum('FROM "recruitment_answer"' in query for query in queries) == 3
    assert all(query.startswith("SELECT") for query in queries)
    assert script.get(f"{path}&after={ids[-3]}&standing=true")["count"] == 2
    assert script.get(f"{path}&standing=false&page=last")["results"][-1]["id"] == ids[47]
    for nothing in ("participant=0", "image=none.jpg", f"after={2**31 - 1}"):
        assert script.get(f"{path}&{nothing}")["count"] == 0
