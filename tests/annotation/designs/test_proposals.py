"""From a budget to a plan."""

import random
from fractions import Fraction
from math import ceil

import pytest

from annotation.designs.crt import CRT_TASKS
from annotation.designs.proposals import propose
from annotation.designs.waves import WavesPlan
from annotation.recruitment.costs import CostAssumptions
from common.errors import UserError

PAY = CostAssumptions(seconds=5, currency="USD")
CATALOGUE = {f"product {number}": 50 for number in range(400)}


def test_1500_dollars_cover_400_categories_in_two_markets():
    proposal = propose(CATALOGUE, WavesPlan(1500), PAY, 2)
    # 3 minutes and 48 × 2 × 5 s pay 1.65, or 2.20 with the fee, and 750 pays that 340 times.
    assert (proposal.plan.people, proposal.cost.people, proposal.cost.cost) == (340, 680, 1496)
    assert (proposal.plan.tasks, proposal.plan.chosen) == (("grouping", "naming"), ())
    assert (len(proposal.sizes), proposal.shortfall) == (400, "")


def test_too_little_money_covers_a_part_and_names_the_least_that_covers_all():
    proposal = propose(CATALOGUE, WavesPlan(200), PAY, 2)
    covered, needed = len(proposal.plan.chosen), proposal.budget_needed
    assert 0 < covered == len(proposal.sizes) < 400
    assert f"covers {covered} of the 400" in proposal.shortfall
    assert f"{needed:,} USD" in proposal.shortfall
    assert not propose(CATALOGUE, WavesPlan(needed), PAY, 2).shortfall
    assert propose(CATALOGUE, WavesPlan(needed - 1), PAY, 2).shortfall


def test_a_limit_on_people_is_not_blamed_on_the_money():
    shortfall = propose(CATALOGUE, WavesPlan(1500, people=20), PAY, 1).shortfall
    assert "Raise the number of people" in shortfall


def test_a_budget_must_pay_one_person_in_each_population():
    assert propose(CATALOGUE, WavesPlan(4.4), PAY, 2).plan.people == 1
    with pytest.raises(UserError, match=r"One person in each population costs 4\.40"):
        propose(CATALOGUE, WavesPlan(4.39), PAY, 2)


def test_a_small_dataset_is_not_made_to_use_up_a_large_budget():
    proposal = propose({"fox": 20, "wolf": 20}, WavesPlan(100_000), PAY, 1)
    assert proposal.images == 40
    assert proposal.cost.cost < 200


def test_no_plan_spends_past_its_budget():
    rng, refused = random.Random(0), 0
    for _ in range(600):
        cents, populations = round(10 ** rng.uniform(2, 7)), rng.randint(1, 5)
        fee = Fraction(rng.randrange(600), 10)
        pay = CostAssumptions(
            seconds=rng.randrange(1, 200) / 10, hourly_pay=rng.randrange(4000) / 100, fee=float(fee)
        )
        sizes = {str(n): rng.choice([1, 2, 7, 300]) for n in range(rng.randint(2, 40))}
        plan = WavesPlan(
            cents / 100,
            people=rng.choice([None, rng.randint(1, 500)]),
            tasks=rng.choice([(), ("grouping",), CRT_TASKS]),
            pictures=rng.choice([None, rng.randint(8, 60)]),
            images_per_category=rng.choice([None, rng.randint(2, 40)]),
        )
        try:
            proposal = propose(sizes, plan, pay, populations)
        except UserError:
            refused += 1
            continue
        filled = proposal.plan
        minutes = 3 + ceil(filled.pictures * len(filled.tasks) * Fraction(str(pay.seconds)) / 60)
        reward = ceil(Fraction(minutes, 60) * Fraction(str(pay.hourly_pay)) * 100)
        total = filled.people * populations * ceil(reward * (1 + fee / 100))
        assert round(proposal.cost.cost * 100) == total <= cents
        assert proposal.cost.surplus == 0
        assert 2 <= filled.pictures <= proposal.images
    assert 20 < refused < 200
