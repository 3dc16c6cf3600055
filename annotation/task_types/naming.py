"""Typing a name for one picture at a time."""

import unicodedata

from annotation.studies.models import Item
from annotation.task_types.base import InvalidAnswerError, TaskType, Value

MAX_LENGTH = 200


class Naming(TaskType):
    """An answer is `{"label": "as typed"}`."""

    name = "naming"
    columns = ("label",)

    def read_answer(self, sent: Value, item: Item, token: str) -> Value:
        return {"label": read_typed(sent.get("label"))}


def read_typed(text: object) -> str:
    if not isinstance(text, str):
        raise InvalidAnswerError("A name must be text.")
    # PostgreSQL can store neither NUL nor half of a surrogate pair, and both can be pasted.
    typed = "".join(" " if unicodedata.category(c) in ("Cc", "Cs") else c for c in text)
    if not typed.strip():
        raise InvalidAnswerError("A name can't be empty.")
    if len(typed) > MAX_LENGTH:
        raise InvalidAnswerError(f"A name can have at most {MAX_LENGTH} characters.")
    return typed
