"""Sorting a batch of pictures into any number of unnamed groups."""

from annotation.studies.models import Item
from annotation.task_types.base import InvalidAnswerError, TaskType, Value

MAX_GROUP = 1_000_000


class Grouping(TaskType):
    """An answer is `{"group": 3}`, or `{"group": null}` for a picture taken back out."""

    name = "grouping"
    columns = ("group",)
    practice_pictures = 4
    is_one_piece = True

    def read_answer(self, sent: Value, item: Item, token: str) -> Value:
        group = sent.get("group", "")
        if group is not None and not (type(group) is int and 0 < group <= MAX_GROUP):
            raise InvalidAnswerError("A group must be a positive whole number, or null for none.")
        return {"group": group}

    def describe_answer(self, value: Value) -> str:
        return f"Group {value['group']}"

    def is_final(self, value: Value) -> bool:
        return value["group"] is not None
