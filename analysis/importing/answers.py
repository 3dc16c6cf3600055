"""A study folder's answers. Each keeps the rows that it came from, and is exported as those."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from itertools import islice
from typing import Any

import pandas as pd

from analysis.folder.exporting_imported import ROWS
from analysis.methods.findings.people import CRT_TABLES
from analysis.methods.layouts import DIFFERENTIA, UNKNOWN
from analysis.methods.tables import StudyTables
from annotation.datasets.models import Image
from annotation.recruitment.models import Answer, Claim
from annotation.regions.models import Region
from annotation.studies.models import Item, Study
from annotation.studies.slots import ROWS_AT_ONCE
from annotation.task_types.base import Value
from annotation.task_types.walk import MAX_MILLISECONDS

Row = dict[str, Any]


def save_answers(
    study: Study,
    tables: StudyTables,
    claims: Mapping[str, Claim],
    images: Mapping[str, Image],
    regions: Mapping[tuple[str, str], Region],
) -> None:
    sources = {"walk": _list_walks(tables)} if len(tables.walks) else {}
    if len(tables.piles):
        sources["piles"] = _list_piles(tables)
    sources |= {
        name: _list_plain(name, t) for name in CRT_TABLES if len(t := getattr(tables, name))
    }
    for position, (kind, answers) in enumerate(sources.items()):
        task = study.tasks.create(position=position, kind=kind)
        while chunk := list(islice(answers, ROWS_AT_ONCE)):
            items = Item.objects.bulk_create(
                Item(
                    slot_id=claims[row["participant"]].slot_id,
                    task_id=task.pk,
                    image_id=images[row["image"]].pk,
                    region=regions.get((row["image"], row.get("object", ""))),
                )
                for row, _ in chunk
            )
            Answer.objects.bulk_create(
                Answer(
                    participant_id=claims[row["participant"]].participant_id,
                    item_id=item.pk,
                    sequence=1,
                    value=value,
                    milliseconds=_count_milliseconds(row),
                )
                for item, (row, value) in zip(items, chunk, strict=True)
            )


def _list_rows(table: pd.DataFrame) -> Iterator[Row]:
    """A missing number is None, since JSON has no NaN."""
    for cells in table.itertuples(index=False):
        yield {c: None if pd.isna(x) else x for c, x in zip(table.columns, cells, strict=True)}


def _keep(**rows: list[Row]) -> Value:
    return {ROWS: {name: [list(row.values())[1:] for row in own] for name, own in rows.items()}}


def _count_milliseconds(row: Row) -> int:
    return round(min((row.get("seconds") or 0) * 1000, MAX_MILLISECONDS))


def _list_plain(name: str, table: pd.DataFrame) -> Iterator[tuple[Row, Value]]:
    groups: dict[str, dict[str, int]] = defaultdict(dict)
    for row in _list_rows(table):
        value: Value
        if name == "grouping":
            own = groups[row["participant"]]
            value = {"group": own.setdefault(row["group"], len(own) + 1) if row["group"] else None}
        elif name == "preference":
            value = {"side": 0, "choice": row["choice"]}
        else:
            unknown = name == "classification" and row["label"] == UNKNOWN
            value = {"label": None if unknown else row["label"]}
        yield row, value | _keep(**{name: [row]})


def _list_walks(tables: StudyTables) -> Iterator[tuple[Row, Value]]:
    steps: dict[tuple[str, str, str], list[Row]] = defaultdict(list)
    for step in _list_rows(tables.steps):
        steps[step["participant"], step["image"], step["object"]].append(step)
    for row in _list_rows(tables.walks):
        key = row["participant"], row["image"], row["object"]
        own = steps.pop(key, []) if row["arm"] == DIFFERENTIA else []
        taken = [
            {"concept": s["concept"], "answer": s["answer"], "milliseconds": _count_milliseconds(s)}
            for s in own
        ]
        value = {"steps": taken} if row["arm"] == DIFFERENTIA else {"label": row["concept"]}
        yield row, value | {"concept": row["concept"] or None} | _keep(walks=[row], steps=own)


def _list_piles(tables: StudyTables) -> Iterator[tuple[Row, Value]]:
    """A pile's answer is about one of its objects, or failing that about any of its maker's."""
    walks = list(_list_rows(tables.walks))
    any_walk = {walk["participant"]: walk for walk in walks}
    in_pile = {(walk["participant"], walk["concept"]): walk for walk in walks}
    for row in _list_rows(tables.piles):
        walk = in_pile.get((row["participant"], row["concept"]), any_walk[row["participant"]])
        value = {"label": row["label"], "concept": row["concept"]}
        yield walk | {"seconds": None}, value | _keep(piles=[row])
