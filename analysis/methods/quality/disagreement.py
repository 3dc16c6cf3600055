"""A flag for answers that fit everyone else's no better than they would if shuffled."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
from scipy import sparse

from analysis.methods.quality.habits import FEWEST_ANSWERS, FEWEST_PEOPLE, Flag

SHUFFLES = 100
# In standard deviations of the shuffles.
CHANCE = 2.5
# Where the usual person is below this, the crowd has too little in common to judge anyone by.
USUAL = 2 * CHANCE
# Those who are in doubt are all tested against each other, so that takes more to pass by luck.
ALLIED = 3.5


def flag_disagreement(task: str, answers: pd.DataFrame, seed: int) -> Iterator[Flag]:
    """People who disagree with the crowd but agree with each other are a minority, and no flag."""
    rng = np.random.default_rng(seed)
    fit = _measure_fit(task, answers, rng)
    usual = fit.median()
    if len(fit) < FEWEST_PEOPLE or usual < USUAL:
        return
    doubtful = fit.index[fit < CHANCE]
    # Part of a minority passes on the strength of the rest, and must still count as its allies.
    fringe = fit.index[fit < max(CHANCE, usual / 2)]
    among = _measure_fit(task, answers[answers["participant"].isin(fringe)], rng)
    for who in doubtful.difference(among.index[among >= ALLIED]):
        yield Flag(
            who,
            "disagreement",
            f"Their {task} fits other people's no better than chance: {fit[who]:z.1f} standard "
            f"deviations above shuffled answers, where the usual person has {usual:.1f}.",
        )


def _measure_fit(task: str, answers: pd.DataFrame, rng: np.random.Generator) -> pd.Series:
    """By participant. Someone whose answers no shuffle can change is left out."""
    answers = answers.sort_values(["participant", "image"])
    person, people = pd.factorize(answers["participant"])
    image = pd.factorize(answers["image"])[0]
    answer = pd.factorize(answers["answer"], sort=True)[0]
    if task == "grouping":
        together = _count(image, pd.factorize(answer * len(people) + person)[0])
        seen = _count(image, person)
        together, seen = together @ together.T, seen @ seen.T
    else:
        votes = _count(image, answer)
        totals = np.bincount(image)
    fits = {}
    for number, rows in pd.Series(person).groupby(person).indices.items():
        own, mine = image[rows], answer[rows]
        if len(rows) < FEWEST_ANSWERS or len(set(mine)) == 1:
            continue
        places = np.arange(len(rows))
        orders = np.vstack([places, rng.permuted(np.tile(places, (SHUFFLES, 1)), axis=1)])
        same = mine[:, None] == mine
        if task == "grouping":
            others = seen[own][:, own].toarray() - 1
            joined = together[own][:, own].toarray() - same
            np.fill_diagonal(others, 0)
            np.fill_diagonal(joined, 0)
            if same.sum() == len(rows) or not others.any():
                continue
            # Centred, so that a pair that nobody else saw counts neither way.
            excess = joined - others * joined.sum() / others.sum()
            scores = (same[orders[:, :, None], orders[:, None, :]] * excess).sum((1, 2))
        else:
            if (totals[own] == 1).all():
                continue
            support = votes[own][:, mine].toarray() - same
            scores = support[places, orders].sum(1)
        spread = scores[1:].std()
        fits[people[number]] = (scores[0] - scores[1:].mean()) / spread if spread > 1e-9 else 0.0
    return pd.Series(fits, dtype=float)


def _count(rows: np.ndarray, columns: np.ndarray) -> sparse.csr_array:
    shape = (rows.max(initial=0) + 1, columns.max(initial=0) + 1)
    return sparse.csr_array((np.ones(len(rows)), (rows, columns)), shape=shape)
