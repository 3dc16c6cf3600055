"""The two methods behind one shape of result, with the choice of the number of clusters."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy import sparse

from analysis.methods.clustering import modes
from analysis.methods.clustering.agreement import score_cuts
from analysis.methods.clustering.results import Clustering, Tree, number_clusters
from analysis.methods.clustering.sortings import Sortings
from analysis.methods.clustering.tree import Merges, grow_tree
from analysis.methods.errors import AnalysisError
from analysis.methods.layouts import METHODS, Method

# The robust method needs about 20 bytes for each pair of images that it has counts for.
MOST_PAIRS = 40_000_000


@dataclass(frozen=True, eq=False)
class Fit:
    partition: np.ndarray
    automatic_count: int
    curve: np.ndarray
    merges: Merges | None
    caveats: tuple[str, ...]
    has_elbow: bool = False


def check_request(method: Method, clusters: int | None, images: int) -> None:
    if method not in METHODS:
        raise AnalysisError(f"The method is 'robust' or 'paper', not {method!r}.")
    if clusters is not None and not 1 <= clusters <= images:
        raise AnalysisError(
            f"There can't be {clusters:,} clusters: the images that have answers number "
            f"{images:,}. Ask for 1 to {images:,}, or leave the number to be found."
        )


def check_size(sortings: Sortings, method: Method, clusters: int | None = None) -> None:
    images = len(sortings.images)
    check_request(method, clusters, images)
    if method == "paper":
        modes.check_size(images, sortings.people, clusters)
    elif min(images**2, (sortings.sizes**2).sum()) > 2 * MOST_PAIRS:
        raise AnalysisError(
            f"The robust method is limited to {MOST_PAIRS:,} pairs of images seen together. "
            "Analyse fewer categories at a time."
        )


def fit_tree(
    sortings: Sortings,
    together: sparse.csr_array,
    seen: sparse.csr_array | np.ndarray,
    clusters: int | None,
    *,
    whole: bool = True,
) -> Fit:
    """Grow the tree and cut it where it agrees best with the sortings."""
    merges = grow_tree(together, seen, whole=whole)
    scores = score_cuts(_drop_blank(sortings), merges)
    images = len(scores)
    automatic = images - int(scores[: merges.supported + 1].argmax())
    caveats = []
    if clusters is not None and clusters < images - merges.informed:
        caveats.append(
            f"The answers give no reason for fewer than {images - merges.informed:,} clusters. "
            f"To reach {clusters:,}, the smallest were joined, which is arbitrary."
        )
    partition = merges.cut(clusters or automatic)
    return Fit(partition, automatic, scores[::-1], merges, tuple(caveats))


def _drop_blank(sortings: Sortings) -> Sortings:
    """Leave out those who made one heap or no group at all, unless they are the majority.

    They score 1 at one end of the tree and 0 elsewhere, so a few would outvote a weak consensus.
    """
    groups = np.diff(sortings.group[sortings.starts], append=sortings.group.max() + 1)
    telling = (groups > 1) & (groups < sortings.sizes)
    return sortings.take(np.flatnonzero(telling)) if telling.mean() >= 0.5 else sortings


def fit_table(table: np.ndarray, clusters: int | None, seed: int) -> Fit:
    """Sweep k-modes over the number of clusters and take the elbow."""
    costs = modes.sweep_costs(table, seed)
    elbow = modes.find_elbow(costs)
    automatic = elbow or int(costs.idxmin())
    partition, cost = modes.fit_modes(table, clusters or automatic, seed)
    caveats = []
    if elbow is None and clusters is None and cost > 0:
        caveats.append(
            f"The cost curve has no elbow up to {len(costs)} clusters, so the number with the "
            "lowest cost was taken. Choose a number yourself, or use the robust method."
        )
    elif elbow and clusters is None and not modes.is_clear(costs, elbow):
        caveats.append(
            f"The cost curve is nearly straight, so its elbow at {elbow} is no firm guide to the "
            "number of clusters."
        )
    found = len(np.unique(partition))
    if clusters is not None and found < clusters:
        caveats.append(
            f"k-modes could tell apart only {found} of the {clusters} clusters asked for."
        )
    automatic = found if clusters is None else automatic
    return Fit(partition, automatic, costs.to_numpy(), None, tuple(caveats), elbow is not None)


def describe_fit(
    fit: Fit,
    images: np.ndarray,
    *,
    pairs_seen: float,
    participants: int,
    seed: int,
    caveats: list[str],
) -> Clustering:
    assignment = number_clusters(images, fit.partition)
    tree = None
    if fit.merges is not None:
        tree = Tree(tuple(images), fit.merges.linkage, tuple(images[fit.merges.order]))
    counts = pd.RangeIndex(1, len(fit.curve) + 1, name="clusters")
    return Clustering(
        assignment=assignment,
        method="robust" if tree else "paper",
        count=int(assignment.max()),
        automatic_count=fit.automatic_count,
        curve=pd.Series(fit.curve, counts, name="agreement" if tree else "cost"),
        tree=tree,
        pairs_seen=pairs_seen,
        participants=participants,
        seed=seed,
        caveats=(*caveats, *fit.caveats),
        has_elbow=fit.has_elbow,
    )
