"""Carry researchers' decisions on regions over to a new version of a region set."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace

from analysis.methods.region_matching import DrawnRegion, cluster_regions, pairwise_region_iou
from annotation.regions.models import Region, RegionSet
from annotation.regions.sets import AnnotatedImage, NewRegion

# How much a region must overlap one that a researcher judged, to be taken for the same.
SAME_REGION_IOU = 0.7
Layout = tuple[DrawnRegion, ...]


@dataclass
class ReviewDecision:
    """A researcher's latest decision on one region, however it has moved between versions.

    Each of its `occurrences` is the image's regions in one version, and its index among them.
    """

    accepted: bool = False
    reviewer: str = ""
    occurrences: set[tuple[Layout, int]] = field(default_factory=set)


def carry_over_decisions(
    images: Sequence[AnnotatedImage], previous: RegionSet
) -> list[AnnotatedImage]:
    """Return the images with each new region accepted or rejected as a researcher last decided.

    All earlier versions are searched, since a region that the last one lacks may be back.
    """
    regions = Region.objects.filter(region_set__series=previous.series)
    reviewed = regions.exclude(reviewer="").values("image")
    history: dict[int, dict[int, list[Region]]] = defaultdict(lambda: defaultdict(list))
    # Their undecided neighbours too, or a decision could pass to one that merely overlaps.
    for region in regions.filter(image__in=reviewed).order_by("region_set__version", "number"):
        history[region.image_id][region.region_set_id].append(region)
    return [
        replace(new, regions=_carry_over_image(history[new.image.pk].values(), new.regions))
        for new in images
    ]


def _carry_over_image(
    versions: Iterable[Sequence[Region]], new_regions: Sequence[NewRegion]
) -> list[NewRegion]:
    """Apply past decisions to one image's new regions. `versions` has the oldest first."""
    decisions: list[ReviewDecision] = []
    for regions in versions:
        layout = _list_shapes(regions)
        assigned = _assign_decisions(decisions, layout)
        for index, region in enumerate(regions):
            if region.reviewer:
                if index not in assigned:
                    decisions.append(assigned.setdefault(index, ReviewDecision()))
                decision = assigned[index]
                decision.accepted, decision.reviewer = region.accepted, region.reviewer
                decision.occurrences.add((layout, index))
    carried = list(new_regions)
    for index, latest in _assign_decisions(decisions, _list_shapes(new_regions)).items():
        carried[index] = replace(carried[index], accepted=latest.accepted, reviewer=latest.reviewer)
    return carried


def _list_shapes(regions: Iterable[Region | NewRegion]) -> Layout:
    return tuple((region.shape.box, region.shape.polygon) for region in regions)


def _assign_decisions(
    decisions: Sequence[ReviewDecision], regions: Layout
) -> dict[int, ReviewDecision]:
    """Return the decision of each region that has one, by index. The closest are paired first."""
    layouts = {layout for decision in decisions for layout, _ in decision.occurrences}
    pairs = {layout: _pair_regions(layout, regions) for layout in layouts}
    candidates = [
        (*pairs[layout][old], number)
        for number, decision in enumerate(decisions)
        for layout, old in decision.occurrences
        if old in pairs[layout]
    ]
    numbers: dict[int, int] = {}
    for _, new, number in sorted(candidates, reverse=True):
        if number not in numbers.values():
            numbers.setdefault(new, number)
    return {new: decisions[number] for new, number in numbers.items()}


def _pair_regions(old: Layout, new: Layout) -> dict[int, tuple[float, int]]:
    """Map each old region's index to its IoU with the matching new one, and that one's index."""
    pairs = (group for group in cluster_regions([old, new], SAME_REGION_IOU) if len(group) == 2)
    return {a: (pairwise_region_iou([old[a], new[b]])[0, 1], b) for (_, a), (_, b) in pairs}
