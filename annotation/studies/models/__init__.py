"""The rows of a study: its `design`, and the `labels` that come of it."""

from annotation.studies.models.design import (
    Assessment,
    Dealing,
    FrozenLanguage,
    Item,
    Population,
    Protocol,
    Slot,
    Starts,
    Study,
    StudyStateError,
    Task,
    lock_draft,
    make_key,
)
from annotation.studies.models.labels import CheckedLabel, Label, LabelSet

__all__ = [
    "Assessment",
    "CheckedLabel",
    "Dealing",
    "FrozenLanguage",
    "Item",
    "Label",
    "LabelSet",
    "Population",
    "Protocol",
    "Slot",
    "Starts",
    "Study",
    "StudyStateError",
    "Task",
    "lock_draft",
    "make_key",
]
