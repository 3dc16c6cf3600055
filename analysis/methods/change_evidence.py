"""Turning a population's unedited labels into proposed changes, each with its evidence."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import product

import pandas as pd

from analysis.methods.changes import LabelChange, round_confidence
from analysis.methods.cluster_names import (
    find_local_names,
    find_shared_values,
    name_clusters,
    select_label_language,
    squeeze_name,
)
from analysis.methods.clustering.inference import MIN_PEOPLE
from analysis.methods.decisions import Review
from analysis.methods.edits import WITHHELD, ImageLabel
from analysis.methods.proposed_changes import (
    SURE,
    GivenName,
    Key,
    Part,
    ProposedChange,
    ProposedLabels,
    make_change_id,
)
from analysis.methods.schema import UNKNOWN, Method
from common.formatting import format_percent, pluralize, quote

MAX_NAMES = 3

# For each image, who placed it and in which of their groups.
Placements = Mapping[str, list[tuple[str, str]]]


def propose_labels(
    labels: pd.DataFrame,
    changes: Sequence[LabelChange],
    grouping: pd.DataFrame,
    names: pd.DataFrame,
    method: Method,
    *,
    is_chance: bool,
) -> ProposedLabels:
    """Return the `labels` of `label_images` with their ranked `changes`, or none if `is_chance`."""
    images = labels["image"].tolist()
    rows = zip(labels["label"].tolist(), labels["stand_in"].tolist(), strict=True)
    confidences = {
        image: round_confidence(confidence) or 0.0
        for image, confidence in zip(images, labels["confidence"].tolist(), strict=True)
        if not pd.isna(confidence)
    }
    proposed = ProposedLabels(
        labels={image: ImageLabel(*row) for image, row in zip(images, rows, strict=True)},
        categories=dict(zip(images, labels["category"].tolist(), strict=True)),
        confidences=confidences,
        no_better_than_chance=is_chance,
    )
    if is_chance or not changes:
        return proposed
    evidence = _Evidence(proposed, grouping, names, method)
    return replace(proposed, changes=tuple(evidence.describe(changes)))


def withhold_private_labels(review: Review, names: pd.DataFrame) -> Review:
    """Return the review as a result lists it: one person's word stays only while it is a label."""
    private = set(names["cleaned"]) - find_shared_values(names, "cleaned") - {UNKNOWN}
    private -= {label.text for label in review.labels.values()}
    words = dict.fromkeys(private - set(review.proposed.categories.values()), WITHHELD)
    changes = tuple(replace(r, change=r.change.replace_words(words)) for r in review.changes)
    return replace(review, changes=changes)


def count_side_by_side(sides: Sequence[Sequence[str]], placements: Placements) -> tuple[int, int]:
    """Return how many people grouped the sides together, and how many saw two sides at all.

    Someone grouped them together who did so for most pairs of images from different sides.
    """
    cells: dict[str, Counter[tuple[int, str]]] = defaultdict(Counter)
    for number, images in enumerate(sides):
        for image in images:
            for person, group in placements.get(image, ()):
                cells[person][number, group] += 1
    together = people = 0
    for counts in cells.values():
        by_side, by_group = Counter[int](), Counter[str]()
        for (side, group), size in counts.items():
            by_side[side] += size
            by_group[group] += size
        pairs = counts.total() ** 2 - sum(size**2 for size in by_side.values())
        joined = sum(size**2 for size in by_group.values()) - sum(n**2 for n in counts.values())
        people += pairs > 0
        together += 2 * joined > pairs
    return together, people


class _Evidence:
    """A population's answers, by the parts of its categories. The largest parts come first."""

    def __init__(
        self, proposed: ProposedLabels, grouping: pd.DataFrame, names: pd.DataFrame, method: Method
    ) -> None:
        members: dict[Key, list[str]] = defaultdict(list)
        for image in sorted(proposed.labels, key=lambda i: (-proposed.confidences.get(i, 0), i)):
            members[proposed.categories[image], proposed.labels[image].text].append(image)
        given = _rank_names(members, names, method)
        self.confidences = proposed.confidences
        self.parts: dict[Key, Part] = {}
        self.by_label: dict[str, list[Part]] = defaultdict(list)
        self.by_category: dict[str, list[Part]] = defaultdict(list)
        for key in sorted(members, key=lambda key: (-len(members[key]), key)):
            stand_in = proposed.labels[members[key][0]].stand_in
            self.parts[key] = part = Part(*key, tuple(members[key]), stand_in, given.get(key, ()))
            self.by_label[part.label].append(part)
            self.by_category[part.category].append(part)
        clusters = {("", label): _list_images(parts) for label, parts in self.by_label.items()}
        self.cluster_names = _rank_names(clusters, names, method)
        self.placements, self.typed = defaultdict(list), defaultdict(list)
        for person, image, group in _list_rows(grouping, "participant", "image", "group"):
            if group:
                self.placements[image].append((person, group))
        for image, name in _list_rows(select_label_language(names), "image", "cleaned"):
            self.typed[image].append(name)
        images = pd.DataFrame(proposed.categories.items(), columns=["image", "category"])
        self.local_names = find_local_names(images, names)

    def describe(self, changes: Sequence[LabelChange]) -> Iterator[ProposedChange]:
        """Yield each change with its id, its parts and its evidence."""
        ids = set()
        for change in changes:
            parts = tuple(self.parts[key] for key in product(change.categories, change.labels))
            first, words = parts[0], sorted(change.categories)
            sides, given = [[part] for part in parts], first.names
            if change.kind == "merge":
                given = self.cluster_names.get(("", first.label), ())
            elif change.kind == "separation":
                given = tuple(name for part in parts for name in part.names[:1])
            elif change.kind == "move":
                hosts = [part for part in self.by_label[first.label] if part is not first]
                words += [part.category for part in hosts[:1]]
                sides.append(hosts or self.by_category[first.category][:1])
            if change.kind == "rename":
                evidence = self._describe_rename(first)
            else:
                joins = sides[0][0].label == sides[1][0].label
                evidence = self._describe_sides(change, sides, joins=joins)
            is_unsure = change.confidence is not None and change.confidence < SURE
            if is_unsure and change.kind == "merge" and len(parts) > 2:
                evidence += f" The least sure to belong is {quote(self._find_least_sure(parts))}."
            # Two changes to the same categories, such as strays that go two ways, need an id each.
            if (id := make_change_id(change.kind, words)) in ids:
                id = make_change_id(change.kind, [*words, min(first.images)])
            ids.add(id)
            yield ProposedChange(id, change.kind, parts, change.confidence, evidence, given)

    def _find_least_sure(self, parts: Sequence[Part]) -> str:
        """Return the category of the part whose surest image is least sure."""
        return min(parts, key=lambda part: self.confidences.get(part.images[0], 0)).category

    def _describe_sides(self, change: LabelChange, sides: list[list[Part]], *, joins: bool) -> str:
        """Say how people sorted the sides and, first where few saw them together, named them."""
        together, people = count_side_by_side(list(map(_list_images, sides)), self.placements)
        agreeing = together if joins else people - together
        seen = "them side by side"
        if change.kind == "move":
            seen = f"these beside {'that category' if joins else 'the rest of their category'}"
        did = "put them in one group" if joins else "kept them apart"
        if people == 1:
            sorting = f"the one person who saw {seen} {did if agreeing else 'disagreed'}"
        elif people:
            share = f"{agreeing:,} of the {people:,}"
            if agreeing == people:
                share = "both" if people == 2 else f"all {people:,}"
            sorting = f"{share} people who saw {seen} {did}"
        else:
            sorting = f"nobody saw {seen}" if self.placements else "nobody was asked to sort them"
        if not (naming := _compare_names([side[0] for side in sides], joins=joins)):
            return f"{sorting[0].upper()}{sorting[1:]}."
        if people < MIN_PEOPLE:
            return f"{naming}; {sorting}."
        return f"{sorting[0].upper()}{sorting[1:]}, and {naming}."

    def _describe_rename(self, part: Part) -> str:
        if not (typed := [name for image in part.images for name in self.typed[image]]):
            return "Nobody named these pictures, so the name comes from others in their group."
        counts = Counter(map(squeeze_name, typed))
        # With its synonyms, as the names beside it are counted.
        answers = next((name.answers for name in part.names if name.name == part.label), 0)
        new = max(answers, counts[squeeze_name(part.label)])
        spellings = {squeeze_name(part.category), squeeze_name(self.local_names[part.category])}
        old = sum(counts[name] for name in spellings - {""})
        return (
            f"Of {pluralize(len(typed), 'answer')}, {format_percent(new / len(typed), 0)} gave the "
            f"new name and {format_percent(old / len(typed), 0)} the dataset's."
        )


def _compare_names(parts: Sequence[Part], *, joins: bool) -> str:
    """Say how often the parts got one name, or each its own, if that is so."""
    shares = [{given.name: given.share for given in part.names} for part in parts]
    if not all(shares):
        return ""
    if joins:
        common = [
            [own[name] for own in shares]
            for name in shares[0]
            if all(name in own for own in shares)
        ]
        chosen, how = max(common, key=min, default=[]), "the same name"
    else:
        are_distinct = len({part.names[0].name for part in parts}) == len(parts)
        chosen, how = [part.names[0].share for part in parts if are_distinct], "a name of its own"
    if not chosen:
        return ""
    span = " to ".join(dict.fromkeys(format_percent(s, 0) for s in (min(chosen), max(chosen))))
    return f"{span} of the answers gave each side {how}"


def _rank_names(
    sets: Mapping[Key, Sequence[str]], names: pd.DataFrame, method: Method
) -> dict[Key, tuple[GivenName, ...]]:
    """Return the commonest names for each set of images, less those that one person typed."""
    keys, shared = list(sets), find_shared_values(names, "cleaned") - {UNKNOWN}
    numbers = {image: number for number, key in enumerate(keys) for image in sets[key]}
    named = name_clusters(pd.Series(numbers), names, method)
    return {
        key: tuple(
            GivenName(name.name, name.count, round(name.share, 4))
            for name in named[number].ranking
            if name.name in shared
        )[:MAX_NAMES]
        for number, key in enumerate(keys)
        if number in named
    }


def _list_images(parts: Sequence[Part]) -> list[str]:
    return [image for part in parts for image in part.images]


def _list_rows(table: pd.DataFrame, *columns: str) -> zip:
    return zip(*(table[column].tolist() for column in columns), strict=True)
