"""Which images belong together, by people's sortings or names, and how far to trust that."""

from analysis.methods.clustering.by_grouping import find_clusters
from analysis.methods.clustering.by_names import cluster_by_names
from analysis.methods.clustering.results import Clustering, Tree

__all__ = ["Clustering", "Tree", "cluster_by_names", "find_clusters"]
