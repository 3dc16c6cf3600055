"""Participants who enter with one platform id in several browsers, and whose answers stand.

Nothing tells a person who changed browser from a stranger who knows their id, and either may have
come first. So each atomic group of items, which is one item or a whole board, belongs to the
browser that completes it first. It is sealed to all others, which go on with what is left.
"""

from collections import defaultdict
from collections.abc import Collection, Iterable
from dataclasses import dataclass
from datetime import datetime

from django.db import transaction
from django.db.models import Count

from annotation.recruitment.models import FIRST_BROWSER, Answer, Browser, Participant
from annotation.task_types.base import AnswerValue, TaskType

BROWSERS_FLAG = "browsers"
MARKED_EVIDENCE = (
    "Their browser was used in the study that this one follows up, or in a follow-up of this one. "
    "They said that it was somebody else."
)


@dataclass(frozen=True)
class BrowserUsage:
    """One of a participant's browsers. `answered` counts the items where its answer stands."""

    number: int
    entered_at: datetime
    answered: int


@transaction.atomic
def register_browser(participant: Participant, token: str) -> Browser:
    """Return the further browser with this token. A new one is counted and flagged."""
    # Storing an answer takes the same lock, so none goes the unchecked way after this.
    participant = Participant.objects.select_for_update(no_key=True).get(pk=participant.pk)
    browser, is_new = participant.other_browsers.get_or_create(
        token=token, defaults={"number": participant.browser_count + 1}
    )
    if is_new:
        participant.browser_count = browser.number
        participant.save(update_fields=["browser_count"])
        flag_shared_id(participant)
    return browser


def flag_shared_id(participant: Participant, *, is_marked: bool = False) -> None:
    """Write the flag that says who else has used this person's id or, if marked, their browser."""
    evidence = [
        f"Their id was used before, by {earlier} ({earlier.get_state_display().lower()})."
        for earlier in participant.earlier_tries.order_by("pk")
    ]
    if participant.browser_count > 1:
        evidence.append(f"Their id was entered in {participant.browser_count} browsers.")
    if is_marked or participant.flags.filter(evidence__endswith=MARKED_EVIDENCE).exists():
        evidence.append(MARKED_EVIDENCE)
    if evidence:
        defaults = {"evidence": " ".join(evidence)}
        participant.flags.update_or_create(kind=BROWSERS_FLAG, defaults=defaults)


def list_browsers(participant: Participant) -> list[BrowserUsage]:
    """Return the browsers that a participant used, or nothing if there was only one."""
    others = list(participant.other_browsers.values_list("number", "entered_at"))
    answers = participant.answers.values_list("browser")
    answered = dict(answers.annotate(Count("item", distinct=True)))
    entries = [(FIRST_BROWSER, participant.created_at), *others] if others else []
    return [BrowserUsage(number, time, answered.get(number, 0)) for number, time in entries]


def is_mostly_answered_elsewhere(participant: Participant) -> bool:
    """Return whether later browsers answered more items than the first, perhaps a stranger's."""
    answers = Answer.with_set_aside.filter(participant=participant).values("item").distinct()
    first_count = answers.filter(browser=FIRST_BROWSER).count()
    return answers.exclude(browser=FIRST_BROWSER).count() > first_count


def find_sealed_items(participant: Participant, task_type: TaskType, browser: int) -> set[int]:
    """Return the ids of the task's items that another browser has completed."""
    others = participant.answers.filter(item__task=task_type.task).exclude(browser=browser)
    values = dict(others.order_by("sequence").values_list("item", "value"))
    groups = _atomic_groups(participant, task_type, values)
    return {item for group in groups if _is_complete(task_type, group, values) for item in group}


def resolve_browser_conflicts(
    participant: Participant, task_type: TaskType, browser: int, items: Collection[int]
) -> None:
    """Set aside all but one browser's answers, after `browser` has answered unsealed `items`.

    Whoever began a group of items keeps it until another completes it. Call with the participant
    locked.
    """
    answers = Answer.with_set_aside.filter(participant=participant, item__task=task_type.task)
    own_values: dict[int, AnswerValue] = {}
    rivals = defaultdict(list)
    columns = ("item", "browser", "set_aside", "value")
    for item, number, set_aside, value in answers.order_by("sequence").values_list(*columns):
        if number == browser:
            own_values[item] = value
        else:
            rivals[item].append(set_aside)
    for group in _atomic_groups(participant, task_type, items):
        if rival_states := [set_aside for item in group for set_aside in rivals[item]]:
            stands = all(rival_states) or _is_complete(task_type, group, own_values)
            answers.filter(item__in=group, browser=browser).update(set_aside=not stands)
            if stands:
                answers.filter(item__in=group).exclude(browser=browser).update(set_aside=True)


def _atomic_groups(
    participant: Participant, task_type: TaskType, items: Iterable[int]
) -> list[list[int]]:
    groups = [[item] for item in items]
    if groups and task_type.is_atomic:
        board = task_type.task.items.filter(slot__claims__participant=participant)
        return [list(board.values_list("pk", flat=True))]
    return groups


def _is_complete(task_type: TaskType, group: Iterable[int], values: dict[int, AnswerValue]) -> bool:
    return all(item in values and task_type.is_final(values[item]) for item in group)
