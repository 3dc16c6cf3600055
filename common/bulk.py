"""Writing and deleting many rows in short steps, between which participants' answers get in.

SQLite has one write lock, and no queue for it: whoever finds it taken sleeps and tries again. So
short transactions alone are not enough. The lock must also stay free for long enough that all the
sleepers get their turn.

Inside another transaction these functions still work, but nobody gets in between. Never feed them
from `.iterator()`: SQLite refuses a write once another has overtaken a read that is still open.
"""

import threading
import time
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext
from functools import partial
from graphlib import TopologicalSorter
from itertools import islice
from typing import Any, TypeVar

from django.db import connection, transaction
from django.db.models import CASCADE, SET_NULL, Model, QuerySet
from django.db.models.deletion import get_candidate_relations_to_delete

from common.rows import insert_rows

T = TypeVar("T")
Guard = Callable[[], AbstractContextManager[object]]
"""What each step enters first, to lock or check something. `Attempt.writing` is one."""

STEP_SECONDS, COMMIT_SECONDS, MAX_PAUSE_SECONDS = 0.05, 0.2, 0.25
FIRST_STEP_ROWS, MAX_STEP_ROWS = 250, 10_000


class _Pause(threading.local):
    ends_at = 0.0


_pause = _Pause()


@contextmanager
def write_step() -> Iterator[None]:
    """Open a transaction, once the lock has been left to others for as long as the last one took.

    Time spent on preparing this step counts towards that.
    """
    is_pausing = connection.vendor == "sqlite" and not connection.in_atomic_block
    if is_pausing:
        time.sleep(max(0, _pause.ends_at - time.monotonic()))
    start = time.monotonic()
    with transaction.atomic():
        yield
    if is_pausing:
        now = time.monotonic()
        _pause.ends_at = now + min(now - start, MAX_PAUSE_SECONDS)


def write_in_steps(
    rows: Iterable[T],
    write: Callable[[list[T]], object],
    guard: Guard = nullcontext,
    *,
    first: int = FIRST_STEP_ROWS,
) -> None:
    """Call `write` with one part of the rows after another, each in a transaction of its own.

    The parts grow or shrink from `first` rows until each takes `STEP_SECONDS`. A generator of rows
    runs between the transactions.
    """
    remaining, size = iter(rows), first
    while part := list(islice(remaining, size)):
        with write_step(), guard():
            start = time.monotonic()
            write(part)
            written = time.monotonic()
        # The commit has a limit of its own: a slow disk takes its time however small the step is.
        share = max((written - start) / STEP_SECONDS, (time.monotonic() - written) / COMMIT_SECONDS)
        fitting = int(size / max(share, 1e-6))
        # The floor keeps a step's fixed costs from shrinking it to nothing on a busy machine.
        size = max(1, first // 10, min(fitting, 2 * size, MAX_STEP_ROWS))


def create_in_steps(rows: Iterable[Model], guard: Guard = nullcontext) -> None:
    """Save new instances of one model, which get their ids."""
    write_in_steps(rows, lambda part: type(part[0])._base_manager.bulk_create(part), guard)


def insert_in_steps(
    model: type[Model],
    columns: Sequence[str],
    rows: Iterable[Sequence[object]],
    guard: Guard = nullcontext,
) -> None:
    """Insert rows of plain values as `insert_rows` does, ten times as fast as instances."""
    write_in_steps(rows, partial(insert_rows, model, columns), guard)


def delete_in_steps(rows: QuerySet[Any], guard: Guard = nullcontext) -> None:
    """Delete rows with all that cascades from them, the dependent rows first.

    An interrupted call can be repeated. The caller makes sure that nothing else refers to them,
    which only the database checks, and that `rows` does not choose by the dependent rows.
    """
    for table in reversed(_list_cascade(rows)):
        ids = list(table.order_by().values_list("pk", flat=True))
        write_in_steps(ids, partial(_delete_by_id, table.model), guard)


def exceeds_cascade(rows: QuerySet[Any], limit: int) -> bool:
    """Return whether deleting the rows would take more than `limit` rows, without counting all."""
    for table in _list_cascade(rows):
        if (limit := limit - table.order_by()[: limit + 1].count()) < 0:
            return True
    return False


def _list_cascade(rows: QuerySet[Any]) -> list[QuerySet[Any]]:
    """Return the rows and all that cascades from them, each table after those that it refers to."""
    tables: dict[type[Model], list[QuerySet[Any]]] = defaultdict(list)

    def follow(model: type[Model], path: str) -> None:
        for relation in _list_relations(model):
            if relation.on_delete is CASCADE and (child := relation.related_model) is not model:
                lookup = f"{relation.field.name}__{path}"
                tables[child].append(child._base_manager.filter(**{lookup: rows.values("pk")}))
                follow(child, lookup)

    follow(rows.model, "in")
    order = TopologicalSorter(dict.fromkeys(tables, ()))
    for model in tables:
        for relation in _list_relations(model):
            if (child := relation.related_model) in tables and child is not model:
                order.add(child, model)
    return [rows, *(table for model in order.static_order() for table in tables[model])]


def _list_relations(model: type[Model]) -> list[Any]:
    return list(get_candidate_relations_to_delete(model._meta))


def _delete_by_id(model: type[Model], ids: list[Any]) -> None:
    rows, relations = model._base_manager.filter(pk__in=ids), _list_relations(model)
    if any(relation.related_model is model for relation in relations):
        rows.delete()
        return
    for relation in relations:
        if relation.on_delete is SET_NULL:
            name, referring = relation.field.name, relation.related_model._base_manager
            referring.filter(**{f"{name}__in": ids}).update(**{name: None})
    # An ordinary delete would load each row, to look for dependent ones that have gone.
    rows._raw_delete(rows.db)
