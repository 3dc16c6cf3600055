"""Enough people? Whether separate sets of participants arrive at the same partition."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from analysis.methods.clustering.agreement import score_partitions
from analysis.methods.clustering.resampling import Relabel, deal_people, make_resampler
from analysis.methods.clustering.sortings import Sortings, count_pairs, read_sortings
from analysis.methods.tables import Method

FEWEST_PEOPLE = 10
SETTLED_AGREEMENT = 0.9
# Agreement on the few images that two small sets happen to share says nothing of the rest.
SHARED_IMAGES = 0.8
# Two sets also agree when both lack the evidence for a merge, so most clusters must have met.
MEETINGS = 3
CLUSTERS_MET = 0.9
TOO_SOON = "It is too soon to tell whether more people would change the result"


@dataclass(frozen=True)
class SettlingPoint:
    """The mean adjusted Rand index between two separate sets of `participants` people each.

    `low` and `high` are the 10th and 90th percentiles over the random splits.
    """

    participants: int
    agreement: float
    low: float
    high: float


@dataclass(frozen=True)
class Settling:
    """`points` run up to half of the `participants`, with `resamples` random splits for each.

    `settled` is whether the last point reaches `threshold`, and None where too few people
    have seen the images, or seen them together, to say.
    """

    points: tuple[SettlingPoint, ...]
    settled: bool | None
    verdict: str
    threshold: float
    participants: int
    resamples: int
    seed: int


def trace_settling(
    grouping: pd.DataFrame,
    *,
    method: Method,
    seed: int,
    relabel: Relabel | None = None,
    clusters: int | None = None,
) -> Settling:
    """Cluster two sets of people who have nobody in common, for sets of growing size.

    Comparing a subsample with everybody would climb to 1 even on random answers. `clusters`
    holds the number of clusters fixed; pass it for `paper` to save a sweep.
    """
    sortings = read_sortings(grouping)
    people = sortings.people
    if people < FEWEST_PEOPLE:
        verdict = f"{TOO_SOON}: that takes at least {FEWEST_PEOPLE} participants."
        return Settling((), None, verdict, SETTLED_AGREEMENT, people, 0, seed)
    resampler = make_resampler(sortings, method, clusters, seed, relabel)
    rng = np.random.default_rng(seed)
    splits = resampler.afford(8, 40) // 4
    sizes = np.unique(np.linspace(0, people // 2, resampler.afford(3, 6) + 1)[1:].round())

    points = []
    for size in sizes.astype(int).tolist():
        scores, shared = [], []
        for _ in range(splits):
            halves = deal_people(sortings, 2, rng)
            first, second = (resampler.cluster(rng.permutation(half)[:size]) for half in halves)
            shared.append(np.mean((first >= 0) & (second >= 0)))
            if (score := score_partitions(first, second)) is not None:
                scores.append(score)
        if scores and np.mean(shared) >= SHARED_IMAGES:
            mean, (low, high) = float(np.mean(scores)), np.quantile(scores, [0.1, 0.9]).tolist()
            points.append(SettlingPoint(size, mean, min(low, mean), max(high, mean)))
    settled, verdict = _judge(points, _share_met(sortings, first) if points else 0)
    return Settling(tuple(points), settled, verdict, SETTLED_AGREEMENT, people, splits, seed)


def _share_met(sortings: Sortings, partition: np.ndarray) -> float:
    """The share of pairs of images whose clusters enough people saw together.

    It is 1 where batches repeat, since more people would then bring no new pairs.
    """
    if sortings.slots.max() + 1 <= sortings.people / 2:
        return 1.0
    sizes = np.bincount(partition[partition >= 0])
    seen = np.unique(partition[sortings.image] * sortings.people + sortings.person)
    cluster, person = np.divmod(seen[seen >= 0], sortings.people)
    met = count_pairs(cluster, person, len(sizes)) >= MEETINGS
    return float(sizes @ (met @ sizes) / sizes.sum() ** 2)


def _judge(points: list[SettlingPoint], met: float) -> tuple[bool | None, str]:
    if not points:
        return None, f"{TOO_SOON}: too few people have grouped each image."
    last = points[-1]
    # Rounding must not lift a figure that falls short up to the threshold.
    ceiling = 1 if last.agreement >= SETTLED_AGREEMENT else SETTLED_AGREEMENT - 0.01
    finding = (
        f"Two separate sets of {last.participants:,} participants give results that agree at "
        f"{min(last.agreement, ceiling):z.2f}, where 1 is identical and 0 is chance."
    )
    if last.agreement >= SETTLED_AGREEMENT and met < CLUSTERS_MET:
        return None, (
            "The result is repeatable, but more people could still reveal merges, because many "
            f"categories were seen together by fewer than {MEETINGS} people. {finding}"
        )
    if last.agreement >= SETTLED_AGREEMENT:
        return True, f"More people are unlikely to change the result much. {finding}"
    return False, (
        f"More people could still change the result. {finding} "
        f"It counts as settled from {SETTLED_AGREEMENT:.2f}."
    )
