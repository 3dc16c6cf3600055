"""Writing many rows while the write lock is held, where the ORM is ten times too slow."""

from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from itertools import chain
from typing import Any

from django.db import DEFAULT_DB_ALIAS, connection, connections
from django.db.models import Model

from common.tables import batched

# What an older SQLite takes in one statement.
MAX_VALUES = 999

Rows = Iterable[Sequence[Any]]


def insert_rows(model: type[Model], columns: Sequence[str], rows: Rows) -> None:
    """Insert rows of plain values into a model's table. No column gets its field's default."""
    with connection.cursor() as cursor:
        for sql, values in _list_inserts(model, columns, rows):
            cursor.execute(sql, values)


def insert_returning_ids(model: type[Model], columns: Sequence[str], rows: Rows) -> list[int]:
    """Insert rows as `insert_rows` does, and return their ids in the same order."""
    ids: list[int] = []
    with connection.cursor() as cursor:
        for sql, values in _list_inserts(model, columns, rows):
            cursor.execute(f"{sql} RETURNING id", values)
            ids += sorted(pk for (pk,) in cursor.fetchall())
    return ids


def prepare_insert(model: type[Model], instances: Iterable[Model]) -> partial[None]:
    """Do the slow part of saving new instances now, and return a function that does the rest."""
    fields = [field for field in model._meta.concrete_fields if not field.primary_key]
    database = connections[DEFAULT_DB_ALIAS]
    rows = [
        [field.get_db_prep_save(field.pre_save(instance, True), database) for field in fields]
        for instance in instances
    ]
    return partial(insert_rows, model, [str(field.column) for field in fields], rows)


def update_rows(model: type[Model], columns: Sequence[str], rows: Rows) -> None:
    """Set these columns. Each row has a plain value for each of them, and then its id."""
    types = {f.column: f.db_type(connection) for f in model._meta.concrete_fields}
    changes = ", ".join(
        f"{connection.ops.quote_name(column)} = CAST(new.column{number} AS {types[column]})"
        for number, column in enumerate(columns, 1)
    )
    update, width = f"UPDATE {model._meta.db_table} SET {changes}", len(columns) + 1
    with connection.cursor() as cursor:
        for sql, values in _list_values(width, rows):
            cursor.execute(f"{update} FROM ({sql}) new WHERE id = new.column{width}", values)


def _list_inserts(
    model: type[Model], columns: Sequence[str], rows: Rows
) -> Iterator[tuple[str, list[Any]]]:
    names = ", ".join(map(connection.ops.quote_name, columns))
    for sql, values in _list_values(len(columns), rows):
        yield f"INSERT INTO {model._meta.db_table} ({names}) {sql}", values


def _list_values(width: int, rows: Rows) -> Iterator[tuple[str, list[Any]]]:
    places = f"({', '.join(['%s'] * width)})"
    for batch in batched(rows, MAX_VALUES // width):
        yield "VALUES " + ", ".join([places] * len(batch)), list(chain(*batch))
