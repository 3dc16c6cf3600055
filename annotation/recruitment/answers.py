"""A participant's items, saving their answers, and finishing a task."""

import random
from collections.abc import Sequence
from dataclasses import dataclass, fields
from datetime import datetime
from functools import lru_cache
from typing import Any

from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone
from django.utils.translation import get_language

from annotation.recruitment import sql
from annotation.recruitment.attention_checks import has_failed_checks
from annotation.recruitment.browsers import find_sealed_items, resolve_browser_conflicts
from annotation.recruitment.claims import end_participation, lock_population
from annotation.recruitment.models import FIRST_BROWSER, Answer, Participant
from annotation.studies.models import Item, Slot, Task
from annotation.task_types import load_task_type
from annotation.task_types.base import MAX_MILLISECONDS, AnswerValue, InvalidAnswerError, TaskType
from common.errors import UserError

MAX_ANSWERS_PER_REQUEST = 500
MAX_SEQUENCE = 2**53


class TaskClosedError(UserError):
    """The answer is to a task that the participant is not on, as from a forgotten second tab."""


class SealedItemError(InvalidAnswerError):
    """Another browser has completed the item, or the board that it is on."""


class TaskUnfinishedError(UserError):
    """The participant asked to finish a task that still has unanswered items."""


@dataclass(frozen=True)
class SubmittedAnswer:
    """One answer as a browser sends it. `sequence` orders a browser's answers to an item."""

    item: int
    sequence: int
    value: AnswerValue
    milliseconds: int

    def __post_init__(self) -> None:
        numbers = (self.item, self.sequence, self.milliseconds)
        if not all(type(number) is int and 0 <= number <= MAX_SEQUENCE for number in numbers):
            raise InvalidAnswerError("An answer's item, sequence and time must be whole numbers.")
        if not isinstance(self.value, dict):
            raise InvalidAnswerError("An answer's value must be an object.")


@dataclass(frozen=True)
class RefusedAnswer:
    """An answer that was not stored, by its index in the request.

    `late` means that its task is closed, and `sealed` that another browser has completed its item.
    """

    index: int
    reason: str
    late: bool
    sealed: bool


@dataclass(frozen=True)
class AnswerReceipt:
    """The reply to a browser's queue. Every answer that is not in `refused` has been committed."""

    refused: list[RefusedAnswer]
    position: int
    sequences: dict[int, int]
    """Of this browser's latest answers, by which a tab sees that another has been at work."""


def find_current_task(participant: Participant) -> Task:
    """Return the task that a participant who has started is on."""
    return Task.objects.get(
        study__populations=participant.population_id, position=participant.position
    )


def find_own_slot(participant: Participant) -> QuerySet[Slot]:
    """Return the participant's slot, as a queryset of at most one.

    A preview gets the first slot, and never one of a control arm.
    """
    if participant.is_preview:
        slots = Slot.objects.filter(population=participant.population_id)
        return Slot.objects.filter(pk__in=slots.order_by("arm", "number")[:1])
    return Slot.objects.filter(claims__participant=participant)


def find_own_items(participant: Participant) -> QuerySet[Item]:
    """Return the items of the participant's slot, in all tasks."""
    return Item.objects.filter(slot__in=find_own_slot(participant))


def list_items(participant: Participant, task: Task) -> list[Item]:
    """Return the participant's items in a task, in an order of their own that survives a reload."""
    own_items = find_own_items(participant).filter(task=task)
    dealt_items = list(own_items.select_related("image").order_by("pk"))
    items = load_task_type(task).choose_items(dealt_items, participant.token)
    random.Random(f"{participant.token}:{task.pk}").shuffle(items)
    return items


def latest_answers(participant: Participant, task: Task) -> dict[int, Answer]:
    """Return the participant's latest answer to each item of a task, by item id."""
    answers = participant.answers.filter(item__task=task).order_by("sequence")
    return {answer.item_id: answer for answer in answers}


def receive_answers(participant: Participant, submitted: object, browser: int) -> AnswerReceipt:
    """Store the answers from a browser's queue, and return a receipt that lists any refused."""
    if not isinstance(submitted, list) or len(submitted) > MAX_ANSWERS_PER_REQUEST:
        raise InvalidAnswerError(f"Send a list of at most {MAX_ANSWERS_PER_REQUEST} answers.")
    try:
        answers = [_parse_answer(answer) for answer in submitted]
        receipt, refused = save_answers(participant, answers, browser), []
    except (InvalidAnswerError, TaskClosedError):
        receipt, refused = None, _save_individually(participant, submitted, browser)
    return receipt or AnswerReceipt(
        refused, *sql.fetch_position_and_sequences(participant, browser)
    )


def save_answers(
    participant: Participant, submitted: Sequence[SubmittedAnswer], browser: int = FIRST_BROWSER
) -> AnswerReceipt | None:
    """Store all of these answers or none. Sending any of them again changes nothing.

    Return their receipt where it comes at no cost: for someone on the task with one browser.
    """
    if len(submitted) > MAX_ANSWERS_PER_REQUEST:
        raise InvalidAnswerError(f"Send at most {MAX_ANSWERS_PER_REQUEST} answers at a time.")
    items = sql.fetch_items(participant, {answer.item for answer in submitted})
    if any(answer.item not in items for answer in submitted):
        raise InvalidAnswerError("That item is not one of yours.")
    tasks = {item.task_id for item in items.values()}
    if len(tasks) != 1:
        raise InvalidAnswerError("Send at least one answer, and answers to one task at a time.")
    task_type = _get_task_type(participant, tasks.pop())
    rows = [
        sql.AnswerRow(
            answer.item,
            answer.sequence,
            task_type.clean_answer(answer.value, items[answer.item], participant.token),
            min(answer.milliseconds, MAX_MILLISECONDS),
        )
        for answer in submitted
    ]
    task = task_type.task
    if browser == FIRST_BROWSER and (sequences := sql.append_answers(participant, task, rows)):
        return AnswerReceipt([], task.position, sequences)
    _save_under_lock(participant, task_type, rows, browser)
    return None


def finish_task(participant: Participant, position: int) -> None:
    """Close the task at `position` once every item is answered. A repeat changes nothing."""
    on_task = _filter_on_task(participant, position)
    # Answers are checked before the lock that all finishers queue for. One that comes in between
    # changes `active_at`, and they are checked again.
    while times := list(on_task.values_list("active_at", flat=True)):
        tasks = list(Task.objects.filter(study__populations=participant.population_id))
        started_at = None
        if not participant.is_preview:
            _require_answers(participant, tasks[position])
            started_at = _find_start_of_task(participant, position)
        is_last = not any(list_items(participant, task) for task in tasks[position + 1 :])
        with transaction.atomic():
            study, now = lock_population(participant.population_id).study, timezone.now()
            if not on_task.filter(active_at=times[0]).update(position=position + 1, active_at=now):
                continue
            if started_at:
                participant.finished_tasks.create(
                    task=tasks[position], started_at=started_at, finished_at=now
                )
            if study.exit_on_failed_checks and has_failed_checks(participant):
                failed = Participant.State.FAILED_CHECKS
                end_participation(participant, failed, usable=False, payable=False)
            elif is_last:
                end_participation(participant, Participant.State.COMPLETED, position=len(tasks))
        break
    participant.refresh_from_db()


def finish_practice(participant: Participant, position: int) -> None:
    """Mark the practice for the task at `position` as done."""
    _filter_on_task(participant, position).update(practised=position + 1, active_at=timezone.now())


@transaction.atomic
def _save_under_lock(
    participant: Participant, task_type: TaskType, rows: Sequence[sql.AnswerRow], browser: int
) -> None:
    """Store answers the slower way, for someone who has several browsers or has left the task."""
    is_on_task = _filter_on_task(participant, task_type.task.position).update(
        active_at=timezone.now()
    )
    own_answers = Answer.with_set_aside.filter(participant=participant, browser=browser)
    stored = set(own_answers.values_list("item", "sequence"))
    if new_rows := [row for row in rows if (row.item, row.sequence) not in stored]:
        if not is_on_task:
            # Groups changed after the categories were seen would no longer be the person's own.
            raise TaskClosedError("That task is not open.")
        items = {row.item for row in new_rows}
        if items & find_sealed_items(participant, task_type, browser):
            raise SealedItemError("That was answered in another browser, and can't be changed.")
        answers = (
            Answer(
                participant_id=participant.pk,
                item_id=row.item,
                sequence=row.sequence,
                value=row.value,
                milliseconds=row.milliseconds,
                browser=browser,
            )
            for row in new_rows
        )
        Answer.objects.bulk_create(answers, ignore_conflicts=True)
        resolve_browser_conflicts(participant, task_type, browser, items)


def _get_task_type(participant: Participant, task_id: int) -> TaskType:
    """Return the task's type, cached in the process since a launched task never changes."""
    load = _load_cached_task_type.__wrapped__ if participant.is_preview else _load_cached_task_type
    return load(task_id, get_language(), participant.population.entry_key)


@lru_cache(maxsize=32)
def _load_cached_task_type(task_id: int, language: str, entry_key: str) -> TaskType:
    """Load a task type. The last two arguments are only for the cache's key.

    A task type's labels are in one language, and after a restore an id may be another study's.
    """
    return load_task_type(Task.objects.get(pk=task_id))


def _require_answers(participant: Participant, task: Task) -> None:
    task_type = load_task_type(task)
    answers = participant.answers.filter(item__task=task).order_by("sequence")
    values = dict(answers.values_list("item", "value"))
    missing = sum(
        item.pk not in values or not task_type.is_final(values[item.pk])
        for item in list_items(participant, task)
    )
    if missing:
        raise TaskUnfinishedError(f"Pictures still without an answer: {missing}.")


def _find_start_of_task(participant: Participant, position: int) -> datetime:
    previous = participant.finished_tasks.order_by("pk").last() if position else None
    return previous.finished_at if previous else participant.claim.created_at


def _filter_on_task(participant: Participant, position: int) -> QuerySet[Participant]:
    return Participant.with_previews.filter(
        pk=participant.pk, state=Participant.State.STARTED, position=position
    )


def _save_individually(
    participant: Participant, submitted: Sequence[Any], browser: int
) -> list[RefusedAnswer]:
    # One bad answer would otherwise hold up, for ever, all those that are queued with it.
    refused = []
    for index, answer in enumerate(submitted):
        try:
            save_answers(participant, [_parse_answer(answer)], browser)
        except (InvalidAnswerError, TaskClosedError) as error:
            late, sealed = isinstance(error, TaskClosedError), isinstance(error, SealedItemError)
            refused.append(RefusedAnswer(index, str(error), late, sealed))
    return refused


def _parse_answer(submitted: Any) -> SubmittedAnswer:
    names = [field.name for field in fields(SubmittedAnswer)]
    if not isinstance(submitted, dict) or not all(name in submitted for name in names):
        raise InvalidAnswerError(f"An answer needs: {', '.join(names)}.")
    return SubmittedAnswer(*(submitted[name] for name in names))
