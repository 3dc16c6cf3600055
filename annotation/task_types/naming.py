"""Typing a name for one picture at a time."""

import re
import unicodedata
from collections.abc import Sequence

from django.utils.translation import gettext as _

from annotation.studies.models import Item
from annotation.task_types.base import InvalidAnswerError, TaskType, Value, draw_lot
from annotation.texts import clean_text

MAX_LENGTH = 200


class Naming(TaskType):
    """An answer is `{"label": "as typed"}`, with `pasted` or `suggested` where that is true."""

    name = "naming"
    columns = ("label", "first_typed", "suggested", "pasted")
    takes_checks = True

    def read_answer(self, sent: Value, item: Item, token: str) -> Value:
        value: Value = {"label": read_typed(sent.get("label"))}
        value |= {mark: True for mark in ("pasted", "suggested") if sent.get(mark) is True}
        if item.is_check:
            # A Chinese keyboard may type digits of double width.
            numbers = re.findall(r"[0-9]+", unicodedata.normalize("NFKC", value["label"]))
            value["passed"] = numbers == [self.solve_check(item, token)["label"]]
        return value

    def word_check(self, item: Item, token: str) -> str:
        return _("Please type the number %(label)s.") % self.solve_check(item, token)

    def solve_check(self, item: Item, token: str) -> Value:
        return {"label": str(10 + draw_lot("check", item, token, 90))}

    def describe_answer(self, value: Value) -> str:
        return value["label"]

    def export(self, history: Sequence[Value], seconds: float) -> tuple[object, ...]:
        first, last = history[0], history[-1]
        return last["label"], first["label"], int("suggested" in last), int("pasted" in last)


def read_typed(text: object) -> str:
    if not isinstance(text, str):
        raise InvalidAnswerError("A name must be text.")
    typed = clean_text(text)
    if not typed.strip():
        raise InvalidAnswerError("A name can't be empty.")
    if len(typed) > MAX_LENGTH:
        raise InvalidAnswerError(f"A name can have at most {MAX_LENGTH} characters.")
    return typed
