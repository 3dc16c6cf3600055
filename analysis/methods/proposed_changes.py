"""The changes that people's answers propose, before any edit. Free of pandas, for web workers."""

import hashlib
import json
from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import astuple, dataclass, field, replace
from typing import Any, Literal, NamedTuple, get_args

from analysis.methods.edits import ImageLabel
from common.formatting import format_list, pluralize, quote

ChangeKind = Literal["merge", "separation", "move", "rename"]
CHANGE_KINDS = get_args(ChangeKind)
# A change with this confidence needs no second look.
SURE = 0.95
CONFIDENCE_NOTE = (
    "A change's confidence is the probability that it is right or, if it has several parts, that "
    "the least sure of them is."
)
# A part, by its category and its proposed label.
Key = tuple[str, str]


class GivenName(NamedTuple):
    """A name that people gave some images, how often, and its share of all names for them."""

    name: str
    answers: int
    share: float


@dataclass(frozen=True)
class Part:
    """The images of one of the dataset's categories that have one label, and people's names.

    The images are listed with the surest first.
    """

    category: str
    label: str
    images: tuple[str, ...]
    stand_in: bool = False
    names: tuple[GivenName, ...] = ()


@dataclass(frozen=True)
class ProposedChange:
    """One change to the dataset, with its largest part first and its `evidence` in a sentence.

    Its `id` is the same in every analysis that proposes this kind of change to these categories.
    `confidence` is that of its least sure part. The paper's method gives none.
    `dataset_size` is how many of the whole dataset's pictures it touches, or 0 if that is unknown.
    """

    id: str
    kind: ChangeKind
    parts: tuple[Part, ...]
    confidence: float | None
    evidence: str
    names: tuple[GivenName, ...] = ()
    dataset_size: int = 0

    @property
    def categories(self) -> tuple[str, ...]:
        """The dataset's categories that it changes."""
        return tuple(dict.fromkeys(part.category for part in self.parts))

    @property
    def labels(self) -> tuple[str, ...]:
        """The labels that it gives."""
        return tuple(dict.fromkeys(part.label for part in self.parts))

    @property
    def size(self) -> int:
        """How many of the study's images it touches."""
        return sum(len(part.images) for part in self.parts)

    @property
    def title(self) -> str:
        """The change as an instruction."""
        old, new = format_list(self.categories, 4), format_list(map(quote, self.labels), 4)
        return {
            "merge": f"Merge {old} into {new}",
            "separation": f"Split {old} into {new}",
            "move": f"Move {pluralize(self.size, 'picture')} of {old} to {new}",
            "rename": f"Rename {old} to {new}",
        }[self.kind]

    def replace_words(self, words: Mapping[str, str]) -> "ProposedChange":
        """Return it with a placeholder for each of these labels and names."""

        def rename(names: Iterable[GivenName]) -> tuple[GivenName, ...]:
            return tuple(given._replace(name=words.get(given.name, given.name)) for given in names)

        parts = tuple(
            replace(
                part,
                label=words.get(part.label, part.label),
                stand_in=part.stand_in or part.label in words,
                names=rename(part.names),
            )
            for part in self.parts
        )
        return replace(self, parts=parts, names=rename(self.names))


@dataclass(frozen=True, eq=False)
class ProposedLabels:
    """A population's labels before any decision, move or rename, and their ranked `changes`.

    `labels`, `categories` and `confidences` are by image. Labels that are `legacy` were stored
    without their changes, and with the edits of that time in them. `translations` has the
    categories' names in the labels' language, where that is not the dataset's.
    """

    labels: Mapping[str, ImageLabel]
    categories: Mapping[str, str]
    confidences: Mapping[str, float] = field(default_factory=dict)
    changes: tuple[ProposedChange, ...] = ()
    no_better_than_chance: bool = False
    legacy: bool = False
    translations: Mapping[str, str] = field(default_factory=dict)

    def name_category(self, category: str) -> str:
        """Return the label of a category that stays as the dataset has it."""
        return self.translations.get(category, category)

    def rank_by_dataset(self, category_sizes: Mapping[str, int]) -> "ProposedLabels":
        """Return it with the changes ranked by the dataset's pictures times their confidence.

        A part has the same share of its whole category as of the pictures that people saw. A move
        touches only those.
        """
        seen = Counter(self.categories.values())
        scales = {name: max(category_sizes.get(name, 0) / n, 1) for name, n in seen.items()}

        def count(change: ProposedChange) -> int:
            scaled = sum(len(part.images) * scales[part.category] for part in change.parts)
            return change.size if change.kind == "move" else round(scaled)

        changes = [replace(change, dataset_size=count(change)) for change in self.changes]
        changes.sort(key=lambda c: -c.dataset_size * (1 if c.confidence is None else c.confidence))
        return replace(self, changes=tuple(changes))

    def replace_words(self, words: Mapping[str, str]) -> "ProposedLabels":
        """Return it with a placeholder for each of these labels and names."""
        labels = {
            image: replace(label, text=words[label.text], stand_in=True)
            for image, label in self.labels.items()
            if label.text in words
        }
        changes = tuple(change.replace_words(words) for change in self.changes)
        return replace(self, labels={**self.labels, **labels}, changes=changes)

    def to_json(self) -> dict[str, Any]:
        """Return it as lists, each label and category being written once."""
        groups: dict[tuple[str, ImageLabel], dict[str, float | None]] = {}
        for image, label in self.labels.items():
            images = groups.setdefault((self.categories[image], label), {})
            images[image] = self.confidences.get(image)
        return {
            "labels": [[name, astuple(label), images] for (name, label), images in groups.items()],
            "changes": [astuple(change) for change in self.changes],
            "no_better_than_chance": self.no_better_than_chance,
            "legacy": self.legacy,
            "translations": dict(self.translations),
        }

    @classmethod
    def from_json(cls, stored: Mapping[str, Any]) -> "ProposedLabels":
        """Return what `to_json` was given."""
        labels, categories = dict[str, ImageLabel](), dict[str, str]()
        confidences: dict[str, float] = {}
        for category, label, images in stored["labels"]:
            labels |= dict.fromkeys(images, ImageLabel(*label))
            categories |= dict.fromkeys(images, category)
            confidences |= {image: p for image, p in images.items() if p is not None}
        changes = tuple(map(_read_change, stored["changes"]))
        chance, legacy = stored["no_better_than_chance"], stored["legacy"]
        translations = stored.get("translations", {})
        return cls(labels, categories, confidences, changes, chance, legacy, translations)


def make_change_id(kind: ChangeKind, words: Iterable[str]) -> str:
    """Return the id of a change that these words identify, such as `merge-3fa9c2d1e0b7`."""
    return f"{kind}-{hashlib.sha256(json.dumps(list(words)).encode()).hexdigest()[:12]}"


def _read_change(stored: list[Any]) -> ProposedChange:
    id, kind, parts, confidence, evidence, names, size = stored
    parts, names = tuple(map(_read_part, parts)), _read_names(names)
    return ProposedChange(id, kind, parts, confidence, evidence, names, size)


def _read_part(stored: list[Any]) -> Part:
    category, label, images, stand_in, names = stored
    return Part(category, label, tuple(images), stand_in, _read_names(names))


def _read_names(stored: Iterable[list[Any]]) -> tuple[GivenName, ...]:
    return tuple(GivenName(*name) for name in stored)
