"""Sortings, names and the dataset's categories as arrays, and their tallies for any clusters."""

from dataclasses import dataclass, replace
from functools import cache, cached_property

import numpy as np
import pandas as pd

from analysis.methods.cluster_names import choose_label_language, find_local_names
from analysis.methods.clustering.sortings import Sortings, is_placed, read_sortings
from analysis.methods.schema import UNKNOWN

# A table with no more places than this for each entry is quicker to fill whole than to sort.
DENSE_PER_ENTRY = 12


@dataclass(frozen=True, eq=False)
class Answers:
    """One task's answers, with an entry for each. `value` numbers the groups, or the names."""

    person: np.ndarray
    image: np.ndarray
    value: np.ndarray

    def __len__(self) -> int:
        return len(self.person)

    def select(self, keep: np.ndarray) -> "Answers":
        """Return the entries where `keep` is true."""
        return Answers(self.person[keep], self.image[keep], self.value[keep])


NO_ANSWERS = Answers(*np.empty((3, 0), dtype=int))


@dataclass(frozen=True, eq=False)
class Evidence:
    """All that bears on which images go together.

    `category` indexes `categories` for each of the `images`, and is -1 for none. A name is a
    meaning in a language: `meanings` and `language` have an entry for each. Those who sorted come
    first among the `participants`, in the order of `sortings`. Labels are taken from the names in
    `label_language`, in which the categories have `local_names`.
    """

    images: np.ndarray
    participants: np.ndarray
    categories: np.ndarray
    category: np.ndarray
    groups: Answers
    names: Answers
    meanings: np.ndarray
    language: np.ndarray
    label_language: int
    local_names: dict[str, str]
    sortings: Sortings | None

    @cached_property
    def owner(self) -> np.ndarray:
        """The person who made each group."""
        owner = np.zeros(self.groups.value.max(initial=0) + 1, dtype=int)
        owner[self.groups.value] = self.groups.person
        return owner

    @cached_property
    def languages(self) -> int:
        """How many languages the names are in."""
        return self.language.max(initial=0) + 1

    @cached_property
    def by_category(self) -> np.ndarray:
        """The dataset's own partition, in which an image with no category stands alone."""
        alone = len(self.categories) + np.arange(len(self.category))
        return renumber(np.where(self.category < 0, alone, self.category))

    @cached_property
    def sorted_images(self) -> np.ndarray:
        """The indices of the images that somebody placed, which are those of `sortings`."""
        return np.unique(self.groups.image)

    @cached_property
    def twins(self) -> np.ndarray:
        """A number for each person, which those who gave the very same answers share."""
        people, contents = len(self.participants), []
        first_group = np.searchsorted(self.owner, self.groups.person)
        for task, values in (
            (self.groups, self.groups.value - first_group),
            (self.names, self.names.value),
        ):
            starts = np.searchsorted(task.person, np.arange(1, people))
            contents.append(
                [a.tobytes() for a in np.split(np.column_stack([task.image, values]), starts)]
            )
        numbers: dict[tuple[bytes, ...], int] = {}
        return np.array(
            [numbers.setdefault(key, len(numbers)) for key in zip(*contents, strict=True)]
        )

    def take(self, people: np.ndarray) -> tuple["Evidence", np.ndarray]:
        """Return these people's evidence, and the indices of the images that it is about."""
        chosen = np.zeros(len(self.participants), dtype=bool)
        chosen[people] = True
        groups, names = (task.select(chosen[task.person]) for task in (self.groups, self.names))
        answered = np.concatenate([groups.image, names.image])
        is_kept = np.bincount(answered, minlength=len(self.images)) > 0
        kept, image = is_kept.nonzero()[0], (is_kept.cumsum() - 1)[answered]
        sample = replace(
            self,
            images=self.images[kept],
            category=self.category[kept],
            groups=replace(groups, image=image[: len(groups)]),
            names=replace(names, image=image[len(groups) :]),
            sortings=None,
        )
        return sample, kept


def read_evidence(
    images: pd.DataFrame | None, grouping: pd.DataFrame | None, names: pd.DataFrame | None
) -> Evidence:
    """Return the evidence on the images that somebody placed or named. Any table may be None.

    `names` has the columns `participant`, `image` and `meaning`, and may have `language`.
    """
    sortings = (
        read_sortings(grouping) if grouping is not None and is_placed(grouping).any() else None
    )
    if names is None or names.empty:
        names = pd.DataFrame(columns=["participant", "image", "meaning"])
    label_language = choose_label_language(names)
    local_names = {} if images is None else find_local_names(images, names)
    names = names[~names["meaning"].isin([UNKNOWN, ""])]
    sorted_images = list(sortings.images) if sortings else []
    sorters = list(sortings.participants) if sortings else []
    ids = pd.Index(sorted({*sorted_images, *names["image"].unique()}), dtype=object)
    people = pd.Index([*sorters, *sorted({*names["participant"].unique()} - {*sorters})])

    groups = NO_ANSWERS
    if sortings:
        image = ids.get_indexer(sortings.images)[sortings.image]
        groups = Answers(sortings.person, image, sortings.group)
    meaning, meanings = pd.factorize(names["meaning"], sort=True)
    spoken, codes = pd.factorize(names["language"], sort=True) if label_language else (0, [None])
    keys, name = np.unique(spoken * len(meanings) + meaning, return_inverse=True)
    person, image = people.get_indexer(names["participant"]), ids.get_indexer(names["image"])
    language, meaning = np.divmod(keys, max(len(meanings), 1))

    listed = pd.Series(dtype=object) if images is None else images.set_index("image")["category"]
    category, categories = pd.factorize(listed[listed != ""].reindex(ids), sort=True)
    return Evidence(
        images=ids.to_numpy(object),
        participants=people.to_numpy(object),
        categories=categories.to_numpy(object),
        category=category,
        groups=groups,
        names=Answers(person, image, name).select(np.lexsort((image, person))),
        meanings=meanings.to_numpy(object)[meaning],
        language=language,
        label_language=list(codes).index(label_language),
        local_names=local_names,
        sortings=sortings,
    )


def renumber(labels: np.ndarray) -> np.ndarray:
    """Return the labels numbered from 0 with no gaps, in order of appearance."""
    if not (count := len(labels)):
        return np.empty(0, dtype=int)
    if labels.min() < 0 or (size := labels.max() + 1) > DENSE_PER_ENTRY * count:
        return pd.factorize(labels)[0]
    places, first = np.arange(count), np.full(size, count)
    np.minimum.at(first, labels, places)
    first = first[labels]
    return (first == places).cumsum()[first] - 1


def intersect(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """Return the partition in which images are together only if they are so in both."""
    return renumber(first * (second.max(initial=0) + 1) + second)


def group_by(values: np.ndarray, keys: np.ndarray) -> dict[int, np.ndarray]:
    """Return the values under each key, in their order."""
    order = np.argsort(keys, kind="stable")
    distinct, starts = np.unique(keys[order], return_index=True)
    return dict(zip(distinct.tolist(), np.split(values[order], starts[1:]), strict=False))


def _find_distinct(keys: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return the distinct keys in order, and each key's index among them."""
    bits = len(keys).bit_length()
    if not len(keys) or int(keys.max()).bit_length() + bits > 63:
        return np.unique(keys, return_inverse=True)
    # Sorting keys with their places in the low bits is several times quicker than an argsort.
    packed = np.sort(keys << bits | np.arange(len(keys)))
    ordered, is_first = packed >> bits, np.ones(len(keys), dtype=bool)
    is_first[1:] = ordered[1:] != ordered[:-1]
    inverse = np.empty(len(keys), dtype=int)
    inverse[packed & (1 << bits) - 1] = is_first.cumsum() - 1
    return ordered.compress(is_first), inverse


class Cells:
    """A sparse table of sums, made of entries. `cell` is where each entry was added.

    SciPy's arrays would do, but their overhead is most of a small fit, which is repeated often.
    """

    def __init__(
        self, row: np.ndarray, column: np.ndarray, width: int, weights: np.ndarray | None = None
    ) -> None:
        keys, self.width = row * np.int64(width) + column, width
        self.size = (int(row.max(initial=0)) + 1) * width
        if self.size <= DENSE_PER_ENTRY * len(keys):
            filled = np.zeros(self.size, dtype=bool)
            filled[keys] = True
            self.keys = filled.nonzero()[0]
            places = np.empty(self.size, dtype=int)
            places[self.keys] = np.arange(len(self.keys))
            self.cell = places[keys]
        else:
            self.keys, self.cell = _find_distinct(keys)
        self.row = self.keys // max(width, 1)
        self.column = self.keys - self.row * width
        self.sums = np.bincount(self.cell, weights, len(self.keys)).astype(float, copy=False)

    def get(self, row: np.ndarray, column: np.ndarray) -> np.ndarray:
        """Return the sums at these places, with 0 where there is none."""
        keys = row * self.width + column
        if self.size <= 4 * DENSE_PER_ENTRY * len(keys):
            table = np.zeros(self.size + 1)
            table[self.keys] = self.sums
            return table.take(keys, mode="clip")
        place = np.minimum(self.keys.searchsorted(keys), len(self.keys) - 1)
        return self.sums[place] * (self.keys[place] == keys)

    def expand(self, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Return an index into `rows`, and a cell, for each cell of each of those rows."""
        bounds = self.row.searchsorted(np.arange(rows.max(initial=0) + 2))
        ends = bounds[1:][rows]
        counts = ends - bounds[rows]
        offsets = ends - counts.cumsum()
        index = np.arange(len(rows)).repeat(counts)
        return index, np.arange(len(index)) + offsets[index]


@cache
def _make_empty_cells(width: int) -> Cells:
    return Cells(NO_ANSWERS.image, NO_ANSWERS.value, width)


class Tally:
    """The evidence summed for each cluster of a partition.

    A person has one vote for a cluster, shared among their answers about its images. `trust` is the
    weight of each person's names, and `ballots` that of each name that was given.
    """

    def __init__(self, evidence: Evidence, labels: np.ndarray, trust: np.ndarray) -> None:
        groups, names, people = evidence.groups, evidence.names, len(evidence.participants)
        self.labels, self.sizes = labels, np.bincount(labels)
        self.count = len(self.sizes)

        self.groups = cells = Cells(labels[groups.image], groups.value, len(evidence.owner))
        self.seen = Cells(cells.row, evidence.owner[cells.column], people, cells.sums)
        # For each cell of `groups`, how many of the cluster's images the group's maker placed.
        self.placed = self.seen.sums[self.seen.cell]

        self.ballots, self.names = np.empty(0), _make_empty_cells(len(evidence.meanings))
        if len(names):
            cluster = labels[names.image]
            voter = cluster * people + names.person
            if self.count * people > DENSE_PER_ENTRY * len(voter):
                voter = renumber(voter)
            self.ballots = trust[names.person] / np.bincount(voter)[voter]
            self.names = Cells(cluster, names.value, len(evidence.meanings), self.ballots)
        self.name_language = evidence.language[self.names.column]
        self.languages = evidence.languages
        self.votes = self.sum_by_language(self.names.sums)

        listed = evidence.category >= 0
        self.categories = Cells(labels[listed], evidence.category[listed], len(evidence.categories))
        # A part is a cluster's images of one category, or one image that has none.
        members = np.concatenate([self.categories.row, labels[~listed]])
        self.parts = np.bincount(members, minlength=self.count)

    def sum_by_language(self, values: np.ndarray) -> np.ndarray:
        """Return the sums of a value for each cell of `names`, as clusters × languages."""
        keys = self.names.row * self.languages + self.name_language
        return np.bincount(keys, values, self.count * self.languages).reshape(-1, self.languages)
