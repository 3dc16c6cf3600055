"""Which page a participant is on, and all that their browser is told."""

from dataclasses import dataclass, field
from statistics import median
from typing import Any

from django.urls import reverse

from annotation.recruitment.answers import find_standing_answers, find_task, list_items
from annotation.recruitment.models import Participant
from annotation.studies.models import Study
from annotation.task_types import load_task_type


@dataclass(frozen=True)
class Page:
    """`templates/participant/NAME.html`. Its context holds no rows, so it can't show the truth."""

    name: str
    context: dict[str, Any] = field(default_factory=dict)


def choose_page(participant: Participant) -> Page:
    """A personal link has one address, and what it shows follows from the person's state alone."""
    if participant.state == Participant.State.COMPLETED:
        return Page("completed", {"code": participant.code})
    if participant.state == Participant.State.STARTED:
        return _describe_task(participant)
    population = participant.population
    if population.study.state != Study.State.RUNNING:
        return Page("not_open", {"ended": population.study.state == Study.State.CLOSED})
    if not population.slots.exclude(claims__counted=True).exists():
        return Page("full")
    return Page("welcome", {"token": participant.token, "parts": population.study.tasks.count()})


def _describe_task(participant: Participant) -> Page:
    token = participant.token
    task = find_task(participant)
    kind = load_task_type(task)
    items = list_items(participant, task)
    work = {
        "position": task.position,
        "urls": {
            name: reverse(f"participant:{name}", args=[token])
            for name in ("page", "answers", "finish")
        },
        "items": [
            {
                "id": item.pk,
                "picture": reverse("participant:picture", args=[token, item.image.key]),
                "thumbnail": reverse("participant:thumbnail", args=[token, item.image.key]),
            }
            for item in items
        ],
        "aspect": median([item.image.width / item.image.height for item in items] or [1]),
        "answers": [
            {"item": item, "sequence": answer.sequence, "value": kind.recall(answer.value)}
            for item, answer in find_standing_answers(participant, task).items()
        ],
        **kind.describe(items, token),
    }
    parts = participant.population.study.tasks.count()
    return Page(kind.name, {"work": work, "part": task.position + 1, "parts": parts})
