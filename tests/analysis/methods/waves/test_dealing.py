"""What is dealt, from no answers, from hand-made ones and from a simulated crowd."""

import zlib
from collections import Counter
from functools import cache

import numpy as np
import pandas as pd
import pytest

from analysis.methods.crowd import CrowdAssumptions, plant_crowd
from analysis.methods.errors import AnalysisError
from analysis.methods.waves.dealing import deal_evenly, deal_wave
from analysis.methods.waves.needs import assess_answers
from analysis.methods.waves.plan import WavePlan, plan_waves
from analysis.methods.waves.simulation import simulate_waves


def list_images(sizes):
    rows = [(f"c{c}-{n}", f"c{c}") for c, size in enumerate(sizes) for n in range(size)]
    return pd.DataFrame(rows, columns=["image", "category"])


def category(image):
    return image.partition("-")[0]


def count_views(batches):
    return Counter(image for batch in batches for image in batch.images)


def sort(batches, group=lambda person, image: category(image)):
    rows = [
        (f"p{person}", image, str(group(person, image)))
        for person, batch in enumerate(batches)
        for image in batch.images
    ]
    return pd.DataFrame(rows, columns=["participant", "image", "group"])


def plant(categories, **assumptions):
    images = list_images([8] * categories).groupby("category")["image"].agg(list).to_dict()
    return plant_crowd(images, CrowdAssumptions(**assumptions), seed=0)


IMAGES = list_images([8] * 10)


@cache
def assess_divided(people):
    """Return the assessment when 4 in 9 people join c0 and c1, and all agree on the rest."""

    def group(person, image):
        joins = category(image) == "c1" and person * 4 % 9 < 4
        return "c0" if joins else category(image)

    return assess_answers(IMAGES, sort(deal_evenly(IMAGES, people, batch_size=80), group))


def test_every_round_of_an_even_deal_shows_each_image_once_in_mixed_batches():
    images = list_images([16] * 20)
    batches = deal_evenly(images, 16)
    assert count_views(batches[:8]) == dict.fromkeys(images["image"], 1)
    assert count_views(batches) == dict.fromkeys(images["image"], 2)
    assert all(len(set(map(category, batch.images))) >= 8 for batch in batches)
    assert all(batch.random == set(batch.images) for batch in batches)


def test_an_even_deal_goes_on_from_the_batches_already_dealt():
    first = deal_evenly(IMAGES, 3)
    more = deal_evenly(IMAGES, 3, dealt=[batch.images for batch in first])
    assert count_views(first + more) == dict.fromkeys(IMAGES["image"], 3)


def test_a_small_first_wave_covers_every_category_with_fewer_images():
    views = count_views(deal_wave(assess_answers(list_images([16] * 20)), 6))
    assert Counter(map(category, views.elements())) == {f"c{c}": 12 for c in range(20)}
    assert max(Counter(map(category, views)).values()) <= 8


def test_large_categories_keep_to_one_sample_whatever_the_seed_or_the_order_of_rows():
    images = list_images([5000, 1, 2, 30, *[40] * 6])
    views = count_views(deal_evenly(images, 10, seed=1))
    sizes = Counter(map(category, views))
    assert [sizes[f"c{c}"] for c in range(5)] == [16, 1, 2, 30, 16]
    assert count_views(deal_evenly(images[::-1], 10, seed=2)).keys() == views.keys()


def test_images_that_were_seen_stay_in_the_sample():
    images = list_images([500] * 10)
    seen = pd.DataFrame({"participant": "p", "image": ["c0-7", "c0-8"], "group": "1"})
    sample = assess_answers(images, seen, per_category=2).sample
    assert {image for image in sample.images if category(image) == "c0"} == {"c0-7", "c0-8"}


def test_what_a_dropout_left_unanswered_is_dealt_again_unless_it_is_pending():
    batches = deal_evenly(IMAGES, 4)
    grouping = sort(batches)
    grouping.loc[grouping["participant"] == "p3", "group"] = ""
    assessment = assess_answers(IMAGES, grouping)
    assert set(deal_wave(assessment, 1)[0].images) == set(batches[3].images)
    assert deal_wave(assessment, 1, pending=[batches[3].images])[0].reason != "even"


def test_a_sure_merge_whose_name_is_in_doubt_is_open_for_its_name():
    def group(person, image):
        return category(image).replace("c1", "c0")

    grouping = sort(deal_evenly(IMAGES, 12, batch_size=80), group)
    has_rival = (grouping["group"] == "c0") & (grouping["participant"] < "p4")
    names = grouping.assign(meaning=grouping["group"].mask(has_rival, "pet"))
    assessment = assess_answers(IMAGES, grouping, names)
    (merge,) = assessment.inference.changes
    assert merge.confidence > 0.99
    assert assessment.doubts[assessment.states == "open"].to_dict() == {"c0": "name", "c1": "name"}


def test_both_sides_of_an_open_pair_are_shown_in_mixed_batches_with_a_random_share():
    assessment = assess_divided(9)
    assert set(assessment.states.index[assessment.states == "open"]) == {"c0", "c1"}
    assert set(assessment.doubts[["c0", "c1"]]) == {"merge"}
    batches = deal_wave(assessment, 50, batch_size=24)
    assert len(batches) == 5
    for batch in batches:
        shown = Counter(map(category, batch.images))
        assert min(shown["c0"], shown["c1"]) >= 2 and len(shown) >= 5
        assert {category(image) for image in set(batch.images) - batch.random} <= {"c0", "c1"}
        assert len(batch.random) >= 20
        assert batch.reason == "merge"
        assert "“c0”" in batch.explanation and "“c1”" in batch.explanation


def test_what_pending_batches_ask_is_not_asked_again():
    assessment = assess_divided(9)
    pending = [batch.images for batch in deal_wave(assessment, 50)]
    assert len(deal_wave(assessment, 50, pending=pending[:3])) == 2
    assert deal_wave(assessment, 50, pending=pending) == ()
    assert not assessment.is_finished


def test_no_more_is_spent_once_people_prove_to_be_divided():
    assessment = assess_divided(27)
    assert deal_wave(assessment, 50) == () and assessment.is_finished
    assert set(assessment.states.index[assessment.states == "divided"]) == {"c0", "c1"}


def test_a_seed_repeats_a_wave():
    first, again, other = (deal_wave(assess_divided(9), 2, seed=seed) for seed in (1, 1, 2))
    assert first == again != other


@pytest.mark.parametrize(
    "group",
    [
        lambda person, image: "heap",
        lambda person, image: image,
        lambda person, image: zlib.crc32(f"{person}{image}".encode()) % 5,
    ],
    ids=["one heap", "each alone", "at random"],
)
def test_useless_answers_settle_nothing(group):
    assessment = assess_answers(IMAGES, sort(deal_evenly(IMAGES, 30), group))
    assert set(assessment.states) == {"open"}
    assert [batch.reason for batch in deal_wave(assessment, 3)] == ["even"] * 3


def test_the_careless_do_not_pass_for_people_who_are_divided():
    rng = np.random.default_rng(0)

    def group(person, image):
        return category(image) if person < 3 else rng.integers(4)

    assessment = assess_answers(IMAGES, sort(deal_evenly(IMAGES, 26, batch_size=80), group))
    assert not assessment.is_finished
    assert set(assessment.states) == {"open"}


def test_embeddings_bring_look_alikes_together():
    images = list_images([4] * 120)
    family = np.repeat(np.arange(30), 16)
    embeddings = pd.DataFrame(np.eye(30)[family], images["image"])

    def count_meetings(batches):
        families = [Counter(int(c[1:]) // 4 for c in set(map(category, b.images))) for b in batches]
        return sum(n * (n - 1) // 2 for counts in families for n in counts.values())

    guided = deal_evenly(images, 24, embeddings=embeddings)
    assert count_meetings(guided) > 2 * count_meetings(deal_evenly(images, 24))
    assert count_views(guided) == dict.fromkeys(images["image"], 2)


@pytest.mark.parametrize("tasks", [("grouping",), ("naming",)])
def test_a_simulated_study_finds_the_planted_categories_and_stops(tasks):
    crowd = plant(10, split=0)
    *_, last = simulate_waves(crowd, 200, tasks=tasks, seed=0)
    assert last.is_finished and last.people < 60
    found = pd.crosstab(last.inference.assignment, crowd.planted)
    assert (found > 0).to_numpy().sum() == max(found.shape) == min(found.shape)


def test_the_plan_shows_fewer_images_where_people_are_few():
    assert plan_waves([500] * 100, 120) == WavePlan(16, 1600, 80, 20)
    assert plan_waves([500] * 100, 60) == WavePlan(8, 800, 40, 10)
    with pytest.raises(AnalysisError, match="from 8 to 200"):
        plan_waves([16], 10, batch_size=2)
