"""Images that most people call something other than the dataset does."""

from dataclasses import dataclass

import pandas as pd
from scipy import stats

from analysis.methods.scoring.votes import measure_tail
from analysis.methods.tables import UNKNOWN

FALSE_DISCOVERY_RATE = 0.05


@dataclass(frozen=True)
class LabelError:
    image: str
    category: str
    label: str
    votes: int
    observations: int
    adjusted_p: float


def find_disputed(leaders: pd.DataFrame) -> pd.Series:
    """Whether another label has a majority. "I don't know" is no label."""
    other = (leaders["label"] != leaders["category"]) & (leaders["label"] != UNKNOWN)
    return other & (2 * leaders["votes"] > leaders["observations"])


def find_label_errors(leaders: pd.DataFrame) -> tuple[LabelError, ...]:
    """The disputed images whose majority is significant (Benjamini & Hochberg), surest first.

    Every image counts as a test. Adjusting among the disputed ones alone would ignore that they
    were picked for their small p-values.
    """
    disputed = find_disputed(leaders)
    if not disputed.any():
        return ()
    p_values = pd.Series(measure_tail(leaders, 0.5), index=leaders.index).where(disputed, 1.0)
    tested = leaders.assign(adjusted=stats.false_discovery_control(p_values.to_numpy()))
    found = tested[tested["adjusted"] < FALSE_DISCOVERY_RATE]
    return tuple(
        LabelError(row.image, row.category, row.label, row.votes, row.observations, row.adjusted)
        for row in found.sort_values(["adjusted", "image"]).itertuples()
    )
