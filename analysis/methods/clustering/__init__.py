"""Which images belong together, by people's sortings or names, and how far to trust that."""

from analysis.methods.clustering.by_grouping import find_clusters
from analysis.methods.clustering.by_names import cluster_by_names
from analysis.methods.clustering.populations import PopulationDifference, compare_partitions
from analysis.methods.clustering.resampling import Relabel
from analysis.methods.clustering.results import Clustering, Tree
from analysis.methods.clustering.settling import Settling, SettlingPoint, trace_settling
from analysis.methods.clustering.validation import Agreement, Validation, validate_clusters

__all__ = [
    "Agreement",
    "Clustering",
    "PopulationDifference",
    "Relabel",
    "Settling",
    "SettlingPoint",
    "Tree",
    "Validation",
    "cluster_by_names",
    "compare_partitions",
    "find_clusters",
    "trace_settling",
    "validate_clusters",
]
