"""A proposed change as a card, for the report and the dashboard alike. Free of pandas."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from analysis.methods.decisions import UNDECIDED, ReviewedChange
from analysis.methods.proposed_changes import CONFIDENCE_NOTE, GivenName, Part
from common.formatting import format_list, format_percent, pluralize, quote

KIND_TITLES = {"merge": "Merge", "separation": "Split", "rename": "Rename", "move": "Move"}
PICTURES_PER_CARD, MIN_PICTURES_PER_SIDE, MAX_SIDES = 8, 2, 8
NAMES_PER_SIDE, MIN_NAME_SHARE = 3, 0.05
# So many findings stand first in a summary, and on a study's overview.
HEADLINES = 5
NO_BETTER_THAN_CHANCE = (
    "The answers are too few or too mixed to tell from chance, so no change is proposed."
)
HOW_SURE = (
    f"{CONFIDENCE_NOTE} A sure change can leave a category open, if something else about it is in "
    "doubt, such as its name, or if few people have seen it."
)


@dataclass(frozen=True)
class CardSide:
    """One part of a change: some of its `size` images, and people's names with their shares."""

    title: str
    size: int
    images: tuple[str, ...]
    names: tuple[tuple[str, str], ...]


@dataclass(frozen=True)
class ChangeCard:
    """What is shown of a change."""

    reviewed: ReviewedChange

    @property
    def kind(self) -> str:
        """The kind of change, as pages call it."""
        return KIND_TITLES[self.reviewed.change.kind]

    @property
    def facts(self) -> str:
        """What the change is ranked by: its pictures, and its confidence if it has one."""
        change = self.reviewed.change
        pictures = pluralize(change.size, "picture")
        if change.dataset_size > change.size:
            pictures = f"{change.size:,} of {change.dataset_size:,} pictures seen"
        if change.confidence is None:
            return pictures
        return f"{pictures} · {format_percent(change.confidence, 0)} sure"

    @property
    def sides(self) -> list[CardSide]:
        """The largest parts, which share the card's pictures."""
        change = self.reviewed.change
        parts = change.parts[:MAX_SIDES]
        room = max(round(PICTURES_PER_CARD / len(parts)), MIN_PICTURES_PER_SIDE)
        return [
            CardSide(
                part.label if change.kind == "separation" else part.category,
                len(part.images),
                _spread(part.images, room),
                _format_names(part.names),
            )
            for part in parts
        ]

    @property
    def more_sides(self) -> int:
        """How many parts are not among `sides`."""
        return max(len(self.reviewed.change.parts) - MAX_SIDES, 0)

    @property
    def amendable_labels(self) -> list[tuple[str, str]]:
        """The title and the present text of each label that an amendment can change."""
        change, labels = self.reviewed.change, self.reviewed.labels
        if self.reviewed.status == "rejected":
            labels = tuple(part.label for part in change.parts)
        if change.kind == "separation":
            pairs = zip(change.parts, labels, strict=True)
            return [(f"Call {quote(part.label)}", label) for part, label in pairs]
        merged = zip(labels, self.merged_parts, strict=True)
        label = next((label for label, (_, is_left_out) in merged if not is_left_out), labels[0])
        return [("Move them to" if change.kind == "move" else "Call it", label)]

    @property
    def merged_parts(self) -> list[tuple[str, bool]]:
        """Each part's category, and whether an amendment has left it as the dataset has it."""
        edit = self.reviewed.edit
        amended = edit.parts if edit and edit.action == "amend" else ()
        left_out = {part.category for part in amended if not part.label}
        return [(part.category, part.category in left_out) for part in self.reviewed.change.parts]

    @property
    def outcome(self) -> str:
        """Who decided, and the labels now where they are not those of the title."""
        reviewed, parts = self.reviewed, self.reviewed.change.parts
        author = reviewed.edit.author if reviewed.edit else ""
        who = f"{reviewed.status.capitalize()}{f' by {author}' if author else ''}."
        sentences = [] if reviewed.status == UNDECIDED else [who]
        if any(label != part.label for part, label in zip(parts, reviewed.labels, strict=True)):
            sentences.append(_describe_labels(parts, reviewed.labels))
        return " ".join(sentences)


def count_kinds(changes: Iterable[ReviewedChange]) -> str:
    """Return the changes counted by kind, such as "2 merges and 1 split"."""
    counts = Counter[str](reviewed.change.kind for reviewed in changes)
    titles = KIND_TITLES.items()
    return format_list(pluralize(counts[kind], t.lower()) for kind, t in titles if counts[kind])


def _spread(images: Sequence[str], count: int) -> tuple[str, ...]:
    """Return images from the surest to the least sure, since the surest alone would flatter."""
    count = min(count, len(images))
    return tuple(images[place * len(images) // count] for place in range(count))


def _format_names(names: Sequence[GivenName]) -> tuple[tuple[str, str], ...]:
    common = [*names[:1], *(n for n in names[1:NAMES_PER_SIDE] if n.share >= MIN_NAME_SHARE)]
    return tuple((given.name, format_percent(given.share, 0)) for given in common)


def _describe_labels(parts: Sequence[Part], labels: Sequence[str]) -> str:
    distinct = list(dict.fromkeys(labels))
    is_as_before = all(part.category == label for part, label in zip(parts, labels, strict=True))
    verb = "keep" if is_as_before else "now have"
    noun = "labels" if len(distinct) > 1 else "label"
    return f"The pictures {verb} the {noun} {format_list(map(quote, distinct), 4)}."
