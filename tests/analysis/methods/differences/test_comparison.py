from types import SimpleNamespace

import numpy as np
import pytest

from analysis.methods.differences.comparison import find_differences
from analysis.methods.differences.power import MAX_EXACT, compute_even_power, compute_pair_power
from analysis.report.sections.differences import describe_differences
from benchmarks import differences as benchmark
from tests.support.populations import BY_CATEGORY, IMAGES, JOINING, SPLITTING, vote


def compare(*arguments, **options):
    return find_differences(vote(*arguments, **options))


def list_found(differences):
    return [(d.kind, d.category_a, d.category_b, d.share_a, d.share_b) for d in differences.found]


def mix(some, count, people):
    return [some] * count + [BY_CATEGORY] * (people - count)


def test_a_pair_has_its_shares_of_people_and_newcombes_interval():
    # Example (a) of Newcombe (1998), Statistics in Medicine 17, 873-890.
    differences = compare({"de": mix(JOINING, 56, 70), "us": mix(JOINING, 48, 80)})
    row = differences.table.iloc[0]
    assert row[["kind", "category_a", "category_b", "people_a"]].tolist() == ["merge", "a", "b", 70]
    figures = row[["share_a", "share_b", "difference_low", "difference_high"]].tolist()
    assert figures == pytest.approx([0.8, 0.6, 0.0524, 0.3339], abs=1e-4)
    assert differences.table["kind"].value_counts().to_dict() == {"merge": 15, "split": 6}


def test_a_person_has_one_vote_however_many_pictures_they_saw():
    assert not compare({"de": [JOINING] * 3, "us": [BY_CATEGORY] * 3}).found


def test_with_no_finding_only_enough_people_rule_a_large_difference_out():
    for people, told in (1, "0 of 15 pairs"), (12, "15 of 15 pairs"):
        differences = compare(dict.fromkeys(["de", "us"], [BY_CATEGORY] * people))
        (text,) = describe_differences(SimpleNamespace(differences=differences))
        assert f"For {told} of categories" in text and ("Too few" in text) == (people == 1)


def test_a_split_is_found_with_the_pictures_of_its_two_parts():
    differences = compare({"de": mix(SPLITTING, 1, 20), "us": mix(SPLITTING, 18, 20)})
    assert list_found(differences) == [("split", "c", "", 0.05, 0.9)]
    assert sorted(map(sorted, differences.found[0].examples)) == [["c0", "c3"], ["c1", "c2"]]


def test_being_shown_other_parts_of_a_category_is_no_difference():
    alike = BY_CATEGORY | {"c0": "d", "c3": "d"}

    def show(*hidden):
        return [alike] * 5 + [{i: group for i, group in alike.items() if i not in hidden}] * 25

    assert not compare({"de": show("c0", "c3"), "us": show("c1", "c2")}).found


def test_more_careless_people_in_one_population_are_no_difference():
    rng = np.random.default_rng(0)
    careless = [{image: rng.integers(5) for image in BY_CATEGORY} for _ in range(20)]
    differences = compare({"de": [BY_CATEGORY] * 40 + careless, "us": [BY_CATEGORY] * 60})
    assert not differences.found and differences.left_out["de"] >= 18


def test_a_population_that_sorts_by_something_else_is_not_called_careless():
    by_number = {image: image[1] for image in BY_CATEGORY}
    differences = compare({"de": [by_number] * 12, "us": [BY_CATEGORY] * 12})
    assert differences.left_out == {"de": 0, "us": 0}
    assert {d.category_a for d in differences.found if d.kind == "split"} == set("abcdef")


def test_names_are_compared_only_within_a_language():
    groups = dict.fromkeys(["de", "us"], [BY_CATEGORY] * 12)
    names = groups | {"de": [BY_CATEGORY | {f"e{n}": "eel" for n in range(3)}] * 12}
    (found,) = compare(groups, names).found
    assert (found.kind, found.category_a, found.name, found.share_a) == ("name", "e", "e", 0)
    assert found.commonest == ("eel", "e")
    translated = groups | {"de": [{image: image[0] * 2 for image in BY_CATEGORY}] * 12}
    for differences in compare(groups, names, {"de": "de"}), compare(groups, translated):
        assert "name" not in set(differences.table["kind"])
        assert differences.other_languages == (("de", "us"),)


def test_names_that_only_follow_from_a_merge_are_no_difference_of_their_own():
    groups = {"de": [JOINING] * 12, "us": [BY_CATEGORY] * 12}
    renamed = {"a": "squash", "b": "squash", "e": "eel"}
    given = {image: renamed.get(name, name) for image, name in BY_CATEGORY.items()}
    differences = compare(groups, groups | {"de": [given] * 12})
    assert [(d.kind, d.category_a, d.follows) for d in differences.found] == [
        ("merge", "a", False),
        ("name", "e", False),
        ("name", "a", True),
        ("name", "b", True),
    ]
    (text,) = describe_differences(SimpleNamespace(differences=differences))
    assert text.startswith(
        "The populations differ in 2 ways: 100% of “de” put “a” and “b” together"
    )
    assert text.endswith("Their names for “a” and “b” differ accordingly.")


def test_where_nobody_sorted_one_name_for_two_categories_joins_them_in_any_language():
    differences = compare(None, {"de": [JOINING] * 12, "us": [BY_CATEGORY] * 12}, {"de": "de"})
    assert list_found(differences) == [("merge", "a", "b", 1, 0)]


def test_items_without_categories_stand_for_themselves():
    groups = {"de": [{"aunt": 1, "uncle": 1, "son": 2}] * 9, "us": [{"aunt": 1, "uncle": 2}] * 9}
    assert list_found(compare(groups, images=IMAGES[:0])) == [("merge", "aunt", "uncle", 1, 0)]


def test_every_pair_of_populations_is_in_one_correction():
    two = {"de": [JOINING] * 6, "us": [BY_CATEGORY] * 6}
    three = compare(two | {"fr": [BY_CATEGORY] * 6}).found
    assert [(d.population_a, d.population_b) for d in three] == [("de", "fr"), ("de", "us")]
    assert three[0].p_adjusted == pytest.approx(2 * compare(two).found[0].p_adjusted)


def test_populations_that_saw_different_categories_have_no_test():
    assert compare({"de": [{"a0": 1, "a1": 1}], "us": [{"b0": 1, "b1": 1}]}) is None


def test_the_approximate_power_goes_on_from_the_exact():
    exact, approximate = (
        compute_pair_power(MAX_EXACT + n, 10, 2, (0.3, 0.5), careless=0) for n in (0, 0.01)
    )
    assert 0.5 < exact < 0.8 and approximate == pytest.approx(exact, abs=0.02)


def test_careless_people_cost_voters_and_those_who_go_unnoticed_blur_the_shares():
    # Of 25, 20 are careful, and one of the other five tosses a coin.
    blurred = (20 * 0.8 + 0.5) / 21, (20 * 0.1 + 0.5) / 21
    expected = compute_pair_power(21, 10, 2, blurred, careless=0)
    assert compute_pair_power(25, 10, 2, careless=0.2) == pytest.approx(expected)


def test_the_default_design_has_the_power_that_it_claims_and_fixed_batches_less():
    overlapping, fixed, three = (
        compute_even_power(10, 5, 4, 23, populations=count, is_fixed=is_fixed)
        for count, is_fixed in ((2, False), (2, True), (3, False))
    )
    assert fixed < 0.65 < three < overlapping and overlapping > 0.85
    for seed in range(3):
        populations = benchmark.plant(10, benchmark.USUAL, (0.8, 0.1), seed)
        benchmark.deal_evenly(populations)
        differences = find_differences(populations.count_votes())
        assert benchmark.is_planted_found(differences, populations.crowd)


@pytest.mark.parametrize("seed", range(12))
def test_tiny_and_ragged_studies_give_sound_rows_or_none(seed):
    rng = np.random.default_rng(seed)

    def answer():
        def draw():
            shown = rng.permutation([*BY_CATEGORY, "unlisted"])[: rng.choice([1, 3, 25])]
            return {image: rng.choice(["x", "y", "unknown", ""]) for image in shown}

        return {name: [draw() for _ in range(rng.integers(4))] for name in ("de", "fr", "us")}

    votes = vote(answer() if seed % 3 else None, answer())
    if votes and len(votes.populations) > 1 and (differences := find_differences(votes)):
        table = differences.table
        assert table.notna().all(axis=None) and not differences.found
        assert table.eval("0 < p <= p_adjusted <= 1 and low_a <= share_a <= high_a").all()
