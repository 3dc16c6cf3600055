"""Each person's one vote on each question that populations may answer differently.

Who votes, and on which pictures, is decided from everybody's answers pooled, so that it can't
favour a difference.
"""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from itertools import combinations

import numpy as np
import pandas as pd
from scipy import sparse

from analysis.methods.cluster_names import find_commonest_spellings
from analysis.methods.clustering.evidence import Answers, group_by, intersect
from analysis.methods.clustering.sortings import count_cooccurrences, is_placed
from analysis.methods.differences import SWEPT_CATEGORIES
from analysis.methods.schema import UNKNOWN
from common.limits import STRAY_SHARE

NO_PART = -1
# Up to so many items with no category, such as words, each stand for itself.
MAX_ITEMS = 100
# A category has parts once this share of the people, and so many, keep its halves apart.
PARTED_SHARE, MIN_PARTERS = 1 / 3, 4
# So many of a category's names are tested, if so many people voted for each.
MAX_NAMES, MIN_NAMERS = 3, 3
# A sorting is unrelated to the categories if two pictures of one share a group hardly more often
# than any two. That is judged from so many categories, and a single heap from more.
MIN_SKILL, JUDGED_CATEGORIES, JUDGED_PAIRS, HEAP_CATEGORIES = 0.15, 3, 6, 6
# Populations that share less of their words than this, over so many categories, speak differently.
MIN_SHARED_WORDS, WORDED_CATEGORIES = 0.05, 5
MAX_DENSE = 300


@dataclass(frozen=True)
class Part:
    """A category's images that were seen, the most typical first. `side` is "" for all of them."""

    category: str
    side: str
    images: tuple[str, ...]


@dataclass(frozen=True, eq=False)
class Votes:
    """The `questions`, and how many `people` of each population voted on each, and said `yes`.

    A question has a `kind`, the indices of its `first` and `second` of the `parts`, and a `name`:

    - merge: did the person put the two together?
    - split: did they keep the two, which are one category's halves, apart?
    - name: was that their name for the first?

    `source` is the table that the groups came from. `left_out` counts each population's people who
    have no vote, and `same_language` has the pairs of populations whose names can be compared.
    """

    populations: tuple[str, ...]
    parts: tuple[Part, ...]
    questions: pd.DataFrame
    yes: np.ndarray
    people: np.ndarray
    source: str
    left_out: dict[str, int]
    same_language: frozenset[tuple[int, int]]

    def select(self, first: int, second: int) -> tuple[pd.DataFrame, np.ndarray]:
        """Return the questions on which two populations can be compared, and their tables."""
        rows = (self.questions["kind"] != "name").to_numpy() | (
            (first, second) in self.same_language
        )
        counts = [counts[rows, n] for n in (first, second) for counts in (self.yes, self.people)]
        return self.questions[rows], np.column_stack(counts)


def count_votes(
    images: pd.DataFrame,
    grouping: pd.DataFrame,
    names: pd.DataFrame,
    members: Mapping[str, pd.Index],
) -> Votes | None:
    """Return the votes of each population's `members`, or None if they saw nothing of a category.

    `names` is what `clean_names` returns. Where nobody sorted, a person's names are their groups.
    """
    populations = tuple(sorted(members))
    population_of = {who: n for n, name in enumerate(populations) for who in members[name]}
    names = names[names["participant"].isin(population_of) & ~names["meaning"].isin([UNKNOWN, ""])]
    placed = grouping[is_placed(grouping) & grouping["participant"].isin(population_of)]
    source = "grouping" if len(placed) else "naming"
    if placed.empty:
        placed = names.assign(group=names["meaning"])
    listed = _list_categories(images, {*placed["image"].unique(), *names["image"].unique()})
    placed, names = (table[table["image"].isin(listed.index)] for table in (placed, names))
    if placed.empty:
        return None

    category, categories = pd.factorize(listed)
    people = pd.Index(sorted({*placed["participant"].unique(), *names["participant"].unique()}))
    population = people.map(population_of).to_numpy()
    person = people.get_indexer(placed["participant"])
    group = intersect(person, pd.factorize(placed["group"])[0])
    answers = Answers(person, listed.index.get_indexer(placed["image"]), group)
    careless = _find_careless(answers, category, population)
    answers = answers.select(~careless[person])
    names = names[~names["participant"].isin(people[careless])]

    tally = _Tally(answers, population, len(populations))
    half, typicality = _halve_categories(answers, category)
    whole = np.arange(len(categories))
    joined, parters = tally.count(2 * category + half, 2 * len(whole), 2 * whole, 2 * whole + 1)
    apart = parters - joined
    # Waves show a category's parts in other proportions to each population. Votes on the whole of
    # it would differ for that reason alone.
    parted = apart.sum(axis=1) >= np.maximum(PARTED_SHARE * parters.sum(axis=1), MIN_PARTERS)
    sizes = np.bincount(2 * category + half, minlength=2 * len(whole)).reshape(-1, 2)
    stray = (
        parted[category] & (half == 1) & (sizes[:, 1] < STRAY_SHARE * sizes.sum(axis=1))[category]
    )
    # Each category has three parts: the whole, its larger half and its smaller one.
    part = np.where(stray, NO_PART, 3 * category + parted[category] * (1 + half))
    parts = tuple(_list_parts(listed, half, typicality))

    first, second = _list_pairs(answers, part, len(parts))
    halved = sizes[:, 1] > 0
    names = names.assign(
        part=part[listed.index.get_indexer(names["image"])],
        population=names["participant"].map(population_of),
    )
    named, *name_votes = _count_names(names[names["part"] != NO_PART], len(populations))
    kinds = (
        pd.DataFrame({"kind": "merge", "first": first, "second": second}),
        pd.DataFrame({"kind": "split", "first": 3 * whole + 1, "second": 3 * whole + 2})[halved],
        named.assign(kind="name", second=NO_PART),
    )
    counts = (
        tally.count(part, len(parts), first, second),
        (apart[halved], parters[halved]),
        name_votes,
    )
    yes, voters = map(np.vstack, zip(*counts, strict=True))
    left_out = np.bincount(population[careless], minlength=len(populations)).tolist()
    return Votes(
        populations=populations,
        parts=parts,
        questions=pd.concat(kinds, ignore_index=True).fillna({"name": ""}),
        yes=yes,
        people=voters,
        source=source,
        left_out=dict(zip(populations, left_out, strict=True)),
        same_language=frozenset(_pair_by_language(names)),
    )


@dataclass(frozen=True, eq=False)
class _Tally:
    """People's groups, and the number of each person's population."""

    answers: Answers
    population: np.ndarray
    populations: int

    def count(
        self, part: np.ndarray, parts: int, first: np.ndarray, second: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """Return how many joined, and how many saw, each pair of parts, as pairs × populations.

        A person joins two parts if at least half of their pairs of pictures share a group.
        """
        joined, saw = np.zeros((2, len(first), self.populations), dtype=int)
        answers = self.answers.select(part[self.answers.image] != NO_PART)
        for number in np.unique(self.population[answers.person]) if len(first) else ():
            own = answers.select(self.population[answers.person] == number)
            cell, cells = pd.factorize(own.person * parts + part[own.image])
            shares = sparse.csr_array((1 / np.bincount(cell)[cell], (cell, own.value)))
            pairs = ((shares @ shares.T) >= 0.5 - 1e-9).nonzero()
            places = cells[pairs[0]] % parts, cells[pairs[1]] % parts
            joiners = sparse.csr_array((np.ones(len(pairs[0])), places), (parts, parts))
            joined[:, number] = joiners[first, second]
            saw[:, number] = count_cooccurrences(cells % parts, cells // parts, parts)[
                first, second
            ]
        return joined, saw


def _list_categories(images: pd.DataFrame, seen: set[str]) -> pd.Series:
    """Return the category of each image that was seen and has one, by category and then by id."""
    listed = images.set_index("image")["category"].sort_index()
    listed = listed[listed.index.isin(seen) & (listed != "")]
    if listed.empty and len(seen) <= MAX_ITEMS:
        return pd.Series(sorted(seen), sorted(seen), dtype=object)
    return listed.sort_values(kind="stable")


def _find_careless(answers: Answers, category: np.ndarray, population: np.ndarray) -> np.ndarray:
    """Return whose groups have nothing to do with the categories.

    If one platform sent more of them, its population would seem to split every category. Nobody
    is careless where half of a population would be: those people sort by something else.
    """

    def count_pairs(*keys: np.ndarray) -> np.ndarray:
        cell = answers.person
        for key in keys:
            cell = intersect(cell, key)
        return np.bincount(answers.person, np.bincount(cell)[cell] - 1, len(population)) / 2

    kind, group = category[answers.image], answers.value
    kin, kin_joined, joined = count_pairs(kind), count_pairs(kind, group), count_pairs(group)
    within = kin_joined / kin.clip(1)
    between = (joined - kin_joined) / (count_pairs() - kin).clip(1)
    cell = intersect(answers.person, kind)
    seen = np.bincount(answers.person, 1 / np.bincount(cell)[cell], len(population)).round()
    # A few categories may well be all one to somebody.
    judged = seen >= np.where(within > 0.75, HEAP_CATEGORIES, JUDGED_CATEGORIES)
    careless = judged & (kin >= JUDGED_PAIRS) & (within - between < MIN_SKILL)
    prevails = 2 * np.bincount(population, careless) >= np.bincount(population).clip(8)
    return careless & ~prevails.any() & ~careless[answers.person].all()


def _halve_categories(answers: Answers, category: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return each image's half, 1 for the smaller, and how often it is grouped with that half.

    The cut follows the leading eigenvector of how much more often than usual two images share a
    group.
    """
    kind, count = category[answers.image], len(category)
    together, seen = (
        count_cooccurrences(answers.image, intersect(holder, kind), count).astype(float)
        for holder in (answers.value, answers.person)
    )
    together, seen = (table - sparse.diags_array(table.diagonal()) for table in (together, seen))
    half, typicality = np.zeros(count, dtype=int), np.zeros(count)
    for members in group_by(np.arange(count), category).values():
        block = slice(members[0], members[-1] + 1)
        joins, views = together[block, block], seen[block, block]
        excess = joins - views * (joins.sum() / max(views.sum(), 1))
        side = np.arange(len(members)) % 2 == 1
        if abs(excess).sum() > 1e-9:
            vector = _find_leading_eigenvector(excess)
            vector = (vector - vector.mean()).round(9)
            if vector.any():
                side = vector * vector[np.abs(vector).argmax()] > 0
        half[block] = side = side ^ (2 * side.sum() > len(side))
        mates = np.column_stack([~side, side]), (np.arange(len(side)), side.astype(int))
        typicality[block] = (joins @ mates[0])[mates[1]] / ((views @ mates[0])[mates[1]] + 1)
    return half, typicality


def _find_leading_eigenvector(matrix: sparse.csr_array) -> np.ndarray:
    if (size := matrix.shape[0]) <= MAX_DENSE:
        return np.linalg.eigh(matrix.toarray())[1][:, -1]
    start = np.cos(np.arange(size))
    return sparse.linalg.eigsh(matrix, k=1, which="LA", v0=start, tol=1e-6)[1][:, 0]


def _list_parts(listed: pd.Series, half: np.ndarray, typicality: np.ndarray) -> Iterator[Part]:
    order = np.argsort(-typicality.round(9), kind="stable")
    ids = listed.index.to_numpy(object)
    for members in group_by(order, pd.factorize(listed)[0][order]).values():
        category = listed.iloc[members[0]]
        yield Part(category, "", tuple(ids[members]))
        for number, side in enumerate(("larger", "smaller")):
            yield Part(category, side, tuple(ids[members[half[members] == number]]))


def _list_pairs(answers: Answers, part: np.ndarray, parts: int) -> tuple[np.ndarray, np.ndarray]:
    """Return the pairs of different categories' parts that anybody saw, or all if they are few."""
    if parts <= 3 * SWEPT_CATEGORIES:
        used = np.unique(part[part != NO_PART])
        first, second = (used[index] for index in np.triu_indices(len(used), 1))
    else:
        own = answers.select(part[answers.image] != NO_PART)
        first, second = count_cooccurrences(part[own.image], own.person, parts).nonzero()
    kept = first // 3 < second // 3
    return first[kept], second[kept]


def _count_names(
    names: pd.DataFrame, populations: int
) -> tuple[pd.DataFrame, np.ndarray, np.ndarray]:
    """Return each part's commonest names, and how many voted for each and named the part at all.

    A person votes for the name that they gave most of a part's pictures.
    """
    uses = names.groupby(["part", "population", "participant", "meaning"]).size().rename("uses")
    ranked = uses.reset_index().sort_values("uses", ascending=False, kind="stable")
    ballots = ranked.drop_duplicates(["part", "participant"])

    def tabulate(*keys: str) -> pd.DataFrame:
        counts = ballots.groupby([*keys, "population"]).size().unstack(fill_value=0)
        return counts.reindex(columns=range(populations), fill_value=0)

    yes = tabulate("part", "meaning")
    totals = yes.sum(axis=1).sort_values(ascending=False, kind="stable")
    yes = yes.loc[totals[totals >= MIN_NAMERS].groupby(level="part").head(MAX_NAMES).index]
    part, meaning = (yes.index.get_level_values(level) for level in ("part", "meaning"))
    spelt = meaning.map(find_commonest_spellings(names))
    questions = pd.DataFrame({"first": part.to_numpy(int), "name": spelt.to_numpy(object)})
    return questions, yes.to_numpy(int), tabulate("part").loc[part].to_numpy(int)


def _pair_by_language(names: pd.DataFrame) -> Iterator[tuple[int, int]]:
    """Yield the pairs of populations that named in one language.

    Two that share almost no word are taken to speak two, whatever the study says.
    """
    for (first, ours), (second, theirs) in combinations(names.groupby("population"), 2):
        spoken = {rows["language"].mode()[0] for rows in (ours, theirs) if "language" in rows}
        words = [rows["meaning"].value_counts(normalize=True) for rows in (ours, theirs)]
        shared = np.minimum(*words[0].align(words[1], fill_value=0)).sum()
        is_judged = (ours["part"] // 3).nunique() >= WORDED_CATEGORIES
        if len(spoken) < 2 and (shared >= MIN_SHARED_WORDS or not is_judged):
            yield int(first), int(second)
