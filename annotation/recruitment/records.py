"""What people answered about each image, for exports and quality flags."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import groupby

from annotation.recruitment.models import Answer, Participant
from annotation.studies.models import Task
from annotation.task_types.base import Value


@dataclass(frozen=True)
class Record:
    """One person's answers to one item, oldest first, and the time that the last took."""

    participant: int
    image: str
    object: int | None
    """The number of its region within the image."""
    history: list[Value]
    milliseconds: int

    @property
    def value(self) -> Value:
        return self.history[-1]


def list_records(task: Task) -> Iterator[Record]:
    """By participant, and without previews and attention checks."""
    answers = (
        Answer.objects.filter(item__task=task, item__is_check=False)
        .exclude(participant__role=Participant.Role.PREVIEW)
        .order_by("participant", "item", "sequence")
        .values_list(
            "participant", "item__image__name", "item__region__number", "value", "milliseconds"
        )
    )
    for (participant, image, number), group in groupby(answers.iterator(), lambda row: row[:3]):
        rows = list(group)
        yield Record(participant, image, number, [row[3] for row in rows], rows[-1][4])
