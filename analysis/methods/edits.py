"""The researcher's edits, replayed in order on what people's answers give."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from analysis.methods.errors import AnalysisError
from analysis.methods.layouts import UNKNOWN

ACTIONS = ("name", "clusters", "move", "rename", "settle", "undo")
MAX_LABEL_LENGTH = 200


@dataclass(frozen=True)
class Edit:
    """What `subject` and `value` hold depends on the action:

    name: an answer as typed, and the name to count it as. It holds in every population.
    clusters: nothing, and the number of clusters (empty for automatic).
    move: an image, and its new label.
    rename: a label, and its new label. Where that exists already, the two are joined.
    settle: an object, as `name_object` gives it, and its concept's id or `discharged`.
    undo: the number of an earlier edit, and nothing.
    """

    number: int
    action: str
    subject: str
    value: str
    population: str = ""
    author: str = ""
    time: str = ""

    def __post_init__(self) -> None:
        if self.action not in ACTIONS:
            raise AnalysisError(f"An edit's action must be one of {', '.join(ACTIONS)}.")
        if len(self.value) > MAX_LABEL_LENGTH or not self.value.isprintable():
            raise AnalysisError(
                f"A name must be one line of at most {MAX_LABEL_LENGTH} characters."
            )
        whole = self.value.isdecimal() and int(self.value) > 0
        if self.action == "clusters" and self.value and not whole:
            raise AnalysisError("The number of clusters must be a whole number of 1 or more.")
        if self.action in ("name", "move", "rename") and not self.value:
            raise AnalysisError("A name can't be empty.")
        if self.action == "settle" and not self.value:
            raise AnalysisError("An object must be settled as a concept, or as “discharged”.")
        if self.action in ("move", "rename") and self.value.casefold() == UNKNOWN:
            raise AnalysisError(f"“{UNKNOWN}” marks a non-answer, so no category can be called so.")

    @property
    def description(self) -> str:
        return {
            "name": f"Count the answer “{self.subject}” as “{self.value}”",
            "clusters": f"Set the number of clusters to {self.value or 'automatic'}",
            "move": f"Move {self.subject} to “{self.value}”",
            "rename": f"Rename or join “{self.subject}” to “{self.value}”",
            "settle": f"Settle {self.subject} as {self.value}",
            "undo": f"Undo edit {self.subject}",
        }[self.action]


def name_object(image: str, object: str) -> str:
    """`object` is empty for a whole image."""
    return f"{image}#{object}" if object else image


def read_edits(rows: Iterable[Mapping[Any, Any]]) -> tuple[Edit, ...]:
    """The edits that have not been undone, in order."""
    edits = []
    for row in sorted(rows, key=lambda row: row["number"]):
        try:
            edits.append(Edit(**{**row, "number": int(row["number"])}))
        except AnalysisError as error:
            raise AnalysisError(f"overrides.csv, edit {row['number']:g}: {error}") from None
    undone = {edit.subject for edit in edits if edit.action == "undo"}
    return tuple(e for e in edits if e.action != "undo" and str(e.number) not in undone)


def find_cluster_count(edits: Sequence[Edit], default: int | None = None) -> int | None:
    """None is automatic, which an edit can ask for too."""
    counts = [int(edit.value or 0) or None for edit in edits if edit.action == "clusters"]
    return counts[-1] if counts else default


def apply_edits(
    labels: Mapping[str, str], edits: Sequence[Edit]
) -> tuple[dict[str, str], list[str]]:
    """Return each image's edited label, and a caveat for each edit that finds no subject."""
    edited, caveats = dict(labels), []
    for edit in edits:
        if edit.action == "move":
            kind, images = "image", [edit.subject] * (edit.subject in edited)
        elif edit.action == "rename":
            kind, images = "category", [i for i, label in edited.items() if label == edit.subject]
        else:
            continue
        edited.update(dict.fromkeys(images, edit.value))
        if not images:
            caveats.append(explain_idle(edit, kind, edit.subject))
    return edited, caveats


def explain_idle(edit: Edit, kind: str, missing: str) -> str:
    return f"Edit {edit.number} has no effect: there is no {kind} “{missing}”."


def tells_of_idle_edit(caveat: str) -> bool:
    return bool(re.match(r"Edit \d+ has no effect", caveat))
