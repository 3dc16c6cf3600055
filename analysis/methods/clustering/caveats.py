"""What a reader must know about the sortings before trusting their clusters."""

import numpy as np
import pandas as pd
from scipy import sparse

from analysis.methods.clustering.chance import agree_on_pairs
from analysis.methods.clustering.evidence import Answers
from analysis.methods.clustering.model import Model
from analysis.methods.clustering.sortings import Sortings, is_placed
from common.formatting import format_percent

FEW_PARTICIPANTS = 5
LOW_PAIR_COVERAGE = 0.5


def list_sorting_caveats(
    grouping: pd.DataFrame, sortings: Sortings, seed: int, model: Model | None
) -> list[str]:
    """Return caveats on chance agreement, pairs never seen together and unfinished sortings."""
    # Names bear on every pair, and the confidences allow for how few people saw each image.
    named = model is not None and bool(model.search.evidence.names)
    return [
        *_describe_agreement(sortings, seed, model),
        *(() if named else _describe_coverage(sortings)),
        *_describe_unfinished(grouping, sortings),
    ]


def list_model_caveats(model: Model) -> list[str]:
    """Return caveats on the evidence that the model set aside."""
    if not model.is_informed:
        return ["The answers are no better than chance, so the dataset is left as it is."]
    caveats, used = [], model.search.evidence
    for task, given, kept in (
        ("sortings", model.evidence.groups, used.groups),
        ("names", model.evidence.names, used.names),
    ):
        if given and not kept:
            caveats.append(f"People's {task} agree no more than chance, so they were not used.")
    if len(model.evidence.categories) > 1 and not model.signal.categories:
        caveats.append(
            "The dataset's categories explain little of what people agree on, so the clusters "
            "rest on the answers alone."
        )
    return caveats


def _describe_agreement(sortings: Sortings, seed: int, model: Model | None) -> list[str]:
    groups = sortings.group.max() + 1
    caveats = []
    if sortings.people == 1:
        caveats.append("Only one participant grouped the images: this is one person's view.")
    if groups == len(sortings.group):
        return [*caveats, "Nobody put any two images together, so there are no real clusters."]
    if groups == sortings.people:
        return [*caveats, "Nobody made more than one group, so nothing tells the images apart."]
    if sortings.people == 1:
        return caveats
    if model and (model.signal.sortings or model.signal.names):
        return []
    seen_together = sortings.seen_together
    if np.count_nonzero(seen_together.data > 1) == np.count_nonzero(seen_together.diagonal() > 1):
        return ["No two people saw the same pair of images, so nothing shows whether they agree."]
    if (
        not model
        and agree_on_pairs(
            Answers(sortings.person, sortings.image, sortings.group), seed
        ).beats_chance
    ):
        return []
    return [
        "People agree with each other no more than random sortings could, "
        "so these clusters are no better than chance."
    ]


def _describe_coverage(sortings: Sortings) -> list[str]:
    caveats = []
    seen, parts = sortings.seen_together, 1
    # An image that has met all others joins them, and SciPy's graphs are slow to import.
    if np.diff(seen.indptr).max() < len(sortings.images):
        parts = sparse.csgraph.connected_components(seen, connection="strong")[0]
    if parts > 1:
        caveats.append(
            f"The images fall into {parts:,} sets that nobody saw together, as with fixed batches. "
            "Grouping can't show which clusters of different sets belong together; equal names can."
        )
    elif (share := sortings.pair_coverage) < LOW_PAIR_COVERAGE:
        caveats.append(
            f"Only {format_percent(share, 0)} of the pairs of images were seen together. Grouping "
            "joins clusters only if several people saw both, so it may miss merges that equal "
            "names would show."
        )
    rarely_grouped = np.count_nonzero(np.bincount(sortings.image) < FEW_PARTICIPANTS)
    if rarely_grouped and sortings.people > 1:
        caveats.append(
            f"Fewer than {FEW_PARTICIPANTS} people grouped {rarely_grouped:,} of the "
            f"{len(sortings.images):,} images, so their clusters are uncertain."
        )
    return caveats


def _describe_unfinished(grouping: pd.DataFrame, sortings: Sortings) -> list[str]:
    caveats = []
    unfinished = grouping.loc[~is_placed(grouping), "participant"].nunique()
    short = np.count_nonzero(sortings.sizes <= np.median(sortings.sizes) / 2)
    if unfinished:
        caveats.append(
            f"{unfinished:,} of the sortings left images without a group. "
            "Only the images that were placed count."
        )
    elif short:
        caveats.append(
            f"{short:,} of the sortings held at most half the usual number of images and may be "
            "unfinished. The images that were placed count."
        )
    unplaced = grouping["image"].nunique() - len(sortings.images)
    if unplaced:
        caveats.append(f"Nobody placed {unplaced:,} of the images, so no cluster holds them.")
    return caveats
