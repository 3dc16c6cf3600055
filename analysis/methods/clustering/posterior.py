"""The probabilities around one partition: how sure its changes are, and what it leaves open."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

import numpy as np
import pandas as pd
from scipy.special import expit

from analysis.methods.cluster_names import squeeze_name
from analysis.methods.clustering.evidence import Cells, Tally, group_by, intersect
from analysis.methods.clustering.likelihood import Comparison, find_homes, weigh_unshared_names
from analysis.methods.clustering.model import Model
from analysis.methods.clustering.naming import Naming, weigh_names
from analysis.methods.clustering.search import find_best
from common.limits import STRAY_SHARE

ChangeKind = Literal["merge", "separation", "move", "rename"]
QuestionKind = Literal["merge", "split", "image", "name"]

# A question is open while its less likely answer has this probability or more.
DOUBT = 0.05
MIN_VIEWS = 2
# A name that leads in more clusters is a general one. Fewer stay open until so many have met them.
MAX_NAMESAKES, MIN_MEETINGS = 4, 2


@dataclass(frozen=True)
class Change:
    """One change to the dataset, and the probability that it is right.

    - merge: `categories`, or parts of them, are the one cluster of `clusters`.
    - separation: the one category falls into `clusters`.
    - move: a few strays of the one category belong to the one cluster.
    - rename: the one category is the one cluster, and people's commonest name for it is another.

    `images` are those that it touches. Of a change with several parts, `confidence` is that of the
    least sure. Their product would call a hundred parts that are each 97% sure a 5% chance.
    """

    kind: ChangeKind
    categories: tuple[str, ...]
    clusters: tuple[int, ...]
    images: tuple[str, ...]
    confidence: float


@dataclass(frozen=True)
class Question:
    """What the answers leave open, and the probability that the answer is yes.

    - merge: are `images` and `others`, of different categories, one category to people?
    - split: are `images` apart from `others`, which are the rest of their category?
    - image: does the one image belong with `others`? Those are none if its category is unseen.
    - name: is the first of `names` the commonest for `images`?

    `categories` are those of `images`, and `other_categories` those of `others`, less strays.
    """

    kind: QuestionKind
    probability: float
    images: tuple[str, ...]
    others: tuple[str, ...]
    categories: tuple[str, ...]
    other_categories: tuple[str, ...]
    names: tuple[str, ...] = ()

    @property
    def stake(self) -> float:
        """The number of images that are expected to be wrong while it stays open."""
        images = min(len(self.images), len(self.others) or len(self.images))
        return images * min(self.probability, 1 - self.probability)


@dataclass(frozen=True, eq=False)
class _Placement:
    """The probability of each place for some units, each taken out of its cluster in turn.

    `stays` is that of the unit's own cluster, or of standing alone if it is all of that cluster.
    """

    units: Tally
    homes: np.ndarray
    pairs: Comparison
    probability: np.ndarray
    stays: np.ndarray

    @cached_property
    def table(self) -> Cells:
        return Cells(self.pairs.unit, self.pairs.cluster, self.homes.max() + 1, self.probability)


class Posterior:
    """The probabilities around one partition. A part is a cluster's images of one category."""

    def __init__(self, model: Model, labels: np.ndarray) -> None:
        self.search, self.evidence, self.labels = model.search, model.evidence, labels
        self.informed = model.is_informed
        self.clusters = self.search.tally(labels)
        self.members = _list_members(labels)
        self.single = self._place(np.arange(len(labels)))
        self.part = intersect(labels, self.evidence.by_category)
        self.parts = self._place(self.part)
        self.part_members = _list_members(self.part)
        self.category = self.evidence.category[[members[0] for members in self.part_members]]
        whole = np.bincount(self.evidence.category + 1)[self.category + 1]
        sizes = self.parts.units.sizes
        self.share = sizes / whole
        listed = np.flatnonzero(self.category >= 0)
        # Each category's largest part.
        self.main = listed[find_best(self.category[listed], sizes[listed].astype(float))]
        self.major = (self.category >= 0) & (self.share >= STRAY_SHARE)
        self.major[self.main] = True
        self.majors = group_by(np.flatnonzero(self.major), self.parts.homes[self.major])

    @cached_property
    def image_confidence(self) -> np.ndarray:
        """The probability that each image belongs in its cluster, alone and with its part."""
        return np.minimum(self.single.stays, self.parts.stays[self.part])

    @cached_property
    def names(self) -> dict[int, Naming]:
        """The naming of each cluster that has names."""
        return weigh_names(self.clusters, self.evidence, self._find_whole_category)

    def list_changes(self) -> Iterator[Change]:
        """Yield the merges, separations, moves and renames that the partition makes."""
        stays, homes = self.parts.stays, self.parts.homes
        seams = {
            self.labels[side[0]]: chance
            for side, _, chance in self._seams
            if self.major[self.part[side]].any()
        }
        for cluster, parts in self.majors.items():
            if len(parts) > 1:
                # Each part may go well with the rest, though the cluster has two halves.
                confidence = min(stays[parts].min(), seams.get(cluster, 1))
                yield self._make_change("merge", parts, confidence)
        leaves = 1 - self._returns
        for parts in group_by(np.flatnonzero(self.major), self.category[self.major]).values():
            if len(parts) > 1:
                yield self._make_change("separation", parts, leaves[parts].min())
        for part in np.flatnonzero(~self.major & (self.category >= 0)):
            yield self._make_change("move", np.array([part]), stays[part])
        for cluster, naming in self.names.items():
            own = naming.category
            if own and naming.firm and squeeze_name(own) != squeeze_name(naming.meanings[0]):
                parts = self.main[homes[self.main] == cluster]
                yield self._make_change("rename", parts[self.share[parts] > 0.5], naming.confidence)

    def list_questions(self) -> Iterator[Question]:
        """Yield all that is in doubt."""
        if not self.informed:
            for members in self.members:
                yield from (self._ask("image", 0.5, np.array([i]), members[:0]) for i in members)
            return
        yield from self._list_open_merges()
        yield from self._list_open_splits()
        groups, names = self.evidence.groups, self.evidence.names
        views = np.maximum(
            *(np.bincount(t.image, minlength=len(self.labels)) for t in (groups, names))
        )
        for image in np.flatnonzero((self.single.stays < 1 - DOUBT) | (views < MIN_VIEWS)):
            mates, stays = self.members[self.labels[image]], self.single.stays[image]
            if len(mates) > 1:
                yield self._ask("image", stays, np.array([image]), mates[mates != image])
        for cluster, naming in self.names.items():
            if naming.is_open:
                members = self.members[cluster]
                yield self._ask("name", naming.confidence, members, members[:0], naming.meanings)

    def describe_coverage(self) -> pd.DataFrame:
        """Return each category's viewers, and its chance of a merge that no question holds."""
        clusters, rates, pairs = self.clusters, self.search.rates, self._between
        seen = clusters.seen
        company = np.bincount(seen.column)[seen.column] - 1
        meetings = np.bincount(seen.row, company * rates.apart[seen.column], clusters.count)
        # Taking meetings as spread at random, this share of the clusters has not been ruled out.
        unmet = np.exp(-meetings * (rates.within - rates.between) / max(clusters.count - 1, 1))
        typical = np.median(clusters.votes, axis=0)
        names = np.exp(weigh_unshared_names(rates.name_variety, clusters.votes, typical))
        others = (clusters.parts.sum() - clusters.parts) / rates.concentration
        odds = others * unmet * np.minimum(names + rates.synonymy, 1)
        compared = np.bincount(
            np.concatenate([pairs.unit, pairs.cluster]), minlength=clusters.count
        )
        odds *= 1 - compared / max(clusters.count - 1, 1)
        evidence, main = self.evidence, self.main
        person = np.concatenate([evidence.groups.person, evidence.names.person])
        category = evidence.category[np.concatenate([evidence.groups.image, evidence.names.image])]
        viewers = Cells(category[category >= 0], person[category >= 0], len(evidence.participants))
        unexplored = (odds / (1 + odds))[self.parts.homes[main]] if self.informed else 1.0
        coverage = {"people": np.bincount(viewers.row), "unexplored": unexplored}
        return pd.DataFrame(coverage, evidence.categories)

    @cached_property
    def _between(self) -> Comparison:
        return self.search.compare_clusters(self.clusters)

    @cached_property
    def _returns(self) -> np.ndarray:
        """For each part but a category's largest, the probability that it belongs with that."""
        returns = np.zeros(len(self.category))
        lesser = np.setdiff1d(np.flatnonzero(self.category >= 0), self.main)
        if len(lesser) and len(self.parts.pairs.unit):
            home = self.parts.homes[self.main[self.category[lesser]]]
            returns[lesser] = self.parts.table.get(lesser, home)
        return returns

    @cached_property
    def _seams(self) -> list[tuple[np.ndarray, np.ndarray, float]]:
        """The weakest cut between each cluster's parts."""
        return self._list_cuts(self.parts.units, self.labels)

    def _list_cuts(
        self, units: Tally, labels: np.ndarray
    ) -> list[tuple[np.ndarray, np.ndarray, float]]:
        """Return the sides of each cluster's best cut, and the probability that they are one."""
        halves, pairs = self.search.compare_halves(units, labels)
        members = _list_members(halves.labels)
        cuts = zip(pairs.unit, pairs.cluster, expit(pairs.log_odds), strict=True)
        return [(members[side], members[rest], chance) for side, rest, chance in cuts]

    def _list_open_merges(self) -> Iterator[Question]:
        pairs = self._between
        # A cluster that could join many is no likelier to join at all, so those share the odds.
        odds = np.exp(pairs.log_odds)
        probability = odds / (1 + np.bincount(pairs.unit, odds)[pairs.unit])
        is_open = (probability >= DOUBT) | self._find_unmet_namesakes(pairs)
        for pair in np.flatnonzero(is_open & (pairs.kin < 0.5)):
            first, second = self.members[pairs.unit[pair]], self.members[pairs.cluster[pair]]
            yield self._ask(
                "merge" if len(first) > 1 else "image", probability[pair], first, second
            )
        for members, rest, chance in self._seams:
            if chance < 1 - DOUBT and len(members) > 1:
                yield self._ask("merge", chance, members, rest)

    def _find_unmet_namesakes(self, pairs: Comparison) -> np.ndarray:
        """Return which pairs share their commonest name, and were hardly ever seen together.

        Only meetings tell merges from homonyms. Before them, finding few merges makes the next
        seem unlikely, and nobody would be asked.
        """
        leading = pd.Series({n: naming.meanings[0] for n, naming in self.names.items()}, dtype=str)
        leading = leading[self.clusters.sizes[leading.index.astype(int)] > 1]
        rare = leading[leading.map(leading.value_counts()) <= MAX_NAMESAKES]
        name = pd.factorize(rare.reindex(range(self.clusters.count)))[0]
        shared = (name[pairs.unit] >= 0) & (name[pairs.unit] == name[pairs.cluster])
        return shared & (pairs.together + pairs.apart < MIN_MEETINGS)

    def _list_open_splits(self) -> Iterator[Question]:
        for part in np.flatnonzero(self._returns >= DOUBT):
            members, chance = self.part_members[part], self._returns[part]
            rest = self.part_members[self.main[self.category[part]]]
            if len(members) > 1:
                yield self._ask("split", 1 - chance, members, rest)
            elif len(self.members[self.parts.homes[part]]) == 1:
                yield self._ask("image", chance, members, rest)
        for members, rest, chance in self._list_cuts(self.single.units, self.part):
            if chance < 1 - DOUBT and len(members) > 1:
                yield self._ask("split", 1 - chance, members, rest)

    def _place(self, labels: np.ndarray) -> _Placement:
        units = self.search.tally(labels)
        homes, pairs = (
            find_homes(units, self.clusters),
            self.search.compare_units(units, self.clusters),
        )
        odds = np.exp(pairs.log_odds)
        totals = 1 + np.bincount(pairs.unit, odds, units.count)
        probability, stays = odds / totals[pairs.unit], 1 / totals
        at_home = homes[pairs.unit] == pairs.cluster
        stays[pairs.unit[at_home]] = probability[at_home]
        return _Placement(units, homes, pairs, probability, stays)

    def _find_whole_category(self, cluster: int) -> str | None:
        """Return the category of which the cluster has most, if there is just one."""
        parts = [part for part in self.majors.get(cluster, ()) if self.share[part] > 0.5]
        return self.evidence.categories[self.category[parts[0]]] if len(parts) == 1 else None

    def _make_change(self, kind: ChangeKind, parts: np.ndarray, confidence: float) -> Change:
        parts = parts[np.argsort(-self.parts.units.sizes[parts], kind="stable")]
        return Change(
            kind=kind,
            categories=tuple(dict.fromkeys(self.evidence.categories[self.category[parts]])),
            clusters=tuple(dict.fromkeys((self.parts.homes[parts] + 1).tolist())),
            images=tuple(
                self.evidence.images[np.concatenate([self.part_members[p] for p in parts])]
            ),
            confidence=float(confidence),
        )

    def _ask(
        self,
        kind: QuestionKind,
        probability: float,
        first: np.ndarray,
        second: np.ndarray,
        names: tuple[str, ...] = (),
    ) -> Question:
        ids = self.evidence.images
        sides = tuple(ids[first]), tuple(ids[second])
        # A doubt about one image leaves the rest of its cluster settled.
        other_categories = () if kind == "image" else self._list_categories(second)
        categories = self._list_categories(first)
        return Question(kind, float(probability), *sides, categories, other_categories, names)

    def _list_categories(self, members: np.ndarray) -> tuple[str, ...]:
        parts = np.unique(self.part[members])
        parts = parts[self.major[parts]] if self.major[parts].any() else parts
        return tuple(
            self.evidence.categories[[k for k in np.unique(self.category[parts]) if k >= 0]]
        )


def _list_members(labels: np.ndarray) -> list[np.ndarray]:
    return np.split(np.argsort(labels, kind="stable"), np.bincount(labels).cumsum()[:-1])
