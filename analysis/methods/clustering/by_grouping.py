"""Clusters from people's sortings."""

import pandas as pd

from analysis.methods.clustering.caveats import list_caveats
from analysis.methods.clustering.fitting import check_size, describe_fit, fit_table, fit_tree
from analysis.methods.clustering.modes import tabulate_groups
from analysis.methods.clustering.results import Clustering
from analysis.methods.clustering.sortings import count_pairs, read_sortings, share_seen
from analysis.methods.tables import Method


def find_clusters(
    grouping: pd.DataFrame, *, method: Method, clusters: int | None = None, seed: int
) -> Clustering:
    """Cluster the images that somebody grouped, into `clusters` or a number found from the data.

    `paper` is Algorithm 4 of the CRT paper. `robust` uses only the pairs that somebody saw
    together, so that it can't mistake the batches for clusters.
    """
    sortings = read_sortings(grouping)
    check_size(sortings, method, clusters)
    images = len(sortings.images)
    seen = count_pairs(sortings.image, sortings.person, images)
    caveats = list_caveats(grouping, sortings, seen, seed)
    if method == "robust":
        fit = fit_tree(
            sortings, count_pairs(sortings.image, sortings.group, images), seen, clusters
        )
    else:
        fit = fit_table(tabulate_groups(sortings), clusters, seed)
        # Disjoint batches would bring together at most this share of the pairs.
        disjoint = sortings.sizes.max() / images
        if share_seen(seen) > 1.25 * disjoint and sortings.sizes.mean() < images / 2:
            caveats.append(
                'The paper\'s method counts "not shown" as an answer, so with overlapping batches '
                "its clusters largely reflect who saw what. The robust method doesn't."
            )
    return describe_fit(
        fit,
        sortings.images,
        pairs_seen=share_seen(seen),
        participants=sortings.people,
        seed=seed,
        caveats=caveats,
    )
