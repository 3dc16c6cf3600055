"""How good the weighted labels are, and how true their confidence, when answers are replayed.

`.venv/bin/python -m benchmarks.votes [FOLDER...] [--runs N]` deals each folder's
classification.csv in waves, with the default stopping rule, and scores the labels against
images.csv. With no folder it does that for simulated crowds.
"""

import argparse
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd

from analysis.methods.walks.concepts import StudyConcepts, read_concepts
from analysis.methods.walks.labels import FIRM_CONFIDENCE
from analysis.methods.walks.majority import count_reached, majority_votes
from analysis.methods.walks.reliability import weigh_votes
from analysis.methods.waves.objects import StoppingRule, assess_objects, deal_objects

BATCH_SIZE, BASELINE_PEOPLE, BASELINE_DRAWS, SURE = 40, 5, 10, 0.95


@dataclass(frozen=True)
class Pool:
    """Everybody's answer to every object that they saw, and the objects' true concepts."""

    answers: pd.DataFrame
    truth: pd.Series
    concepts: StudyConcepts


@dataclass(frozen=True)
class Crowd:
    """A simulated crowd, on a tree with so many children at each level of `widths`.

    Each object has a lure, a concept close by. A `hard` object draws a uniform share of the careful
    answers to it. `careless` people guess on half or all of the objects, by habits of their own.
    With `proposals`, that share of the starts is right, and two in five go along with a wrong one.
    """

    widths: tuple[int, ...]
    slips: float
    hard: float
    careless: float
    proposals: float | None = None


CROWDS = {
    "2 classes, noisy": Crowd((2,), 0.15, 0.2, 0.3),
    "4 classes": Crowd((4,), 0.15, 0.3, 0.15),
    "10 classes, easy": Crowd((10,), 0.02, 0.08, 0.03),
    "a tree of 125": Crowd((5, 5, 5), 0.1, 0.2, 0.2),
    "the same, from proposed starts": Crowd((5, 5, 5), 0.1, 0.2, 0.2, proposals=0.85),
}


def read_pool(folder: Path) -> Pool:
    """Return a study folder's classifications, as walks with no hierarchy."""
    answers, images = (
        pd.read_csv(folder / f"{name}.csv", dtype=str, keep_default_na=False)
        for name in ("classification", "images")
    )
    answers = answers.rename(columns={"image": "key", "label": "concept"})
    concepts = read_concepts(pd.DataFrame(), answers["concept"])
    return Pool(answers, images.set_index("image")["category"], concepts)


def simulate_pool(crowd: Crowd, seed: int, objects: int = 400, people: int = 40) -> Pool:
    """Return the simulated answers of all of the people to all of the objects."""
    rng, widths = np.random.default_rng(seed), crowd.widths
    leaves = np.array(["r" + "".join(map(str, steps)) for steps in product(*map(range, widths))])
    ids = sorted({leaf[:end] for leaf in leaves for end in range(1, len(leaf) + 1)})
    hierarchy = pd.DataFrame({"concept": ids, "label": ids, "differentia": ids})
    concepts = read_concepts(hierarchy.assign(parent=[id[:-1] for id in ids]), ())
    parents, width, shape = np.array([leaf[:-1] for leaf in leaves]), widths[-1], (people, objects)

    def draw_sibling(leaf: np.ndarray) -> np.ndarray:
        return leaf - leaf % width + (leaf + rng.integers(1, width, leaf.shape)) % width

    truth = rng.choice(len(leaves), objects, p=rng.dirichlet(np.full(len(leaves), 4.0)))
    pull = rng.random(objects) * (rng.random(objects) < crowd.hard) * 0.8
    chosen = np.where(rng.random(shape) < pull, draw_sibling(truth), truth)
    slips = crowd.slips * rng.uniform(0.2, 1.8, (people, 1))
    chosen = np.where(rng.random(shape) < slips, draw_sibling(chosen), chosen)
    start = np.full(shape, "")
    if crowd.proposals:
        is_right = rng.random(objects) < crowd.proposals
        proposed = np.where(is_right, truth, rng.integers(len(leaves), size=objects))
        is_helped = rng.random(shape) < 0.9
        start = np.where(is_helped, parents[proposed], "")
        is_led = is_helped & (parents[proposed] != parents[truth]) & (rng.random(shape) < 0.4)
        chosen = np.where(is_led, proposed, chosen)
    guessing = (rng.random((people, 1)) < crowd.careless) * rng.choice([0.5, 1], (people, 1))
    habits = rng.dirichlet(np.ones(len(leaves)), people)
    guesses = np.array([rng.choice(len(leaves), objects, p=habit) for habit in habits])
    ends = leaves[np.where(rng.random(shape) < guessing, guesses, chosen)]
    if len(widths) > 1:
        ends = np.where(rng.random(shape) < slips / 2, parents[chosen], ends)
    person, key = np.indices(shape).astype(str)
    columns = {"participant": person, "key": key, "concept": ends, "start": start}
    answers = pd.DataFrame({name: cells.ravel() for name, cells in columns.items()})
    return Pool(answers, pd.Series(leaves[truth], key[0]), concepts)


def replay_waves(pool: Pool, seed: int) -> pd.DataFrame:
    """Return the answers that waves ask for, until the stopping rule asks for no more.

    A batch goes to a random person. What they have not answered, or have already been asked, goes
    to the next.
    """
    rng, answers, rule = np.random.default_rng(seed), pool.answers, StoppingRule()
    person, people = pd.factorize(answers["participant"])
    unused = {key: list(rows) for key, rows in answers.groupby("key").indices.items()}
    taken: list[int] = []
    while True:
        standing = assess_objects(unused, answers.iloc[taken], pool.concepts, {}, rule)
        before = len(taken)
        for batch in deal_objects(standing, len(unused), BATCH_SIZE, seed=seed):
            turn = rng.permutation(len(people))
            for key in (key for key in batch.keys if unused[key]):
                taken.append(min(unused[key], key=lambda row: turn[person[row]]))
                unused[key].remove(taken[-1])
        if len(taken) == before:
            return answers.iloc[taken]


def score_majority(answers: pd.DataFrame, truth: pd.Series) -> float:
    """Return the share of objects whose commonest answer is right. A tie is drawn by lot."""
    votes = answers.groupby(["key", "concept"]).size().reset_index(name="n")
    top = votes[votes["n"] == votes.groupby("key")["n"].transform("max")]
    return float((top["concept"] == top["key"].map(truth)).groupby(top["key"]).mean().mean())


def score_replay(pool: Pool, seed: int) -> dict[str, float]:
    """Return one replay's figures, beside those of five random people's majority."""
    asked, rng = replay_waves(pool, seed), np.random.default_rng(seed)
    labels = weigh_votes(asked, pool.concepts).labels
    is_right, is_sure = labels["concept"] == pool.truth[labels.index], labels["confidence"] >= SURE
    everyone = pd.Series(
        {
            key: vote.ends.most_common(1)[0][0]
            for key, vote in majority_votes(pool.answers, pool.concepts).items()
        }
    )
    votes = majority_votes(asked, pool.concepts)
    support = pd.Series(
        {
            key: count_reached(votes[key].ends, pool.concepts)[concept] / people
            for key, concept, people in labels[["concept", "people"]].itertuples()
        }
    )
    is_shipped = (labels["confidence"] >= FIRM_CONFIDENCE) | (support > 0.5)
    fives = [
        pool.answers.sample(frac=1, random_state=rng).groupby("key").head(BASELINE_PEOPLE)
        for _ in range(BASELINE_DRAWS)
    ]
    return {
        "answers an object": len(asked) / len(labels),
        "right": is_right.mean(),
        "five's majority, right": np.mean([score_majority(five, pool.truth) for five in fives]),
        "as everybody": (labels["concept"] == everyone[labels.index]).mean(),
        "five's majority, as everybody": np.mean([score_majority(f, everyone) for f in fives]),
        "mean confidence": labels["confidence"].mean(),
        "sure": is_sure.mean(),
        "of those, right": is_right[is_sure].mean(),
        "shipped before settling": is_shipped.mean(),
        "of the shipped, right": is_right[is_shipped].mean(),
    }


def list_pools(folders: list[Path], runs: int) -> Iterator[tuple[str, int, Pool]]:
    """Yield each run's name, seed and pool."""
    for folder, seed in product(folders, range(runs)):
        yield folder.name, seed, read_pool(folder)
    for (name, crowd), seed in product(() if folders else CROWDS.items(), range(runs)):
        yield f"simulated: {name}", seed, simulate_pool(crowd, seed)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folders", nargs="*", type=Path, metavar="FOLDER")
    parser.add_argument("--runs", type=int, default=40)
    arguments = parser.parse_args()
    scores = pd.DataFrame(
        {"answers": name} | score_replay(pool, seed)
        for name, seed, pool in list_pools(arguments.folders, arguments.runs)
    ).groupby("answers", sort=False)
    table = scores.mean().assign(**{"standard error of right": scores["right"].sem()})
    print(table.T.round(3).to_string())
