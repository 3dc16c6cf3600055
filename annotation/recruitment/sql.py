"""The queries behind every answer and every picture, as SQL.

The ORM takes several times as long to write each of them as the database takes to run it.
"""

import json
from collections.abc import Collection, Mapping, Sequence
from itertools import chain
from typing import Any, NamedTuple, TypeVar
from uuid import UUID
from weakref import WeakKeyDictionary

from django.db import DEFAULT_DB_ALIAS, connections, transaction
from django.db.backends.utils import CursorWrapper
from django.db.models import Model
from django.db.models.base import ModelState
from django.utils import timezone

from annotation.datasets.models import Image
from annotation.recruitment.models import FIRST_BROWSER, Participant
from annotation.studies.models import Item, Population, Slot, Task
from annotation.task_types.base import AnswerValue

ModelT = TypeVar("ModelT", bound=Model)
# Enough for one answer. A long queue of them is rare, and each length is another statement.
MAX_PREPARED_PARAMETERS = 10
# `Participant.reachable`, as `person`.
REACHABLE = """recruitment_participant person
    JOIN studies_population population ON population.id = population_id
    JOIN studies_study study ON study.id = population.study_id AND NOT study.hidden"""

_prepared = WeakKeyDictionary[object, dict[str, str]]()


class AnswerRow(NamedTuple):
    """A validated answer, ready to be inserted."""

    item: int
    sequence: int
    value: AnswerValue
    milliseconds: int


def fetch_participant(column: str, value: int | str) -> Participant | None:
    """Return the participant whose `id` or `token` has this value, with most fields deferred."""
    for pk, token, role, population, language, entry_key in _select(
        f"""SELECT person.id, token, role, population_id, language, entry_key
        FROM {REACHABLE} WHERE person.{column} = %s""",
        [value],
    ):
        group = _build_deferred(Population, id=population, language=language, entry_key=entry_key)
        return _build_deferred(Participant, {"population": group}, id=pk, token=token, role=role)
    return None


def fetch_items(participant: Participant, ids: Collection[int]) -> dict[int, Item]:
    """Return those of the items that are the participant's, with their arm and image's facts."""
    own_slot, owner_id = _own_slot_subquery(participant)
    items = {}
    for pk, slot, task, image, region, is_check, arm, width, height, category in _select(
        f"""SELECT item.id, slot_id, task_id, image_id, region_id, is_check,
            (SELECT arm FROM studies_slot WHERE id = slot_id), width, height, category_id
        FROM studies_item item JOIN datasets_image image ON image.id = image_id
        WHERE slot_id = {own_slot} AND item.id IN ({", ".join(["%s"] * len(ids)) or "NULL"})""",
        [owner_id, *ids],
    ):
        related = {
            "slot": _build_deferred(Slot, id=slot, arm=arm),
            "image": _build_deferred(
                Image, id=image, width=width, height=height, category_id=category
            ),
        }
        items[pk] = _build_deferred(
            Item, related, id=pk, task_id=task, region_id=region, is_check=is_check
        )
    return items


def fetch_image(token: str, key: UUID) -> Image | None:
    """Return the image if it is in the slot of the person with this personal token."""
    # Without the `+ 0`, SQLite may read every slot's items of this image.
    for pk, file, thumbnail in _select(
        f"""SELECT id, file, thumbnail FROM datasets_image WHERE key = %s AND id + 0 IN (
            SELECT image_id FROM studies_item WHERE slot_id = (
                SELECT slot_id FROM recruitment_claim WHERE participant_id = (
                    SELECT person.id FROM {REACHABLE} WHERE token = %s)))""",
        [key.hex, token],
    ):
        return _build_deferred(Image, id=pk, file=file, thumbnail=thumbnail)
    return None


def append_answers(
    participant: Participant, task: Task, answers: Sequence[AnswerRow]
) -> dict[int, int] | None:
    """Insert answers, and return the highest sequence for each of the task's answered items.

    Unless the person is on that task with one browser, insert nothing and return None.
    """
    connection = connections[DEFAULT_DB_ALIAS]
    now = connection.ops.adapt_datetimefield_value(timezone.now())
    # The update also locks the participant, so an answer can't slip in as the task is closed.
    touch = """UPDATE recruitment_participant SET active_at = %s
        WHERE id = %s AND state = 'started' AND position = %s AND browser_count = 1"""
    insert = """INSERT INTO recruitment_answer
        (participant_id, received_at, item_id, sequence, value, milliseconds)"""
    in_task = f"""browser = {FIRST_BROWSER}
        AND (SELECT task_id FROM studies_item WHERE id = item_id) = %s"""
    person = [now, participant.pk, task.position]
    rows = [
        (participant.pk, now, item, sequence, json.dumps(value), milliseconds)
        for item, sequence, value, milliseconds in answers
    ]
    if connection.vendor == "postgresql":
        # One statement is a transaction too, and takes one round trip where that takes five.
        row = "(%s::bigint, %s::timestamptz, %s::bigint, %s::bigint, %s::jsonb, %s::integer)"
        values = ", ".join([row] * len(rows))
        earlier = _select(
            f"""WITH person AS ({touch} RETURNING id), added AS (
                {insert} SELECT sent.* FROM person, (VALUES {values}) sent ON CONFLICT DO NOTHING
            ) SELECT item_id, sequence FROM person
            LEFT JOIN recruitment_answer ON participant_id = person.id AND {in_task}""",
            [*person, *chain.from_iterable(rows), task.pk],
        )
        # A statement does not see the rows that it inserts.
        sent = [(answer.item, answer.sequence) for answer in answers]
        return dict(sorted([*sent, *(pair for pair in earlier if pair[0])])) if earlier else None
    with transaction.atomic(), connection.cursor() as cursor:
        cursor.execute(touch, person)
        if not cursor.rowcount:
            return None
        cursor.executemany(f"{insert} VALUES (%s, %s, %s, %s, %s, %s) ON CONFLICT DO NOTHING", rows)
    stored = "SELECT item_id, sequence FROM recruitment_answer WHERE participant_id = %s"
    return dict(sorted(_select(f"{stored} AND {in_task}", [participant.pk, task.pk])))


def fetch_position_and_sequences(
    participant: Participant, browser: int
) -> tuple[int, dict[int, int]]:
    """Return the position of their task, and the browser's highest sequence for each item."""
    rows = _select(
        """SELECT position, item_id, sequence FROM recruitment_participant person
        LEFT JOIN recruitment_answer answer ON participant_id = person.id AND browser = %s
            AND person.position = (SELECT position FROM studies_task
                WHERE id = (SELECT task_id FROM studies_item WHERE id = item_id))
        WHERE person.id = %s ORDER BY item_id, sequence""",
        [browser, participant.pk],
    )
    if not rows:
        raise Participant.DoesNotExist
    return rows[0][0], {item: sequence for _, item, sequence in rows if item is not None}


def _own_slot_subquery(participant: Participant) -> tuple[str, int]:
    """Return the SQL of `answers.find_own_slot`, and its parameter."""
    if participant.is_preview:
        first = "SELECT id FROM studies_slot WHERE population_id = %s ORDER BY arm, number LIMIT 1"
        return f"({first})", participant.population_id
    return "(SELECT slot_id FROM recruitment_claim WHERE participant_id = %s)", participant.pk


def _select(sql: str, parameters: Sequence[Any]) -> list[tuple[Any, ...]]:
    connection = connections[DEFAULT_DB_ALIAS]
    with connection.cursor() as cursor:
        if connection.vendor == "postgresql" and len(parameters) <= MAX_PREPARED_PARAMETERS:
            sql = _prepare(cursor, sql, len(parameters))
        cursor.execute(sql, parameters)
        return cursor.fetchall()


def _prepare(cursor: CursorWrapper, sql: str, count: int) -> str:
    """Return a call of the prepared statement, since planning it takes longer than running it."""
    names = _prepared.setdefault(cursor.db.connection, {})
    if sql not in names:
        name = f"answering_{len(names)}"
        numbered = sql % tuple(f"${n + 1}" for n in range(count))
        # It sets the connection up, and is not among a request's queries.
        with cursor.db.wrap_database_errors:
            cursor.cursor.execute(f"PREPARE {name} AS {numbered}")
        names[sql] = name
    return f"EXECUTE {names[sql]} ({', '.join(['%s'] * count)})"


def _build_deferred(
    model: type[ModelT], related: Mapping[str, Model] | None = None, **loaded: object
) -> ModelT:
    """Return an instance as `.only()` would: any other field is read when it is first used.

    It is put together as an unpickled one is, since a model's constructor is slow.
    """
    instance, state = model.__new__(model), ModelState()
    state.adding, state.db = False, DEFAULT_DB_ALIAS
    for name, row in (related or {}).items():
        state.fields_cache[name], loaded[f"{name}_id"] = row, row.pk
    vars(instance).update(loaded, _state=state)
    return instance
