"""What an object costs in seconds and in questions (vTelos, §5.2)."""

from dataclasses import dataclass

import pandas as pd

from analysis.methods.layouts import DIFFERENTIA


@dataclass(frozen=True)
class Cost:
    """`typical_seconds` averages each person's median, which a coffee break doesn't move.

    `inferred` counts the walks whose questions were worked out from where they ended.
    """

    typical_seconds: float | None
    mean_seconds: float | None
    timed: int
    questions: float | None
    inferred: int


def find_paces(walks: pd.DataFrame) -> pd.Series:
    return walks.groupby("participant")["seconds"].median().dropna()


def measure_cost(walks: pd.DataFrame) -> Cost:
    counted = walks[walks["questions"].notna()]
    return Cost(
        typical_seconds=_average(find_paces(walks)),
        mean_seconds=_average(walks["seconds"]),
        timed=int(walks["seconds"].count()),
        questions=_average(walks["questions"]),
        inferred=int(((counted["arm"] == DIFFERENTIA) & ~counted["recorded"]).sum()),
    )


def _average(values: pd.Series) -> float | None:
    return float(values.mean()) if values.count() else None
