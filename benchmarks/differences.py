"""Comparing two simulated populations: how often a difference is found, true or false."""

import argparse
from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from analysis.methods.batches import deal_batches
from analysis.methods.crowd import Crowd, CrowdAssumptions, SimulatedAnswers, plant_crowd
from analysis.methods.differences import TARGET_SHARES
from analysis.methods.differences.comparison import Differences, find_differences
from analysis.methods.differences.power import compute_even_power, compute_waves_power
from analysis.methods.differences.votes import Votes, count_votes
from analysis.methods.waves.comparison import add_comparison
from analysis.methods.waves.dealing import deal_wave
from analysis.methods.waves.needs import assess_answers
from analysis.methods.waves.plan import BATCH_SIZE, plan_waves
from benchmarks.simulation import list_images, pick_words

USUAL = CrowdAssumptions()
CROWDS = {
    "plain": replace(USUAL, merged=0, split=0, lumps=0, fine=0, crowding=0),
    "usual": USUAL,
    "hard": replace(USUAL, main_name=(0.35, 0.55), careless=0.25, slips=0.1, mislabelled=0.03),
}
EQUAL = 0.45, 0.45
IMAGES, EVEN_PEOPLE = 16, 92


@dataclass
class Populations:
    """Two populations of one `crowd`, of which the `shares` join its first two categories."""

    crowd: Crowd
    shares: tuple[float, float]
    seed: int

    def __post_init__(self) -> None:
        self.answers: dict[str, list[SimulatedAnswers]] = {"a": [], "b": []}

    def answer(self, population: str, batches: list[tuple[str, ...]]) -> None:
        """Have new people of a population answer the batches."""
        number, first = "ab".index(population), len(self.list_members()[population])
        seed = 2 * self.seed + number
        answers = self.crowd.answer(batches, seed=seed, prefix=population, first=first)
        rng, rows = np.random.default_rng([seed, first, 2]), answers.grouping
        person = pd.factorize(rows["participant"])[0]
        category = self.crowd.category[self.crowd.images.get_indexer(rows["image"])]
        joins = (rng.random(len(batches)) < self.shares[number])[person]
        slips = rng.random(len(rows)) < self.crowd.assumptions.slips
        planted = (category < 2) & ~slips & ~rows["participant"].isin(answers.careless)
        group = rows["group"].mask(planted, np.where(joins | (category == 0), "first", "second"))
        self.answers[population].append(replace(answers, grouping=rows.assign(group=group)))

    def read(self, populations: str = "ab") -> tuple[pd.DataFrame, pd.DataFrame]:
        """Return these populations' sortings and names."""
        waves = [wave for population in populations for wave in self.answers[population]]
        return pd.concat(w.grouping for w in waves), pd.concat(w.names for w in waves)

    def list_members(self) -> dict[str, pd.Index]:
        """Return who has answered in each population."""
        return {
            population: pd.Index([p for w in waves for p in w.grouping["participant"].unique()])
            for population, waves in self.answers.items()
        }

    def count_votes(self) -> Votes:
        """Return the votes so far."""
        votes = count_votes(self.crowd.image_table, *self.read(), self.list_members())
        assert votes is not None
        return votes


def plant(
    categories: int, assumptions: CrowdAssumptions, shares: tuple[float, float], seed: int
) -> Populations:
    """Return populations for whom the first two categories are concepts with names of their own."""
    images = list_images([IMAGES] * categories)
    concept = plant_crowd(images, assumptions, seed=seed).concept
    concept[: 2 * IMAGES] = concept.max() + 1 + np.arange(2 * IMAGES) // IMAGES
    concept = np.unique(concept, return_inverse=True)[1]
    words = pick_words(categories + np.arange(6 * categories)).tolist()
    crowd = plant_crowd(images, assumptions, seed=seed, vocabulary=words, concept=concept)
    return Populations(crowd, shares, seed)


def deal_evenly(populations: Populations) -> None:
    """Give both populations the batches of a CRT study with the default design."""
    images = populations.crowd.image_table.groupby("category")["image"].agg(list).to_dict()
    shape = {"batch_categories": 5, "batch_images": 8, "observations": EVEN_PEOPLE // 4}
    deal = deal_batches(images, **shape, dealing="overlapping", seed=populations.seed)
    for population in "ab":
        populations.answer(population, list(deal.batches))


def deal_in_waves(populations: Populations, people: int) -> None:
    """Deal waves until each population has had its `people`, or needs no more."""
    images, seed = populations.crowd.image_table, populations.seed
    plan = plan_waves([IMAGES] * len(populations.crowd.labels), people)
    options = {"per_category": plan.per_category, "seed": seed}
    assessments = dict.fromkeys("ab", assess_answers(images, **options))
    while True:
        spent = {name: len(members) for name, members in populations.list_members().items()}
        compared = add_comparison(assessments, populations.count_votes() if spent["a"] else None)
        dealt = {}
        for name, assessment in compared.items():
            wanted = min(plan.wave_size if spent[name] else plan.first_wave, people - spent[name])
            if batches := deal_wave(assessment, wanted, seed=seed):
                populations.answer(name, [batch.images for batch in batches])
                dealt[name] = spent[name] + len(batches)
        if not dealt:
            return
        for name in (name for name in dealt if dealt[name] < people):
            assessments[name] = assess_answers(images, *populations.read(name), **options)


def is_planted_found(differences: Differences, crowd: Crowd) -> bool:
    """Return whether the pair that was planted is among the findings."""
    return any({d.category_a, d.category_b} == {*crowd.labels[:2]} for d in differences.found)


def run_studies(
    options: argparse.Namespace, crowd: str, is_equal: bool
) -> Iterator[tuple[bool, float]]:
    """Yield for each study whether it had the finding that counts, and a population's people."""
    shares = EQUAL if is_equal else tuple(options.shares)
    for seed in range(options.first_seed, options.first_seed + options.studies):
        populations = plant(options.categories, CROWDS[crowd], shares, seed)
        if options.dealing == "even":
            deal_evenly(populations)
        else:
            deal_in_waves(populations, options.people)
        differences = find_differences(populations.count_votes())
        assert differences is not None
        found = differences.found if is_equal else is_planted_found(differences, populations.crowd)
        yield bool(found), sum(map(len, populations.list_members().values())) / 2


def find_power_shown(options: argparse.Namespace, careless: float) -> float:
    """Return the power that the design page gives where this share of people is careless."""
    count = options.categories
    if options.dealing == "even":
        shape, shares = (count, 5, -(-2 * count // 5), EVEN_PEOPLE // 4), tuple(options.shares)
        return compute_even_power(*shape, populations=2, shares=shares, careless=careless)
    size = plan_waves([IMAGES] * count, options.people).per_category
    return compute_waves_power([size] * count, options.people, BATCH_SIZE, 2, careless)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("dealing", choices=("even", "waves"))
    parser.add_argument("--studies", type=int, default=100)
    parser.add_argument("--first-seed", type=int, default=0)
    parser.add_argument("--categories", type=int, default=10)
    parser.add_argument("--people", type=int, default=48, help="of each population, in waves")
    parser.add_argument("--shares", type=float, nargs=2, default=TARGET_SHARES)
    parser.add_argument("--crowds", nargs="+", choices=CROWDS, default=list(CROWDS))
    options = parser.parse_args()
    print("crowd | power shown | difference found | people | any finding where equal | people")
    for crowd in options.crowds:
        cells = [f"{find_power_shown(options, CROWDS[crowd].careless):.2f}"]
        for is_equal in False, True:
            found, people = zip(*run_studies(options, crowd, is_equal), strict=True)
            cells += [f"{sum(found)} of {len(found)}", f"{np.mean(people):.0f}"]
        print(crowd, *cells, sep=" | ", flush=True)


if __name__ == "__main__":
    main()
