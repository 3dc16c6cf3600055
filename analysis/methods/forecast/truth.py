"""How much of a simulated crowd's planted truth a study found, and what it got wrong."""

from collections import Counter
from dataclasses import dataclass

import numpy as np
import pandas as pd

from analysis.methods.clustering.inference import Inference
from analysis.methods.clustering.posterior import Change
from analysis.methods.crowd import Crowd
from common.limits import STRAY_SHARE


@dataclass(frozen=True)
class Count:
    """So many `cases` among a `total`."""

    cases: int
    total: int


def is_true(change: Change, crowd: Crowd, inference: Inference) -> bool:
    """Return whether a change is right, going by the commonest concept of each of its parts."""
    assignment = inference.assignment
    touched = crowd.images.get_indexer(list(change.images))
    clusters = assignment.to_numpy()[assignment.index.get_indexer(list(change.images))]
    part = crowd.category[touched] * (len(assignment) + 1) + clusters
    concepts = [_find_commonest(crowd.concept[touched[part == each]]) for each in np.unique(part)]
    if change.kind == "merge":
        return len(set(concepts)) == 1
    if change.kind == "separation":
        return len(set(concepts)) == len(concepts)
    if change.kind == "rename":
        return inference.names[change.clusters[0]].meanings[0] == _name(crowd, concepts[0])
    home = crowd.concept[crowd.category == crowd.category[touched[0]]]
    new = crowd.concept[crowd.images.get_indexer(assignment.index[assignment == clusters[0]])]
    return _find_commonest(home) != concepts[0] == _find_commonest(new)


def count_findings(crowd: Crowd, inference: Inference) -> dict[str, Count]:
    """Return the true `merges`, `separations` and `renames` found, and the `wrong` changes.

    The truth is that of all the crowd's images, whether or not they were shown. Five categories
    that people see as one are four merges, of which a study that leaves two clusters finds three.
    """
    shares = pd.crosstab(crowd.category, crowd.concept, normalize="index")
    concept = shares.idxmax(axis=1).to_numpy()
    right = [change for change in inference.changes if is_true(change, crowd, inference)]

    # An unseen category is a cluster by itself.
    cluster = -np.arange(len(concept)) - 1
    seen = crowd.images.get_indexer(inference.assignment.index)
    typical = crowd.concept[seen] == concept[crowd.category[seen]]
    by_category = inference.assignment[typical].groupby(crowd.category[seen[typical]])
    for category, clusters in by_category:
        cluster[category] = _find_commonest(clusters.to_numpy())
    pieces = len(set(zip(concept, cluster, strict=True)))

    members = Counter(concept)
    due = {
        "separation": set(crowd.labels[(shares >= STRAY_SHARE).sum(axis=1) > 1]),
        "rename": {
            label
            for label, own in zip(crowd.labels, concept, strict=True)
            if members[own] == 1 and label != _name(crowd, own)
        },
    }
    found = {
        f"{kind}s": Count(
            len(labels & {c.categories[0] for c in right if c.kind == kind}), len(labels)
        )
        for kind, labels in due.items()
    }
    return {
        "merges": Count(len(concept) - pieces, len(concept) - len(members)),
        **found,
        "wrong": Count(len(inference.changes) - len(right), len(inference.changes)),
    }


def _name(crowd: Crowd, concept: int) -> str:
    return crowd.words[concept, crowd.usage[concept].argmax()]


def _find_commonest(values: np.ndarray) -> int:
    return int(np.bincount(values).argmax())
