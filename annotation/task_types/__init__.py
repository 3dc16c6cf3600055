"""The kinds of task. A new one takes a module, a template, a script and a line in this list."""

from annotation.studies.models import Task
from annotation.task_types.base import TaskType
from annotation.task_types.classification import Classification
from annotation.task_types.grouping import Grouping
from annotation.task_types.localisation import Localisation
from annotation.task_types.naming import Naming
from annotation.task_types.piles import Piles
from annotation.task_types.preference import Preference
from annotation.task_types.walk import Walk

_KINDS: list[type[TaskType]] = [
    Grouping,
    Naming,
    Classification,
    Preference,
    Localisation,
    Walk,
    Piles,
]
TASK_TYPES = {kind.name: kind for kind in _KINDS}


def load_task_type(task: Task, arm: str = "") -> TaskType:
    return TASK_TYPES[task.kind](task, arm)
