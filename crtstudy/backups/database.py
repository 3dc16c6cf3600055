"""Dumping and loading tables as their migrations describe them, on SQLite or PostgreSQL."""

import base64
import json
from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager
from typing import IO, Any

from django.db import DataError, IntegrityError, connection
from django.db.migrations.loader import MigrationLoader
from django.db.migrations.recorder import MigrationRecorder
from django.db.models import AutoField, Case, DateField, Field, JSONField, Model, Value, When

from accounts.encryption import ENCRYPTED_PREFIX, WITHHELD
from common.errors import UserError
from common.tables import batched

Migration = tuple[str, str]
# A session would sign in whoever holds a backup; the rest is made again by itself.
TRANSIENT_MODELS = (
    "sessions.session",
    "accounts.try",
    "jobs.pulse",
    "crtstudy.submission",
    "recruitment.answerbitmap",
    "recruitment.untalliedrange",
    "recruitment.deletedanswers",
)
GENERATED_MODELS = ("contenttypes.contenttype", "auth.permission")
BATCH_SIZE = 2000


def list_migrations() -> list[Migration]:
    """Return the migrations that the database has applied."""
    return sorted(MigrationRecorder(connection).applied_migrations())


def list_models(migrations: Collection[Migration]) -> list[type[Model]]:
    """Return the models as of these migrations, so that an older database can be handled too."""
    loader = MigrationLoader(None)
    if unknown := set(migrations) - set(loader.graph.nodes):
        raise BackupError(
            f"This data is from a newer crtstudy (it has the migration {'.'.join(min(unknown))}). "
            "Upgrade first."
        )
    models = loader.project_state(list(migrations)).apps.get_models(include_auto_created=True)
    return [model for model in models if model._meta.managed and not model._meta.proxy]


def has_data() -> bool:
    """Return whether the database holds anything that a restore would destroy."""
    return any(
        model._base_manager.exists()
        for model in list_models(list_migrations())
        if model._meta.label_lower not in (*TRANSIENT_MODELS, *GENERATED_MODELS)
    )


def rebuild_tables(migrations: Collection[Migration]) -> None:
    """Drop our tables, and make those that the migrations describe.

    With no rows to change, each is made as it ends up, which is far quicker than migrating.
    """
    present, recorder = list_models(list_migrations()), MigrationRecorder(connection)
    recorder.ensure_schema()
    with connection.schema_editor() as editor:
        for model in present:
            editor.execute(editor.sql_delete_table % {"table": _quote(model)})
        for model in list_models(migrations):
            if not model._meta.auto_created:
                editor.create_model(model)
        recorder.flush()
        for app, name in sorted(migrations):
            recorder.record_applied(app, name)


@contextmanager
def read_snapshot() -> Iterator[None]:
    """Let every query in the block see the same moment, without holding up a writer."""
    is_sqlite = connection.vendor == "sqlite"
    # Not `atomic`, which on SQLite is set to take the write lock.
    begin = "BEGIN DEFERRED" if is_sqlite else "BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY"
    with connection.cursor() as cursor:
        cursor.execute(begin)
        try:
            # The moment is that of the first read.
            cursor.execute("SELECT COUNT(*) FROM django_migrations")
            yield
        finally:
            cursor.execute("ROLLBACK")
            if is_sqlite:
                # The log has grown meanwhile, and whoever commits next would have to copy it back.
                cursor.execute("PRAGMA wal_checkpoint(PASSIVE)")


def read_last_id(model: type[Model]) -> int | None:
    """Return the highest id ever given. An erased person's pseudonym, an id, must stay unused."""
    if not isinstance(model._meta.pk, AutoField):
        return None
    with connection.cursor() as cursor:
        if connection.vendor == "sqlite":
            cursor.execute(
                "SELECT MAX(seq) FROM sqlite_sequence WHERE name = %s", [model._meta.db_table]
            )
        else:
            cursor.execute(
                "SELECT pg_sequence_last_value(pg_get_serial_sequence(%s, %s))",
                [_quote(model), model._meta.pk.column],
            )
        return cursor.fetchone()[0]


def write_last_id(model: type[Model], last: int) -> None:
    """Set the table's id sequence to go on after `last`."""
    with connection.cursor() as cursor:
        if connection.vendor == "sqlite":
            cursor.execute("DELETE FROM sqlite_sequence WHERE name = %s", [model._meta.db_table])
            cursor.execute(
                "INSERT INTO sqlite_sequence VALUES (%s, %s)", [model._meta.db_table, last]
            )
        else:
            cursor.execute(
                "SELECT setval(pg_get_serial_sequence(%s, %s), %s)",
                [_quote(model), model._meta.pk.column, last],
            )


def _quote(model: type[Model]) -> str:
    return connection.ops.quote_name(model._meta.db_table)


def table_path(model: type[Model]) -> str:
    """Return the name of the model's table in the archive."""
    return f"tables/{model._meta.label_lower}.jsonl"


def dump_rows(model: type[Model], file: IO[bytes]) -> int:
    """Write the column names and then each row as a line of JSON. Returns the number of rows."""
    columns = [field.attname for field in model._meta.concrete_fields]
    encode, count = json.JSONEncoder(default=_encode_value).encode, 0
    file.write(f"{encode(columns)}\n".encode())
    rows = model._base_manager.order_by("pk").values_list("pk", *map(_withhold_secret, columns))
    # By pages and not by a cursor, which outside `atomic` PostgreSQL's driver would not stream.
    page = list(rows[:BATCH_SIZE])
    while page:
        file.write("".join(f"{encode(row[1:])}\n" for row in page).encode())
        count += len(page)
        page = list(rows.filter(pk__gt=page[-1][0])[:BATCH_SIZE])
    return count


def _withhold_secret(column: str) -> str | Case:
    """Return what to select for a column: of an encrypted secret, only whether there was one."""
    if not column.startswith(ENCRYPTED_PREFIX):
        return column
    return Case(When(**{column: ""}, then=Value("")), default=Value(WITHHELD))


def _encode_value(value: object) -> str:
    return base64.b64encode(value).decode() if isinstance(value, bytes | memoryview) else str(value)


def load_rows(model: type[Model], file: Iterable[bytes]) -> None:
    """Insert what `dump_rows` wrote.

    `model` comes from `list_models`, and is changed so that it keeps the rows' own times.
    """
    lines = map(json.loads, file)
    by_column = {field.attname: field for field in model._meta.concrete_fields}
    fields = [by_column[column] for column in next(lines)]
    for field in fields:
        if isinstance(field, DateField):
            field.auto_now = field.auto_now_add = False
    for batch in batched(lines, BATCH_SIZE):
        rows = [
            model(
                **{f.attname: _decode_value(f, value) for f, value in zip(fields, row, strict=True)}
            )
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


def _decode_value(field: Field, value: Any) -> Any:
    if value is None and isinstance(field, JSONField) and not field.null:
        return Value(None, JSONField())
    return None if value is None else field.to_python(value)


class BackupError(UserError):
    pass
