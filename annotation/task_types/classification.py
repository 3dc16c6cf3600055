"""Choosing one of the study's categories, or "I don't know", for one picture at a time."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any

from django.utils.translation import gettext as _

from annotation.datasets.models import Category
from annotation.datasets.naming import UNKNOWN
from annotation.studies.models import Item
from annotation.task_types.base import InvalidAnswerError, TaskType, Value, draw_lot


class Classification(TaskType):
    """An answer is `{"label": "a category's name"}`, or `{"label": null}` for "I don't know"."""

    name = "classification"
    columns = ("label", "seconds")
    takes_checks = True

    @cached_property
    def _originals(self) -> dict[str, str]:
        """The dataset's name of each category, by the name that this person reads."""
        chosen = Category.objects.filter(studies=self.task.study_id)
        return {self.translate_category(n): n for n in chosen.values_list("name", flat=True)}

    @cached_property
    def categories(self) -> list[str]:
        return sorted(self._originals, key=str.casefold)

    def read_answer(self, sent: Value, item: Item, token: str) -> Value:
        label = sent.get("label", "")
        if label is not None and label not in self.categories:
            raise InvalidAnswerError("That is not one of this study's categories.")
        value = {"label": label and self._originals[label]}
        if item.is_check:
            value["passed"] = label == self.solve_check(item, token)["label"]
        return value

    def recall(self, value: Value) -> Value:
        return {"label": value["label"] and self.translate_category(value["label"])}

    def describe(self, items: Sequence[Item], token: str) -> dict[str, Any]:
        return {"categories": self.categories}

    def describe_practice(self, items: Sequence[int]) -> dict[str, Any]:
        return {"categories": [_("circle"), _("square"), _("triangle")]}

    def word_check(self, item: Item, token: str) -> str:
        return _("Please choose “%(label)s”.") % self.solve_check(item, token)

    def solve_check(self, item: Item, token: str) -> Value:
        return {"label": self.categories[draw_lot("check", item, token, len(self.categories))]}

    def describe_answer(self, value: Value) -> str:
        return value["label"] or UNKNOWN

    def export(self, history: Sequence[Value], seconds: float) -> tuple[object, ...]:
        return (history[-1]["label"] or UNKNOWN, seconds)
