"""A cleaned name and how it came about."""

from dataclasses import dataclass
from typing import Literal, get_args

from analysis.methods.tables import UNKNOWN

# From the slightest to the gravest. A name that went through several is marked with the gravest.
Change = Literal[
    "none", "tidied", "expanded", "lemma", "shortened", "respelled", "unknown", "override"
]
_ORDER = get_args(Change)


@dataclass(frozen=True)
class Name:
    text: str
    change: Change = "none"

    def become(self, text: str, change: Change) -> "Name":
        if text == UNKNOWN:
            return NO_NAME
        if text == self.text:
            return self
        return Name(text, max(self.change, change, key=_ORDER.index))


NO_NAME = Name(UNKNOWN, "unknown")
