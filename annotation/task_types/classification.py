"""Choosing one of the study's categories, or "I don't know", for one picture at a time."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any

from annotation.datasets.models import Category
from annotation.datasets.naming import UNKNOWN
from annotation.studies.models import Item
from annotation.task_types.base import InvalidAnswerError, TaskType, Value


class Classification(TaskType):
    """An answer is `{"label": "a category's name"}`, or `{"label": null}` for "I don't know"."""

    name = "classification"
    columns = ("label", "seconds")

    @cached_property
    def categories(self) -> list[str]:
        chosen = Category.objects.filter(studies=self.task.study_id)
        return sorted(chosen.values_list("name", flat=True), key=str.casefold)

    def read_answer(self, sent: Value, item: Item, token: str) -> Value:
        label = sent.get("label", "")
        if label is not None and label not in self.categories:
            raise InvalidAnswerError("That is not one of this study's categories.")
        return {"label": label}

    def describe(self, items: Sequence[Item], token: str) -> dict[str, Any]:
        return {"categories": self.categories}

    def export(self, value: Value, seconds: float) -> tuple[object, ...]:
        return (value["label"] or UNKNOWN, seconds)
