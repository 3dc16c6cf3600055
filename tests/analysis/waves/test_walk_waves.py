"""A walk of 20 objects in waves, in which a person has 11 of them and costs 1.50."""

from collections import Counter
from dataclasses import replace
from decimal import Decimal

import pytest

from analysis.checklist import build_checklist
from analysis.folder.export_rows import export_tables
from analysis.folder.upload import start_study_import
from analysis.waves.budget import raise_budget
from analysis.waves.standing import measure_standing
from annotation.designs.drafts import copy_study, refresh_draft, save_design
from annotation.designs.preregistration import read_preregistration
from annotation.designs.walk import Walk, WalkPlan
from annotation.hierarchy.instruments import create_instrument_hierarchy
from annotation.hierarchy.walk import steps_to_concept
from annotation.recruitment.answers import (
    SubmittedAnswer,
    find_current_task,
    finish_task,
    list_items,
    save_answers,
)
from annotation.recruitment.entry import find_closed_reason
from annotation.regions.sets import AnnotatedImage, NewRegion, create_region_set
from annotation.studies.models import Item, Study
from common.errors import UserError
from tests.support.api import Script
from tests.support.jobs import run_jobs
from tests.support.researchers import make_researcher, read_text, write_study_zip
from tests.support.snapshots import built_once
from tests.support.studies import launch, make_dataset, make_team
from tests.support.walks import LARGE, SMALL, find_concept
from tests.support.waves import ASSUMPTIONS, arrive, deal_due_waves

pytestmark = pytest.mark.django_db
DISPUTED = "guitar/0.jpg", 2


@built_once
def make_draft(team):
    dataset = make_dataset(team, ("guitar", "koto"), images=5)
    boxes = [AnnotatedImage(i, [NewRegion(LARGE), NewRegion(SMALL)]) for i in dataset.images.all()]
    draft = Walk.new_study(dataset)
    draft.assumptions = ASSUMPTIONS
    plan = WalkPlan(
        create_instrument_hierarchy(team),
        create_region_set(dataset, "Boxes", boxes),
        dealing="waves",
        objects_per_person=11,
        observations=5,
        confidence=0.9,
        experts=1,
    )
    study = save_design(draft, None, plan)
    study.tasks.update(settings={})
    study.populations.update(consent="")
    run_jobs()
    study.refresh_from_db()
    return study


def walk(person, disputed=None):
    """They take the large box for the image's category and the small one for a dulcimer."""
    study, answers = person.population.study, []
    tree = study.require_tree()
    places = {concept.id: place for place, concept in enumerate(tree)}
    items = list_items(person, find_current_task(person))
    for item in items:
        label = item.image.category.name if item.region.number == 1 else "dulcimer"
        if disputed and (item.image.name, item.region.number) == DISPUTED:
            label = disputed.pop(0)
        steps = [
            {"question": places[concept], "answer": answer, "milliseconds": 900}
            for concept, answer in steps_to_concept(tree, find_concept(study, label))
        ]
        # An answer is sent at each step, and only the last stands.
        answers += [SubmittedAnswer(item.pk, 1, {"steps": steps[:1]}, 900)]
        answers += [SubmittedAnswer(item.pk, 2, {"steps": steps}, 900)]
    save_answers(person, answers)
    finish_task(person, 0)


def read_table(study, name):
    header, rows = next(table[1:] for table in export_tables(study) if table[0] == name)
    return [dict(zip(header, row, strict=True)) for row in rows]


def revise(study, **changes):
    study = save_design(study, None, replace(Walk(study).read_plan(), **changes))
    run_jobs()
    study.refresh_from_db()
    return study


def test_a_draft_has_only_its_first_wave_and_a_budget_that_follows_the_pay():
    study = make_draft(make_team())
    crowd = Item.objects.filter(slot__population__is_expert=False, is_check=False)
    assert Counter(Counter(crowd.values_list("region")).values()) == {2: 18, 4: 2}
    assert Item.objects.filter(slot__population__is_expert=True).count() == 20
    # 3.2 answers an object take 6 people.
    assert (study.design["first_wave"], study.design["participants"], study.budget) == (4, 6, 9)
    study.assumptions["hourly_pay"] = 12
    refresh_draft(study)
    assert Study.objects.get(pk=study.pk).budget == 18


def test_the_next_wave_waits_for_the_answers_and_none_follows_full_agreement():
    study = launch(make_draft(make_team()))
    population = study.crowd.get()
    *early, late = arrive(population, 4)
    for person in early:
        walk(person)
    deal_due_waves()
    (row,) = measure_standing(study).populations
    assert (row.answers, row.stopped, population.slots.count()) == (33, None, 4)
    walk(late)
    deal_due_waves()
    (row,) = measure_standing(study).populations
    assert (row.objects["settled"], row.stopped, population.slots.count()) == (20, "settled", 4)


def test_a_budget_must_pay_the_first_wave_and_suits_neither_even_dealing_nor_a_control():
    study = revise(make_draft(make_team()), budget=5.99)
    problem = "first wave alone, in which every object is seen, costs 6.00"
    assert any(problem in "".join(check.problems) for check in build_checklist(study))
    with pytest.raises(UserError, match=problem):
        launch(study)
    with pytest.raises(UserError, match="Only waves keep to a budget"):
        revise(study, dealing="even")
    with pytest.raises(UserError, match="Leave out the control arm"):
        revise(study, control=True)
    study = revise(study, dealing="even", budget=None)
    assert study.budget is None and study.crowd.get().slots.count() == 10


@pytest.mark.slow
def test_asks_again_about_a_dispute_as_far_as_the_budget_goes(client, tmp_path):
    user, team = make_researcher()
    study = launch(revise(make_draft(team), budget=6))
    assert "until its label, by votes weighted" in read_preregistration(study).text
    population, votes = study.crowd.get(), ["koto", "guitar", "koto", "guitar", "koto"]
    for person in arrive(population, 4):
        walk(person, votes)
    deal_due_waves()
    (row,) = measure_standing(study).populations
    assert (row.stopped, row.answers, row.spending.spent) == ("budget", 44, Decimal(6))
    assert row.objects == {"settled": 19, "open": 1, "divided": 0, "unseen": 0}
    assert population.slots.count() == 4 and find_closed_reason(row.population) == "full"

    raise_budget(study, 30)
    # Until the wave is there, a newcomer waits and is not turned away.
    assert find_closed_reason(study.crowd.get()) is None and not arrive(study.crowd.get())
    study.crowd.get().participants.filter(claim=None).delete()
    deal_due_waves()
    (person,) = arrive(study.crowd.get())
    walk(person, votes)
    dealt = [r for r in read_table(study, "dealings") if r["participant"] == person.pseudonym]
    assert DISPUTED in {(r["image"], r["object"]) for r in dealt}
    assert {(r["wave"], r["reason"]) for r in dealt} == {(2, "doubt")}
    assert Counter(r["random"] for r in dealt) == {"no": 9, "yes": 2}
    trials = [r for r in read_table(study, "trials") if r["participant"] == person.pseudonym]
    assert {(r["image"], r["object"], r["random"]) for r in trials} == {
        (r["image"], r["object"], r["random"]) for r in dealt
    }

    deal_due_waves()
    assert measure_standing(study).populations[0].places_left == 1

    # The expert's label ends the dispute, and costs the budget nothing.
    walk(*arrive(study.populations.get(is_expert=True)))
    deal_due_waves()
    standing = Script(user).get(f"studies/{study.pk}/waves/")
    (own,) = standing["populations"]
    assert (own["stopped"], own["places_left"], standing["spent"]) == ("settled", 0, 7.5)
    assert (own["objects"]["settled"], own["categories"]) == (20, None)
    client.force_login(user)
    assert "20 settled" in read_text(client.get(f"/studies/{study.pk}/"))

    with (tmp_path / "study.zip").open("wb") as packed:
        write_study_zip(study, packed)
    start_study_import(team, None, tmp_path / "study.zip")
    run_jobs()
    exported, again = (read_table(s, "dealings") for s in (study, Study.objects.get(imported=True)))
    assert len(again) == 55
    assert [r | {"participant": ""} for r in again] == [r | {"participant": ""} for r in exported]

    copy = copy_study(study)
    run_jobs()
    assert copy.crowd.get().slots.count() == 4 and copy.budget == 30
