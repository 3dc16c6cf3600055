"""What a clustering returns."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from analysis.methods.tables import Method


@dataclass(frozen=True, eq=False)
class Tree:
    """A SciPy linkage whose leaf i is `images[i]`; `order` is the leaves from left to right.

    A height is 1 minus the rate at which the two sides were put together, and never falls.
    """

    images: tuple[str, ...]
    linkage: np.ndarray
    order: tuple[str, ...]


@dataclass(frozen=True, eq=False)
class Clustering:
    """`assignment` maps each image to its cluster, numbered from 1 with the largest first.

    `curve` is indexed by the number of clusters. It holds the k-modes cost for `paper` and the
    mean adjusted Rand index with people's sortings for `robust`. `automatic_count` is the cost's
    elbow, or its lowest point where it has none; or the index's peak among the merges that don't
    rest on one person. `pairs_seen` is the share of pairs of images that somebody saw together.
    """

    assignment: pd.Series
    method: Method
    count: int
    automatic_count: int
    curve: pd.Series
    tree: Tree | None
    pairs_seen: float
    participants: int
    seed: int
    caveats: tuple[str, ...]
    has_elbow: bool = False


def number_clusters(images: np.ndarray, partition: np.ndarray) -> pd.Series:
    """Number the clusters from 1 by size, then by first image. Images at -1 are left out."""
    held = partition >= 0
    cluster = pd.factorize(partition[held])[0]
    rank = np.argsort(np.argsort(-np.bincount(cluster), kind="stable"))
    return pd.Series(rank[cluster] + 1, pd.Index(images[held], name="image"), name="cluster")
