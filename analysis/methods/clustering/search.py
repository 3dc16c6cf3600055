"""The search for the likeliest partition: joining clusters, and moving images between them.

Each round compares all clusters with a few candidates at once, so the work grows with the answers
and not with the pairs of images.
"""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from analysis.methods.clustering.bisection import bisect
from analysis.methods.clustering.evidence import Evidence, Tally, intersect, renumber
from analysis.methods.clustering.likelihood import Comparison, Rates, compare, find_homes

# The dataset's category stands unless a change is twice as likely.
STATUS_QUO = np.log(2)
# Equal names alone seldom reach these log odds, so what was sorted together is joined first.
FIRM = 5.0
# A group, name or category suggests only the clusters that have the most of it.
MAX_HOLDERS = 12
# Up to this many pairs, comparing them all is quicker than choosing.
FEW_PAIRS = 1500
# A round compares about this many pairs, within the bounds for each cluster.
PAIR_BUDGET, MIN_CANDIDATES, MAX_CANDIDATES = 30_000, 3, 16
REFINEMENTS = 3
# So many clusters, each with this share of its votes for one name, are tried as one cluster.
MANY_NAMESAKES, NAMESAKE_SHARE = 5, 2 / 3


@dataclass(frozen=True, eq=False)
class Search:
    """The steps of the search, for one body of evidence and one set of rates."""

    evidence: Evidence
    rates: Rates

    def find_partition(self) -> np.ndarray:
        """Return each image's cluster."""
        categories = self.evidence.by_category
        images = self.tally(np.arange(len(categories)))
        parts = self.tally(self._divide(images, categories))
        clusters = self._agglomerate(parts)
        for _ in range(REFINEMENTS):
            labels, moved = clusters.labels, self._move(images, clusters)
            if self.rates.cohesion:
                homes = self._update(clusters, moved)
                parts = self._update(parts, intersect(moved, categories))
                moved = self._divide(parts, self._move(parts, homes))
            else:
                moved = self._divide(images, moved)
            if np.array_equal(moved, labels):
                break
            clusters = self._agglomerate(self.tally(moved))
            if np.array_equal(clusters.labels, labels):
                break
        return self._join_namesakes(clusters)

    def tally(self, labels: np.ndarray) -> Tally:
        """Return the evidence summed for each cluster."""
        return Tally(self.evidence, labels, self.rates.naming)

    def compare(
        self, units: Tally, clusters: Tally, unit: np.ndarray, cluster: np.ndarray
    ) -> Comparison:
        """Weigh the evidence on these pairs of a unit and a cluster."""
        return compare(self.evidence, self.rates, units, clusters, unit, cluster)

    def compare_halves(
        self, units: Tally, labels: np.ndarray, is_open: np.ndarray | None = None
    ) -> tuple[Tally, Comparison]:
        """Cut every cluster, or each open one, between its units, and compare the two sides."""
        if is_open is None:
            is_open = np.ones(labels.max() + 1, dtype=bool)
        block = np.empty(units.count, dtype=int)
        block[units.labels] = labels
        smaller = bisect(self.evidence, self.rates, units, block, is_open)[units.labels]
        halves = self.tally(intersect(labels, smaller))
        sides = np.full((2, labels.max() + 1), -1)
        sides[smaller.astype(int), labels] = halves.labels
        rest, cut = sides[:, (sides >= 0).all(axis=0)]
        return halves, self.compare(halves, halves, cut, rest)

    def compare_clusters(self, clusters: Tally) -> Comparison:
        """Compare each cluster with its candidates."""
        return self.compare_pairs(clusters, *self.list_candidates(clusters, clusters))

    def compare_pairs(self, clusters: Tally, first: np.ndarray, second: np.ndarray) -> Comparison:
        """Compare these pairs of clusters, each once and with the smaller first."""
        rank = clusters.sizes * clusters.count - np.arange(clusters.count)
        swap = rank[first] > rank[second]
        keys = np.unique(
            np.where(swap, second, first) * clusters.count + np.where(swap, first, second)
        )
        return self.compare(clusters, clusters, *np.divmod(keys, clusters.count))

    def compare_units(self, units: Tally, clusters: Tally) -> Comparison:
        """Compare each unit with the rest of its own cluster, and with its candidates."""
        unit, cluster = self.list_candidates(units, clusters)
        homes = find_homes(units, clusters)
        shared = np.flatnonzero(units.sizes < clusters.sizes[homes])
        unit, cluster = np.concatenate([shared, unit]), np.concatenate([homes[shared], cluster])
        return self.compare(units, clusters, unit, cluster)

    def _update(self, tally: Tally, labels: np.ndarray) -> Tally:
        """Return the tally of these labels, which is often the one at hand."""
        return tally if np.array_equal(tally.labels, labels) else self.tally(labels)

    def _agglomerate(self, clusters: Tally) -> Tally:
        """Return the clusters, joined for as long as any two are likely to be one."""
        while True:
            pairs = self.compare_clusters(clusters)
            score = self._favour_dataset(pairs, clusters)
            kept = score > (FIRM if np.count_nonzero(score > FIRM) > clusters.count / 10 else 0)
            if not kept.any():
                return clusters
            target, _ = choose_joins(clusters, pairs.unit[kept], pairs.cluster[kept], score[kept])
            clusters = self.tally(renumber(target[clusters.labels]))

    def _join_namesakes(self, clusters: Tally) -> np.ndarray:
        """Return the labels with namesakes joined, where each is likely one with all the others.

        Many can be likely to be one though no two of them are, which joining pairs never finds.
        """
        pooled = pool_namesakes(self.evidence, clusters)
        if pooled.max() + 1 == clusters.count:
            return clusters.labels
        pools = self.tally(pooled)
        homes = find_homes(clusters, pools)
        unit = np.flatnonzero(clusters.sizes < pools.sizes[homes])
        pairs = self.compare(clusters, pools, unit, homes[unit])
        joined = unit[self._favour_dataset(pairs, clusters) > 0]
        target = np.arange(clusters.count)
        target[joined] = clusters.count + homes[joined]
        return renumber(target[clusters.labels])

    def _divide(self, units: Tally, labels: np.ndarray) -> np.ndarray:
        """Return the labels with clusters cut in two for as long as any is likely to be two."""
        is_open = None
        while labels.max() + 1 < units.count:
            halves, pairs = self.compare_halves(units, labels, is_open)
            joined = self._favour_dataset(pairs, halves) > 0
            if joined.all():
                break
            target = np.arange(halves.count)
            target[pairs.unit[joined]] = pairs.cluster[joined]
            labels = renumber(target[halves.labels])
            # A cluster that held together would get the same cut again, and hold again.
            is_new = np.zeros(halves.count, dtype=bool)
            is_new[pairs.unit[~joined]] = is_new[pairs.cluster[~joined]] = True
            is_open = np.bincount(labels, is_new[halves.labels]) > 0
        return labels

    def _move(self, units: Tally, clusters: Tally) -> np.ndarray:
        """Return the labels with every unit in its best cluster, or alone if it suits none."""
        pairs = self.compare_units(units, clusters)
        score = self._favour_dataset(pairs, units)
        best = find_best(pairs.unit, score)
        best = best[score[best] > 0]
        target = clusters.count + np.arange(units.count)
        target[pairs.unit[best]] = pairs.cluster[best]
        # Two whole clusters would only change places. Joining them is left to `_agglomerate`.
        homes = find_homes(units, clusters)
        return renumber(np.where(units.sizes == clusters.sizes[homes], homes, target)[units.labels])

    def _favour_dataset(self, pairs: Comparison, units: Tally) -> np.ndarray:
        listed = np.bincount(units.categories.row, minlength=units.count)[pairs.unit] > 0
        return pairs.log_odds + listed * np.where(pairs.kin >= 0.5, STATUS_QUO, -STATUS_QUO)

    def list_candidates(self, units: Tally, clusters: Tally) -> tuple[np.ndarray, np.ndarray]:
        """Return pairs of a unit and another cluster that shares groups, names or a category."""
        homes = find_homes(units, clusters)
        if units.count * clusters.count <= FEW_PAIRS:
            unit, cluster = (homes[:, None] != np.arange(clusters.count)).nonzero()
            return unit, cluster

        row, key, weight = self._describe(clusters)
        own = (row, key, weight) if units is clusters else self._describe(units)
        held = np.bincount(key)[key] <= MAX_HOLDERS
        crowded = np.flatnonzero(~held)
        held[crowded[find_largest(key[crowded], weight[crowded], MAX_HOLDERS)]] = True
        keys = max(key.max(initial=0), own[1].max(initial=0)) + 1
        features = sparse.csr_array((own[2], own[:2]), (units.count, keys))
        holders = sparse.csr_array((weight[held], (key[held], row[held])), (keys, clusters.count))
        likeness = features @ holders
        unit = np.repeat(np.arange(units.count), np.diff(likeness.indptr))
        others = np.flatnonzero(homes[unit] != likeness.indices)
        count = min(max(PAIR_BUDGET // units.count, MIN_CANDIDATES), MAX_CANDIDATES)
        if units.count == len(units.labels):
            count = MIN_CANDIDATES
        best = others[find_largest(unit[others], likeness.data[others], count)]
        return unit[best], likeness.indices[best].astype(int)

    def _describe(self, tally: Tally) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Return each cluster's groups, names and categories as a sparse vector's entries."""
        trust = self.rates.together[self.evidence.owner[tally.groups.column]]
        rows, keys, weights, offset = [], [], [], 0
        for cells, values in (
            (tally.groups, trust * tally.groups.sums / tally.placed),
            (tally.names, tally.names.sums),
            (tally.categories, tally.categories.sums),
        ):
            lengths = np.sqrt(np.bincount(cells.row, values**2)) + 1e-9
            rows.append(cells.row)
            keys.append(cells.column + offset)
            weights.append(values / lengths[cells.row])
            offset += cells.width
        return np.concatenate(rows), np.concatenate(keys), np.concatenate(weights)


def pool_namesakes(evidence: Evidence, clusters: Tally) -> np.ndarray:
    """Return the labels with clusters pooled where most people give many of them one name.

    Nothing is pooled if there are sortings, which tell a general name from a category.
    """
    if len(evidence.groups):
        return clusters.labels
    names, language = clusters.names, evidence.label_language
    leads = names.sums > NAMESAKE_SHARE * clusters.votes[names.row, language]
    leads &= clusters.name_language == language
    cluster, name = names.row[leads], names.column[leads]
    many = np.bincount(name)[name] >= MANY_NAMESAKES
    target = np.arange(clusters.count)
    target[cluster[many]] = clusters.count + name[many]
    return renumber(target[clusters.labels])


def choose_joins(
    clusters: Tally, first: np.ndarray, second: np.ndarray, score: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Return the cluster that each one joins, which may be itself, and its best score.

    Two join if each is the other's best. So do smaller ones whose best is one of those two.
    """
    own, other = np.concatenate([first, second]), np.concatenate([second, first])
    # Ties must fall the same way from both sides, or no two might choose each other.
    rank = np.empty(len(score))
    rank[np.argsort(score, kind="stable")] = np.arange(len(score))
    best = find_best(own, np.tile(rank, 2))
    itself = np.arange(clusters.count)
    partner, scores = itself.copy(), np.zeros(clusters.count)
    partner[own[best]], scores[own[best]] = other[best], score[best % len(score)]
    mutual = partner[partner] == itself
    target = np.where(mutual, np.minimum(partner, itself), itself)
    # Two large clusters must not meet through a few images that resemble both.
    follows = mutual[partner] & (mutual | (clusters.sizes <= clusters.sizes[partner]))
    return np.where(follows, target[partner], itself), scores


def find_best(row: np.ndarray, score: np.ndarray) -> np.ndarray:
    """Return the index of the highest score in each row that has any."""
    return find_largest(row, score, 1)


def find_largest(row: np.ndarray, value: np.ndarray, count: int) -> np.ndarray:
    """Return the indices of each row's `count` largest values."""
    # One sort of a packed key is several times quicker than sorting by two.
    span = np.ptp(value) * 1.01 + 1e-9 if len(value) else 1
    order = np.argsort(row - value / span, kind="stable")
    ordered = row[order]
    keep = np.ones(len(row), dtype=bool)
    keep[count:] = ordered[count:] != ordered[:-count]
    return order[keep]
