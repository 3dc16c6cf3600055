"""The differentia arm against the control arm: Welch's t-test, with people as the unit."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy import stats

from analysis.methods.scoring.intervals import Interval
from analysis.methods.walks.agreement import Walks
from analysis.methods.walks.concepts import CORRECT, Concepts
from analysis.methods.walks.cost import find_paces
from analysis.methods.walks.jackknife import Spread, leave_out_of_ratio


@dataclass(frozen=True)
class Difference:
    """`difference` is the differentia arm's figure less the control arm's."""

    differentia: float
    labels: float
    difference: float
    interval: Interval | None
    p_value: float | None


def compare_arms(
    differentia: pd.DataFrame, labels: pd.DataFrame, concepts: Concepts
) -> dict[str, Difference]:
    """By figure: `alpha`, `alpha_in_tree`, `correct` and `typical_seconds`, where both have it."""
    one, other = _measure(differentia, concepts), _measure(labels, concepts)
    return {name: _subtract(one[name], other[name]) for name in one if name in other}


def _measure(walks: pd.DataFrame, concepts: Concepts) -> dict[str, Spread]:
    ready = Walks(walks, concepts)
    figures = {name: ready.spread(name) for name in ready.measures if name != "alpha_over_counts"}
    judged, paces = walks[walks["relation"] != ""], find_paces(walks)
    if len(judged):
        right = (judged["relation"] == CORRECT).groupby(judged["participant"])
        figures[CORRECT] = leave_out_of_ratio(right.sum().to_numpy(), right.size().to_numpy())
    if len(paces):
        figures["typical_seconds"] = leave_out_of_ratio(paces.to_numpy(), np.ones(len(paces)))
    return {name: figure for name, figure in figures.items() if np.isfinite(figure.value)}


def _subtract(one: Spread, other: Spread) -> Difference:
    difference, variance = one.value - other.value, one.variance + other.variance
    if not variance > 1e-18:
        return Difference(one.value, other.value, difference, None, None)
    freedom = variance**2 / sum(arm.variance**2 / arm.freedom for arm in (one, other))
    p_value = float(2 * stats.t.sf(abs(difference) / variance**0.5, freedom))
    interval = Spread(difference, variance, freedom).interval
    return Difference(one.value, other.value, difference, interval, p_value)
