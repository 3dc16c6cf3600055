"""Whose answers are analysed, and in which population."""

from collections.abc import Collection
from dataclasses import replace

import pandas as pd

from analysis.methods.tables import StudyTables

CRT_TABLES = ("grouping", "naming", "classification", "preference")
ANSWER_TABLES = (*CRT_TABLES, "questionnaire", "walks", "steps", "piles")


def list_people(tables: StudyTables) -> pd.DataFrame:
    """Everyone who answered or is listed, by participant. Someone not listed is counted."""
    answered = [getattr(tables, name)["participant"].unique() for name in ANSWER_TABLES]
    everyone = sorted(set(tables.participants["participant"]).union(*answered))
    people = tables.participants.set_index("participant").reindex(everyone).fillna("")
    return people.assign(status=people["status"].replace("", "counted"))


def has_role(people: pd.DataFrame, role: str) -> pd.Series:
    """Someone can have both roles, as a “simulated expert”."""
    return people["role"].str.contains(rf"(?<![\w-])(?<!non ){role}s?\b")


def keep_people(tables: StudyTables, participants: Collection[str]) -> StudyTables:
    kept = {name: getattr(tables, name) for name in ANSWER_TABLES}
    return replace(
        tables,
        **{name: rows[rows["participant"].isin(participants)] for name, rows in kept.items()},
    )
