"""One concept of a hierarchy, and its forms in JSON and in a row of hierarchy.csv."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any

from accounts.errors import UserError

# Where a walk ends when the object lacks even the root's differentia.
DISCHARGED = "discharged"
REQUIRED_COLUMNS = ("concept", "parent", "label", "differentia")
# "With no input jack" is true of whatever its siblings leave. "With a neck and no frets" is not.
ABSENCE = re.compile(
    r"\W*(?:(?:an?|the) (?:\w+ ){1,2}?)?"
    r"(?:(?:it|that|which|with|has|have|having|is|are|does|do|shows?|showing|there) )*"
    r"(?:(?:no|not|none|neither|without|lacks?|lacking|missing|never|absence of|\w+n['’]t)\b"
    r"|non-|(?:ohne|kein\w*|nicht|sin)\b|没有|无|不|[\w ]+ (?:absent|missing)\W*$)",
    re.IGNORECASE,
)


class HierarchyError(UserError):
    pass


@dataclass(frozen=True)
class Translation:
    label: str = ""
    differentia: str = ""


@dataclass(frozen=True)
class Concept:
    """`parent` is None for the root. `examples` are the keys of its pictures."""

    id: str
    parent: str | None
    label: str
    differentia: str = ""
    wordnet: str = ""
    synonyms: tuple[str, ...] = ()
    translations: Mapping[str, Translation] = field(default_factory=dict, hash=False)
    examples: tuple[str, ...] = ()

    @property
    def names_absence(self) -> bool:
        return bool(ABSENCE.match(self.differentia))

    def label_in(self, language: str) -> str:
        return self.translations.get(language, Translation()).label or self.label

    def differentia_in(self, language: str) -> str:
        return self.translations.get(language, Translation()).differentia or self.differentia

    def to_json(self) -> dict[str, Any]:
        return vars(self) | {
            "synonyms": list(self.synonyms),
            "translations": {code: dict(vars(text)) for code, text in self.translations.items()},
            "examples": list(self.examples),
        }

    @classmethod
    def from_json(cls, stored: Mapping[str, Any]) -> "Concept":
        translations = stored.get("translations", {})
        rebuilt = {
            "synonyms": tuple(stored.get("synonyms", ())),
            "translations": {code: Translation(**text) for code, text in translations.items()},
            "examples": tuple(stored.get("examples", ())),
        }
        return cls(**{**stored, **rebuilt})

    def to_row(self, languages: Iterable[str]) -> list[str]:
        cells = [self.id, self.parent or "", self.label, self.differentia, self.wordnet]
        texts = [self.translations.get(code, Translation()) for code in languages]
        translated = [cell for text in texts for cell in (text.label, text.differentia)]
        return [*cells, "; ".join(self.synonyms), *translated]

    @classmethod
    def from_row(cls, row: Mapping[str, str]) -> "Concept":
        cells = {column: tidy(cell) for column, cell in row.items()}
        columns = (re.fullmatch(r"(?:label|differentia)_(.+)", column) for column in cells)
        translations = {
            code: Translation(cells.get(f"label_{code}", ""), cells.get(f"differentia_{code}", ""))
            for code in (match[1] for match in columns if match and cells[match[0]])
        }
        return cls(
            cells["concept"],
            cells["parent"] or None,
            cells["label"],
            cells["differentia"],
            cells.get("wordnet", "").lower(),
            split_synonyms(cells.get("synonyms", "")),
            translations,
        )


def list_optional_columns(languages: Iterable[str]) -> tuple[str, ...]:
    translated = (f"{part}_{code}" for code in languages for part in ("label", "differentia"))
    return ("wordnet", "synonyms", *translated)


def tidy(text: str) -> str:
    """One line, with none of the control characters that PostgreSQL or XML would refuse."""
    return " ".join(re.sub(r"[\x00-\x1f\x7f\ufeff\ufffe\uffff\u200b]", " ", text).split())


def split_synonyms(text: str) -> tuple[str, ...]:
    return tuple(dict.fromkeys(filter(None, map(tidy, re.split(r"[,;|]", text)))))
