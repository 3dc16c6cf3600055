"""A table's rows as lines of JSON, in flat memory."""

import base64
import json
from collections.abc import Iterable
from itertools import islice
from typing import IO, Any

from django.db import DataError, IntegrityError
from django.db.models import DateField, Field, JSONField, Model, Value

from crtstudy.backups import BackupError

BATCH = 2000


def name_table(model: type[Model]) -> str:
    return f"tables/{model._meta.label_lower}.jsonl"


def write_rows(model: type[Model], file: IO[bytes]) -> int:
    """The first line names the columns. Returns the number of rows."""
    columns = [field.attname for field in model._meta.concrete_fields]
    encode, count = json.JSONEncoder(default=_spell).encode, 0
    file.write(f"{encode(columns)}\n".encode())
    rows = model._base_manager.order_by("pk").values_list("pk", *columns)
    # By pages and not by a cursor, which outside `atomic` PostgreSQL's driver would not stream.
    page = list(rows[:BATCH])
    while page:
        file.write("".join(f"{encode(row[1:])}\n" for row in page).encode())
        count += len(page)
        page = list(rows.filter(pk__gt=page[-1][0])[:BATCH])
    return count


def _spell(value: object) -> str:
    return base64.b64encode(value).decode() if isinstance(value, bytes | memoryview) else str(value)


def insert_rows(model: type[Model], file: Iterable[bytes]) -> None:
    """`model` comes from `list_models`, and is changed so that it keeps the rows' own times."""
    lines = map(json.loads, file)
    by_column = {field.attname: field for field in model._meta.concrete_fields}
    fields = [by_column[column] for column in next(lines)]
    for field in fields:
        if isinstance(field, DateField):
            field.auto_now = field.auto_now_add = False
    while batch := list(islice(lines, BATCH)):
        rows = [
            model(**{f.attname: _read(f, value) for f, value in zip(fields, row, strict=True)})
            for row in batch
        ]
        try:
            model._base_manager.bulk_create(rows)
        except (DataError, IntegrityError, ValueError) as error:
            # SQLite keeps what PostgreSQL won't, such as a text longer than its column.
            raise BackupError(
                f"This database refuses a row of {model._meta.db_table}, with an id from "
                f"{rows[0].pk} to {rows[-1].pk}: {str(error).splitlines()[0]}. Mend it where the "
                "backup was made, and back up again."
            ) from None


def _read(field: Field, value: Any) -> Any:
    if value is None and isinstance(field, JSONField) and not field.null:
        return Value(None, JSONField())
    return None if value is None else field.to_python(value)
