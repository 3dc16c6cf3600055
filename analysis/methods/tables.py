"""A study's data as DataFrames, which every method reads, and the participants in them."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass, field, replace
from functools import cache, partial
from typing import Any

import numpy as np
import pandas as pd
from pandas.api.extensions import ExtensionArray

from analysis.methods.schema import TABLE_SCHEMAS
from annotation.studies.arms import DIFFERENTIA_ARM

CRT_TABLES = ("grouping", "naming", "classification", "preference", "checking")
ANSWER_TABLES = (*CRT_TABLES, "questionnaire", "walks", "steps", "piles")


def make_table(name: str, rows: Any = None) -> pd.DataFrame:
    """Return `rows` as the named table, sorted so that no result depends on the order of rows.

    Numeric columns hold floats. All others hold text, a missing value being the empty text. A row
    may end before its last optional columns.
    """
    if rows is None:
        return _make_empty_table(name).copy()
    schema = TABLE_SCHEMAS[name]
    if isinstance(rows, pd.DataFrame):
        table = rows.reindex(columns=list(schema.columns))
    else:
        table = pd.DataFrame(rows).reindex(columns=range(len(schema.columns)))
        table.columns = pd.Index(schema.columns)
    columns = {
        column: cells.astype(float).to_numpy() if column in schema.numeric else _to_text(cells)
        for column, cells in table.items()
    }
    if "arm" in columns:
        columns["arm"][columns["arm"] == ""] = DIFFERENTIA_ARM
    if not schema.ordered:
        order = np.lexsort([_rank(cells) for cells in reversed(columns.values())])
        columns = {column: cells[order] for column, cells in columns.items()}
    return pd.DataFrame(columns)


@cache
def _make_empty_table(name: str) -> pd.DataFrame:
    schema, numbers, texts = TABLE_SCHEMAS[name], np.empty(0), _to_text(pd.Series())
    return pd.DataFrame({c: numbers if c in schema.numeric else texts for c in schema.columns})


def _to_text(cells: pd.Series) -> ExtensionArray:
    values = cells.to_numpy(object)
    return pd.Series(np.where(pd.isna(values), "", values), dtype=str).array


def _rank(cells: np.ndarray | ExtensionArray) -> np.ndarray:
    """Return numbers that sort as the cells do."""
    return cells if cells.dtype == float else pd.factorize(np.asarray(cells), sort=True)[0]


@dataclass(frozen=True, eq=False)
class StudyTables:
    """One study's data. A table that the study lacks is empty.

    `category_names` has the categories' translations, by language. `category_sizes` has how many
    pictures the dataset has in each category of which `images` is only a sample.
    """

    images: pd.DataFrame = field(default_factory=partial(make_table, "images"))
    participants: pd.DataFrame = field(default_factory=partial(make_table, "participants"))
    grouping: pd.DataFrame = field(default_factory=partial(make_table, "grouping"))
    naming: pd.DataFrame = field(default_factory=partial(make_table, "naming"))
    classification: pd.DataFrame = field(default_factory=partial(make_table, "classification"))
    shortlists: pd.DataFrame = field(default_factory=partial(make_table, "shortlists"))
    dealings: pd.DataFrame = field(default_factory=partial(make_table, "dealings"))
    preference: pd.DataFrame = field(default_factory=partial(make_table, "preference"))
    checking: pd.DataFrame = field(default_factory=partial(make_table, "checking"))
    checked_labels: pd.DataFrame = field(default_factory=partial(make_table, "checked_labels"))
    predictions: pd.DataFrame = field(default_factory=partial(make_table, "predictions"))
    probabilities: pd.DataFrame = field(default_factory=partial(make_table, "probabilities"))
    models: pd.DataFrame = field(default_factory=partial(make_table, "models"))
    matches: pd.DataFrame = field(default_factory=partial(make_table, "matches"))
    class_images: pd.DataFrame = field(default_factory=partial(make_table, "class_images"))
    prompts: pd.DataFrame = field(default_factory=partial(make_table, "prompts"))
    model_grouping: pd.DataFrame = field(default_factory=partial(make_table, "model_grouping"))
    model_similarities: pd.DataFrame = field(
        default_factory=partial(make_table, "model_similarities")
    )
    model_naming: pd.DataFrame = field(default_factory=partial(make_table, "model_naming"))
    model_walks: pd.DataFrame = field(default_factory=partial(make_table, "model_walks"))
    model_replies: pd.DataFrame = field(default_factory=partial(make_table, "model_replies"))
    questionnaire: pd.DataFrame = field(default_factory=partial(make_table, "questionnaire"))
    hierarchy: pd.DataFrame = field(default_factory=partial(make_table, "hierarchy"))
    objects: pd.DataFrame = field(default_factory=partial(make_table, "objects"))
    walks: pd.DataFrame = field(default_factory=partial(make_table, "walks"))
    steps: pd.DataFrame = field(default_factory=partial(make_table, "steps"))
    piles: pd.DataFrame = field(default_factory=partial(make_table, "piles"))
    overrides: pd.DataFrame = field(default_factory=partial(make_table, "overrides"))
    override_images: pd.DataFrame = field(default_factory=partial(make_table, "override_images"))
    category_names: dict[str, dict[str, str]] = field(default_factory=dict)
    category_sizes: dict[str, int] = field(default_factory=dict)

    def select_filled(self, names: Iterable[str]) -> dict[str, pd.DataFrame]:
        """Return those of the named tables that have rows."""
        return {name: table for name in names if len(table := getattr(self, name))}


def tabulate_participants(tables: StudyTables) -> pd.DataFrame:
    """Return everyone who answered or is listed, indexed by participant.

    Someone with no status, or not listed at all, is `counted`.
    """
    answered = [getattr(tables, name)["participant"].unique() for name in ANSWER_TABLES]
    everyone = sorted(set(tables.participants["participant"]).union(*answered))
    people = tables.participants.set_index("participant").reindex(everyone).fillna("")
    return people.assign(status=people["status"].replace("", "counted"))


def has_role(people: pd.DataFrame, role: str) -> pd.Series:
    """Return whether each participant has the role. A “simulated expert” has two."""
    return people["role"].str.contains(rf"(?<![\w-])(?<!non ){role}s?\b")


def filter_participants(tables: StudyTables, participants: Collection[str]) -> StudyTables:
    """Return the tables with only these participants' answers.

    An empty name is no answer. Counted as “I don't know”, it could outvote the real ones.
    """
    answers = {
        name: rows[rows["participant"].isin(participants)]
        for name, rows in tables.select_filled(ANSWER_TABLES).items()
    }
    for name in answers.keys() & {"naming", "piles"}:
        answers[name] = answers[name][answers[name]["label"] != ""]
    return replace(tables, **answers)
