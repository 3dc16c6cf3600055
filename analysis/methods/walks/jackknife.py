"""How much a figure would vary with other people, from leaving each out in turn."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy import stats

from analysis.methods.scoring.intervals import BLOCK, Interval, divide, join_intervals

FEWEST_PEOPLE = 3
# More people than this are left out in so many groups.
MOST_TURNS = 200


@dataclass(frozen=True)
class Spread:
    """`variance` is NaN where there are too few people to tell."""

    value: float
    variance: float
    freedom: float

    @property
    def interval(self) -> Interval | None:
        if not self.variance > 1e-18:
            return None
        reach = float(stats.t.ppf(0.975, self.freedom) * self.variance**0.5)
        return Interval(self.value - reach, self.value + reach)

    def widen(self, resampled: Interval, lowest: float) -> Interval:
        """Resamples of a few people vary too little, so their interval alone would often miss."""
        joined = join_intervals(resampled, self.interval or resampled)
        return Interval(max(joined.low, lowest), min(joined.high, 1.0))


def leave_out(measure: Callable[[np.ndarray], np.ndarray], people: int, rows: int) -> Spread:
    """`measure` takes the people's weights, a column for each pass over `rows` rows."""
    turns, step = min(people, MOST_TURNS), max(BLOCK // rows, 1)
    kept = (np.arange(people)[:, None] % turns != np.arange(turns)).astype(float)
    without = np.concatenate([measure(kept[:, at : at + step]) for at in range(0, turns, step)])
    variance = (turns - 1) * without.var() if people >= FEWEST_PEOPLE else np.nan
    return Spread(float(measure(np.ones((people, 1)))[0]), float(variance), turns - 1)


def leave_out_of_ratio(above: np.ndarray, below: np.ndarray) -> Spread:
    return leave_out(lambda weights: divide(above @ weights, below @ weights), len(above), 1)
