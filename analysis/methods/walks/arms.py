"""The differentia arm against the control arm.

People are what was randomised, so each figure's variance comes from leaving them out in turn (the
jackknife), and the arms are compared as in Welch's t-test.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np
import pandas as pd
from scipy import stats

from analysis.methods.scoring.intervals import BLOCK, Interval, divide
from analysis.methods.walks.agreement import Measure, Walks
from analysis.methods.walks.concepts import CORRECT, Concepts
from analysis.methods.walks.cost import find_paces

FEWEST_PEOPLE = 3
# More people than this are left out in so many groups.
MOST_TURNS = 200


@dataclass(frozen=True)
class Difference:
    """`difference` is the differentia arm's figure less the control arm's."""

    differentia: float
    labels: float
    difference: float
    interval: Interval | None
    p_value: float | None


@dataclass(frozen=True)
class _Figure:
    value: float
    variance: float
    turns: int


def compare_arms(
    differentia: pd.DataFrame, labels: pd.DataFrame, concepts: Concepts
) -> dict[str, Difference]:
    """By figure: `alpha`, `alpha_in_tree`, `correct` and `typical_seconds`, where both have it."""
    one, other = _measure(differentia, concepts), _measure(labels, concepts)
    return {name: _subtract(one[name], other[name]) for name in one if name in other}


def _measure(walks: pd.DataFrame, concepts: Concepts) -> dict[str, _Figure]:
    ready = Walks(walks, concepts)
    objects, people = ready.sizes

    def weigh(measure: Measure, weights: np.ndarray) -> np.ndarray:
        return measure(np.ones((objects, 1)), weights)

    figures = {
        name: _leave_out(partial(weigh, measure), people, ready.rows)
        for name, measure in ready.measures.items()
        if name != "alpha_over_counts"
    }
    judged, paces = walks[walks["relation"] != ""], find_paces(walks)
    if len(judged):
        right = (judged["relation"] == CORRECT).groupby(judged["participant"])
        figures[CORRECT] = _leave_out_of_ratio(right.sum().to_numpy(), right.size().to_numpy())
    if len(paces):
        figures["typical_seconds"] = _leave_out_of_ratio(paces.to_numpy(), np.ones(len(paces)))
    return {name: figure for name, figure in figures.items() if np.isfinite(figure.value)}


def _leave_out_of_ratio(above: np.ndarray, below: np.ndarray) -> _Figure:
    return _leave_out(lambda weights: divide(above @ weights, below @ weights), len(above), 1)


def _leave_out(measure: Callable[[np.ndarray], np.ndarray], people: int, rows: int) -> _Figure:
    turns, step = min(people, MOST_TURNS), max(BLOCK // rows, 1)
    kept = (np.arange(people)[:, None] % turns != np.arange(turns)).astype(float)
    without = np.concatenate([measure(kept[:, at : at + step]) for at in range(0, turns, step)])
    variance = (turns - 1) * without.var() if people >= FEWEST_PEOPLE else np.nan
    return _Figure(float(measure(np.ones((people, 1)))[0]), float(variance), turns)


def _subtract(one: _Figure, other: _Figure) -> Difference:
    difference, variance = one.value - other.value, one.variance + other.variance
    if not variance > 1e-18:
        return Difference(one.value, other.value, difference, None, None)
    freedom = variance**2 / sum(arm.variance**2 / (arm.turns - 1) for arm in (one, other))
    error = stats.t(freedom, scale=variance**0.5)
    reach = float(error.ppf(0.975))
    interval = Interval(difference - reach, difference + reach)
    p_value = float(2 * error.sf(abs(difference)))
    return Difference(one.value, other.value, difference, interval, p_value)
