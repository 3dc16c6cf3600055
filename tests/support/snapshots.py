"""Building a study once, and giving each later test its own copy of the rows and files."""

import inspect
import shutil
import tempfile
from dataclasses import dataclass
from datetime import datetime
from functools import cache, partial, wraps

from django.apps import apps
from django.conf import settings
from django.core.cache import cache as django_cache
from django.core.files.storage import FileSystemStorage, default_storage
from django.core.management.color import no_style
from django.db import connection
from django.test import override_settings
from django.utils import timezone

from accounts.models import Event, KeyFingerprint, User
from annotation.recruitment.answers import _load_cached_task_type
from inference.vlm.models import Endpoint


@dataclass(frozen=True)
class Snapshot:
    """What a builder returned, and the rows and files that it added."""

    result: object
    rows: dict[str, list[dict]]
    folder: str
    taken_at: datetime

    @classmethod
    def take(cls, build, folder):
        """Call `build`, which may only add rows. Its files go to `folder`."""
        before = _read_rows()
        with override_settings(MEDIA_ROOT=folder):
            result = build()
        added = {}
        for table, rows in _read_rows().items():
            assert rows[: len(before[table])] == before[table], f"It changed old rows of {table}."
            if new_rows := rows[len(before[table]) :]:
                added[table] = new_rows
        return cls(result, added, str(folder), timezone.now())

    def restore_rows(self, team=None):
        """Insert the rows, with their times moved on as if they had just been made.

        Given a `team`, they become its own, and their events follow those that it has.
        """
        age = timezone.now() - self.taken_at
        with connection.cursor() as cursor:
            for table, rows in self.rows.items():
                columns = list(rows[0])
                if team and "team_id" in columns:
                    rows = [row | {"team_id": team.pk} for row in rows]
                if team and table == Event._meta.db_table:
                    columns.remove("id")
                moved = [
                    [row[c] + age if isinstance(row[c], datetime) else row[c] for c in columns]
                    for row in rows
                ]
                names, places = '", "'.join(columns), ", ".join(["%s"] * len(columns))
                cursor.executemany(f'INSERT INTO "{table}" ("{names}") VALUES ({places})', moved)
            filled = [model for model in _list_models() if model._meta.db_table in self.rows]
            for statement in connection.ops.sequence_reset_sql(no_style(), filled):
                cursor.execute(statement)
        # These go by a population's entry key, which all copies share.
        _load_cached_task_type.cache_clear()
        django_cache.clear()

    def restore_files(self):
        shutil.copytree(self.folder, settings.MEDIA_ROOT, dirs_exist_ok=True)


def built_once(build):
    """Make a builder of a team's study restore its first one when asked for the same again.

    That is done in a test's transaction, while the database has only accounts and endpoints. A test
    that patches what the builder calls needs `build.__wrapped__`.
    """
    snapshots, signature = {}, inspect.signature(build)

    @wraps(build)
    def build_or_restore(team, *arguments, **options):
        build_now = partial(build, team, *arguments, **options)
        if not _is_blank_slate():
            return build_now()
        call = signature.bind(team.name, *arguments, **options)
        call.apply_defaults()
        key = repr((call.arguments, _describe_conditions()))
        if snapshot := snapshots.get(key):
            snapshot.restore_rows(team)
        else:
            folder = tempfile.mkdtemp(dir=settings.HOME, prefix="snapshot-")
            snapshot = snapshots[key] = Snapshot.take(build_now, folder)
        snapshot.restore_files()
        return type(snapshot.result).objects.get(pk=snapshot.result.pk)

    return build_or_restore


@cache
def _list_models():
    models = apps.get_models(include_auto_created=True)
    of_django = ("admin", "auth", "contenttypes", "sessions")
    return [model for model in models if model._meta.app_label not in of_django]


def _read_rows():
    rows = {}
    with connection.cursor() as cursor:
        for model in _list_models():
            cursor.execute(f'SELECT * FROM "{model._meta.db_table}" ORDER BY 1')
            columns = [column[0] for column in cursor.description]
            rows[model._meta.db_table] = [
                {
                    column: bytes(value) if isinstance(value, memoryview) else value
                    for column, value in zip(columns, row, strict=True)
                }
                for row in cursor.fetchall()
            ]
    return rows


def _is_blank_slate():
    if not connection.in_atomic_block:
        return False
    filled = " OR ".join(
        f'EXISTS (SELECT 1 FROM "{model._meta.db_table}")'
        for model in _list_models()
        if model._meta.app_label != "accounts" and model is not Endpoint
    )
    with connection.cursor() as cursor:
        cursor.execute(f"SELECT {filled}")
        (is_filled,) = cursor.fetchone()
    return not is_filled and isinstance(default_storage, FileSystemStorage)


def _describe_conditions():
    """All that a study depends on, other than its builder's arguments."""
    from tests.support.analyses import render, resampling

    return (
        sorted(User.objects.values_list("username", "email")),
        KeyFingerprint.objects.exists(),
        render.save_figure.__name__,
        resampling.BUDGET,
    )
