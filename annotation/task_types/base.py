"""What every kind of task declares."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Any, ClassVar

from accounts.errors import UserError
from annotation.studies.models import Item, Task

Value = dict[str, Any]


class InvalidAnswerError(UserError):
    """The browser sent something that the task can't take. Sending it again will not help."""


class TaskType(ABC):
    """A kind of task, set up for one study.

    Its page is `templates/participant/NAME.html`, its script `static/participant/NAME.js`, and
    its answers are exported as `NAME.csv`.
    """

    name: ClassVar[str]
    columns: ClassVar[tuple[str, ...]]
    """The export's columns after `participant` and `image`."""

    def __init__(self, task: Task) -> None:
        self.task = task

    @abstractmethod
    def read_answer(self, sent: Value, item: Item, token: str) -> Value:
        """Check what the browser of the participant with this token sent; return what to store."""

    def is_final(self, value: Value) -> bool:
        """Whether the item needs nothing more."""
        return True

    def describe(self, items: Sequence[Item], token: str) -> dict[str, Any]:
        """What the page needs besides pictures. It reaches the browser, so it holds no truth."""
        return {}

    def recall(self, value: Value) -> Value:
        """A stored answer, as the browser may see it again."""
        return value

    def export(self, value: Value, seconds: float) -> tuple[object, ...]:
        return tuple(value[column] for column in self.columns)
