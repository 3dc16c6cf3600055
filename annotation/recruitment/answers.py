"""A participant's work: their items, their answers, and the step to the next task."""

import random
from collections.abc import Sequence
from dataclasses import dataclass

from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone

from accounts.errors import UserError
from annotation.recruitment.claims import lock_population, recount_slot
from annotation.recruitment.models import Answer, Participant
from annotation.studies.models import Item, Task
from annotation.task_types import load_task_type
from annotation.task_types.base import InvalidAnswerError, Value

MAX_ANSWERS_AT_ONCE = 500
MAX_SEQUENCE = 2**53
MAX_MILLISECONDS = 2**31 - 1


class TaskOverError(UserError):
    """The answer is to a task that the participant is not on, as from a forgotten second tab."""


class TaskUnfinishedError(UserError):
    pass


@dataclass(frozen=True)
class SentAnswer:
    item: int
    sequence: int
    value: Value
    milliseconds: int

    def __post_init__(self) -> None:
        numbers = (self.item, self.sequence, self.milliseconds)
        if not all(type(number) is int and 0 <= number <= MAX_SEQUENCE for number in numbers):
            raise InvalidAnswerError("An answer's item, sequence and time must be whole numbers.")
        if not isinstance(self.value, dict):
            raise InvalidAnswerError("An answer's value must be an object.")


def find_task(participant: Participant) -> Task:
    """The task that a participant who has started is on."""
    return Task.objects.get(
        study__populations=participant.population_id, position=participant.position
    )


def list_items(participant: Participant, task: Task) -> list[Item]:
    """The task's items, in an order that is this person's own and the same after a reload."""
    theirs = Item.objects.filter(task=task, slot__claims__participant=participant)
    items = list(theirs.select_related("image").order_by("pk"))
    random.Random(f"{participant.token}:{task.pk}").shuffle(items)
    return items


def find_standing_answers(participant: Participant, task: Task) -> dict[int, Answer]:
    answers = participant.answers.filter(item__task=task).order_by("sequence")
    return {answer.item_id: answer for answer in answers}


def save_answers(participant: Participant, sent: Sequence[SentAnswer]) -> None:
    """Store all of these answers or none. Sending any of them again changes nothing."""
    if len(sent) > MAX_ANSWERS_AT_ONCE:
        raise InvalidAnswerError(f"Send at most {MAX_ANSWERS_AT_ONCE} answers at a time.")
    theirs = Item.objects.filter(slot__claims__participant=participant).select_related("task")
    items = theirs.in_bulk({answer.item for answer in sent})
    if any(answer.item not in items for answer in sent):
        raise InvalidAnswerError("That item is not one of yours.")
    kinds = {item.task_id: load_task_type(item.task) for item in items.values()}
    rows = []
    for answer in sent:
        item = items[answer.item]
        rows.append(
            Answer(
                participant=participant,
                item=item,
                sequence=answer.sequence,
                value=kinds[item.task_id].read_answer(answer.value, item, participant.token),
                milliseconds=min(answer.milliseconds, MAX_MILLISECONDS),
            )
        )
    if len(kinds) != 1:
        raise InvalidAnswerError("Send at least one answer, and answers to one task at a time.")
    _append(participant, rows[0].item.task.position, rows)


@transaction.atomic
def _append(participant: Participant, position: int, rows: list[Answer]) -> None:
    # The update also locks the participant, so an answer can't slip in as the task is closed.
    if _on_task(participant, position).update(active_at=timezone.now()):
        Answer.objects.bulk_create(rows, ignore_conflicts=True)
        return
    stored = set(participant.answers.values_list("item", "sequence"))
    if any((row.item_id, row.sequence) not in stored for row in rows):
        # Groups changed after the categories were seen would no longer be the person's own.
        raise TaskOverError("That task is not open.")


@transaction.atomic
def finish_task(participant: Participant, position: int) -> None:
    """Close the task at `position` once every item is answered. A repeat changes nothing."""
    population = lock_population(participant.population_id)
    now = timezone.now()
    if _on_task(participant, position).update(position=position + 1, active_at=now):
        tasks = list(population.study.tasks.all())
        _require_answers(participant, tasks[position])
        if position + 1 == len(tasks):
            Participant.objects.filter(pk=participant.pk).update(
                state=Participant.State.COMPLETED, finished_at=now
            )
            recount_slot(participant.claim.slot_id)
    participant.refresh_from_db()


def _require_answers(participant: Participant, task: Task) -> None:
    kind = load_task_type(task)
    standing = find_standing_answers(participant, task)
    missing = sum(
        item.pk not in standing or not kind.is_final(standing[item.pk].value)
        for item in list_items(participant, task)
    )
    if missing:
        raise TaskUnfinishedError(f"Pictures still without an answer: {missing}.")


def _on_task(participant: Participant, position: int) -> QuerySet[Participant]:
    return Participant.objects.filter(
        pk=participant.pk, state=Participant.State.STARTED, position=position
    )
