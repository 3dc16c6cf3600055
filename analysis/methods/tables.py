"""The tables that every method reads, whether they came from the database or a study folder."""

from dataclasses import dataclass, field
from typing import Any

import pandas as pd

from analysis.methods.layouts import LAYOUTS, UNKNOWN, Method

__all__ = ["LAYOUTS", "UNKNOWN", "Method", "StudyTables", "make_table"]


def make_table(name: str, rows: Any = None) -> pd.DataFrame:
    """Give `rows` the table's columns and one order, so that no result depends on row order.

    Numeric columns hold floats. All others hold text, a missing value being the empty text.
    """
    layout = LAYOUTS[name]
    if isinstance(rows, pd.DataFrame):
        table = rows.reindex(columns=list(layout.columns))
    else:
        table = pd.DataFrame(rows, columns=list(layout.columns))
    for column in layout.columns:
        if column in layout.numeric:
            table[column] = table[column].astype(float)
        else:
            table[column] = table[column].astype(object).fillna("").astype(str)
    return table.sort_values(list(layout.columns), ignore_index=True)


def _absent(name: str) -> Any:
    return field(default_factory=lambda: make_table(name))


@dataclass(frozen=True, eq=False)
class StudyTables:
    """One study's data. A table that the study lacks is empty."""

    images: pd.DataFrame = _absent("images")
    participants: pd.DataFrame = _absent("participants")
    grouping: pd.DataFrame = _absent("grouping")
    naming: pd.DataFrame = _absent("naming")
    classification: pd.DataFrame = _absent("classification")
    preference: pd.DataFrame = _absent("preference")
    predictions: pd.DataFrame = _absent("predictions")
    probabilities: pd.DataFrame = _absent("probabilities")
    questionnaire: pd.DataFrame = _absent("questionnaire")
    overrides: pd.DataFrame = _absent("overrides")
