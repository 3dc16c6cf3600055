"""What a reader should know of a whole study's people and tables."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import islice

import pandas as pd

from analysis.methods.edits import Edit, explain_idle
from analysis.methods.findings.people import ANSWER_TABLES, has_role
from analysis.methods.names import is_english
from analysis.methods.scoring.wording import count_of
from analysis.methods.settings import Settings
from analysis.methods.tables import StudyTables


def explain_doubts(
    tables: StudyTables, edits: Sequence[Edit], members: Mapping[str, pd.Index]
) -> Iterator[str]:
    for edit in edits:
        if edit.action != "name" and edit.population not in ("", *members):
            yield explain_idle(edit, "population", edit.population)
    for one, other in _find_case_twins(set(tables.images["category"])):
        yield f"“{one}” and “{other}” differ only in case, but count as two categories."
    answers = [table for name in ANSWER_TABLES if "image" in (table := getattr(tables, name))]
    answered = set().union(*(table["image"].unique() for table in answers))
    for one, other in islice(_find_case_twins(answered), 1):
        yield f"Ids that differ only in case, such as “{one}” and “{other}”, count as two images."
    listed = set(tables.images["image"][tables.images["category"] != ""])
    if listed and (unlisted := answered - listed):
        yield (
            f"images.csv gives no category for {count_of(len(unlisted), 'image')} with answers, "
            f"such as “{min(unlisted)}”. No accuracy includes them."
        )


def _find_case_twins(names: set[str]) -> Iterator[tuple[str, str]]:
    spellings: dict[str, str] = {}
    for name in sorted(names):
        if (other := spellings.setdefault(name.casefold(), name)) != name:
            yield other, name


def explain_people(
    people: pd.DataFrame, members: Mapping[str, pd.Index], settings: Settings, *, named: bool
) -> Iterator[str]:
    for status, count in sorted(people["status"].value_counts().items()):
        if status != "counted":
            words = status.replace("_", " ")
            yield f"Left out: {count_of(count, 'participant')} with the status “{words}”."
    lay = people[(people["status"] == "counted") & ~has_role(people, "expert")]
    homeless = int((lay["population"] == "").sum())
    if members and homeless:
        yield f"In the pooled results only: {count_of(homeless, 'participant')} with no population."
    if not named:
        return
    if len({settings.find_language(name) for name in members}) > 1:
        yield "The populations answered in different languages, so the pooled names mix them."
    if not all(is_english(settings.find_language(name)) for name in members or [""]):
        yield "Where people answered in another language, a rename may be just a translation."
