"""Which version of a result an edit goes into, and removing old versions.

An edit revises the latest version, so that it stores no more than itself. Once a study, a model
or an experiment builds on a version's labels, they never change: the next edit starts a new one.
If the old version's files had not caught up with its labels by then, a job of its own redraws them.
"""

from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import ExitStack
from copy import copy
from functools import partial

from django.core.files.storage import default_storage
from django.db import models, transaction

from accounts.audit import record_event
from accounts.models import User
from analysis.label_rows import compare_labels, read_label_rows, staging_labels
from analysis.locks import lock_results
from analysis.models import LabelSetBasis, Override, Result
from analysis.results import start_analysis, start_redraw, start_revision
from analysis.reviews import last_edit_number, list_label_rows, load_basis
from annotation.studies.models import LabelSet, Study
from common.bulk import write_step
from common.errors import UserError
from common.files import delete_stored_folder
from common.formatting import format_list, quote
from common.rows import prepare_insert
from jobs.models import OPEN_STATES, Job
from jobs.staging import discard, publish

MAX_NAMES_SHOWN = 3
# The edits that take effect without a new analysis.
INSTANT_ACTIONS = ("move", "rename", "undo", "accept", "reject", "amend")

Write = Callable[[], object]
"""A write that was prepared outside a transaction, to be made inside one."""


def save_edits(study: Study, author: str, overrides: Sequence[Override]) -> Job:
    """Store edits, put them into the latest labels, and return the job that rescores.

    The caller holds `lock_results`. Should the labels not get written, the job writes them.
    """
    insert, latest = prepare_insert(Override, overrides), study.results.first()
    with write_step():
        insert()
        job = start_revision(study) if latest else start_analysis(study, author)
    if latest and study.kind != Study.Kind.WALK:
        _apply_new_edits(latest, author)
    return job


def list_label_sets(result: Result) -> models.QuerySet[LabelSet]:
    """Return a version's label sets."""
    return result.study.label_sets.filter(version=result.version)


def list_dependants(result: Result) -> list[models.Model]:
    """Return the first few studies, models, experiments and jobs that use a version's labels."""
    ids = list(list_label_sets(result).values_list("pk", flat=True))
    users = [Job.objects.filter(arguments__label_set_id__in=ids, state__in=OPEN_STATES)]
    users += _list_referring_rows(ids)
    return [row for rows in users for row in rows[:MAX_NAMES_SHOWN]] if ids else []


def list_removal_blockers(result: Result) -> list[str]:
    """Return the reasons why a version can't be removed."""
    blockers = []
    if not result.study.results.filter(version__gt=result.version).exists():
        blockers.append(f"Version {result.version} is the latest.")
    if dependants := list_dependants(result):
        names = format_list((quote(str(row)) for row in dependants), MAX_NAMES_SHOWN)
        blockers.append(f"The labels of version {result.version} are used by {names}.")
    return blockers


def remove_version(result: Result, user: User) -> None:
    """Delete an old version with its files and labels, and log that. Answers and edits stay."""
    study = result.study
    with lock_results(study), write_step():
        if not (stored := study.results.filter(pk=result.pk).first()):
            return
        if blockers := list_removal_blockers(stored):
            raise UserError(" ".join([*blockers, "So it can't be removed."]))
        record_event(study.team, user, "deleted", f"Removed {stored} of the result of “{study}”.")
        _delete(stored)


def remove_old_versions(study: Study, user: User) -> int:
    """Remove every version that can be removed, and return how many that was."""
    removable = [result for result in study.results.all() if not list_removal_blockers(result)]
    for result in removable:
        remove_version(result, user)
    return len(removable)


def prepare_retirement(result: Result) -> list[Write]:
    """Return the writes that make the labels of a version those that its files describe.

    That is for one that gets a successor, and is not in use. One that never got files of its own
    is dropped.
    """
    if result.has_borrowed_files():
        return [partial(_delete, result)]
    ahead = _list_bases(result).exclude(last_edit=result.last_edit)
    return [write for basis in ahead for write in _prepare_labels(basis, result.last_edit)]


def list_held_edits(result: Result) -> list[int]:
    """Return the numbers of the edits that a version's labels hold, in order.

    Beyond those of its files, they are the ones that took effect without an analysis.
    """
    last = _list_bases(result).aggregate(last=models.Max("last_edit"))["last"] or 0
    edits = result.study.overrides.filter(number__lte=max(last, result.last_edit))
    held, analysed = [], set()
    for number, action, subject in edits.values_list("number", "action", "subject"):
        if action not in INSTANT_ACTIONS or (action == "undo" and subject in analysed):
            analysed.add(str(number))
        if number <= result.last_edit or str(number) not in analysed:
            held.append(number)
    return held


def discard_files(study: Study, folder: str, files: Collection[str]) -> None:
    """Delete a folder of results after the commit, but for the files that a version still lists."""
    if lists := list(study.results.filter(folder=folder).values_list("files", flat=True)):
        for name in set(files).difference(*lists):
            transaction.on_commit(partial(default_storage.delete, f"{folder}/{name}"))
    else:
        transaction.on_commit(partial(delete_stored_folder, folder))


def _apply_new_edits(latest: Result, author: str) -> None:
    held = _list_bases(latest).aggregate(last=models.Min("last_edit"))["last"]
    new = latest.study.overrides.filter(number__gt=latest.last_edit if held is None else held)
    if edited := set(new.filter(action__in=INSTANT_ACTIONS).values_list("population", "action")):
        # A version without a basis was made when versions never changed.
        if (held is None and list_label_sets(latest).exists()) or list_dependants(latest):
            latest = _fork(latest, author)
        while not _update_labels(latest, edited):
            latest = _fork(latest, author)


def _update_labels(result: Result, edited: set[tuple[str, str]]) -> bool:
    """Rewrite the label sets of the `edited` populations, unless they have just come into use.

    Returns whether it did. An undo may be of any population's.
    """
    last_edit, populations = last_edit_number(result.study), {name for name, _ in edited}
    has_undo = any(action == "undo" for _, action in edited)
    writes = [
        write
        for basis in _list_bases(result).defer("proposed").select_related("label_set__study")
        if has_undo or populations.intersection(basis.populations)
        for write in _prepare_labels(basis, last_edit)
    ]
    with write_step():
        if list_dependants(result):
            return False
        for write in writes:
            write()
        _list_bases(result).update(last_edit=last_edit)
    return True


def _list_bases(result: Result) -> models.QuerySet[LabelSetBasis]:
    return LabelSetBasis.objects.filter(label_set__in=list_label_sets(result))


def _prepare_labels(basis: LabelSetBasis, last_edit: int) -> list[Write]:
    changes = compare_labels(basis.label_set, list_label_rows(basis, last_edit))
    stored = LabelSetBasis.objects.filter(pk=basis.pk)
    return [changes.write, partial(stored.update, last_edit=last_edit)]


def _fork(result: Result, author: str) -> Result:
    """Return a new version with copies of the labels, and these files until it has its own."""
    fork, twins = copy(result), []
    fork.pk, fork.version, fork.author = None, result.version + 1, author
    with ExitStack() as staged:
        for label_set in list_label_sets(result):
            basis, twin = load_basis(label_set), copy(label_set)
            twin.pk, twin.version = None, fork.version
            staged.enter_context(staging_labels(twin, read_label_rows(label_set).values()))
            basis.pk, basis.label_set = None, twin
            basis.save(force_insert=True)
            twins.append(twin)
        with write_step():
            fork.save(force_insert=True)
            for twin in twins:
                publish(twin)
            start_redraw(result)
    return fork


def _delete(result: Result) -> None:
    study, folder, files = result.study, result.folder, result.files
    for label_set in list_label_sets(result):
        discard(label_set)
    result.delete()
    discard_files(study, folder, files)


def _list_referring_rows(label_set_ids: list[int]) -> Iterator[models.QuerySet]:
    for relation in LabelSet._meta.related_objects:
        if relation.on_delete is not models.CASCADE:
            rows = relation.related_model._default_manager
            yield rows.filter(**{f"{relation.field.name}__in": label_set_ids})
