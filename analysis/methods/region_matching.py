"""Joining several people's regions in one image into objects (vTelos, choice C1).

The paper had one annotator mark the objects, so the way of joining is ours: average linkage on
the overlap of the regions' boxes, which lets a box and a polygon of one object meet. Polygons are
first compared by the areas inside them, since two objects that cross can have the same box.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np
from PIL import Image, ImageDraw
from scipy.cluster.hierarchy import fcluster, linkage
from scipy.spatial.distance import squareform

from analysis.methods.settings import SAME_POLYGON_IOU, RegionMatching

Box = tuple[float, ...]
Polygon = tuple[tuple[float, float], ...]
DrawnRegion = tuple[Box, Polygon]
"""Left, top, right and bottom; and a polygon's corners, or none."""

# So far that no average over a group's other pairs brings two regions of one person together.
CANNOT_LINK_DISTANCE = 1e9
# Two polygons are compared on a grid of this side, each with an edge of this width. Without the
# edge, a slip of the hand would part two people's outlines of a thin object.
GRID_CELLS, EDGE_CELLS = 128, 7


@dataclass(frozen=True, order=True)
class MatchedObject:
    """An object that `support` people marked. It is `agreed` if the rule needs no more."""

    box: Box
    polygon: Polygon
    support: int
    agreed: bool
    members: tuple[DrawnRegion, ...] = field(default=(), compare=False)


def match_regions(
    drawings: Mapping[int, Sequence[DrawnRegion]], matching: RegionMatching
) -> list[MatchedObject]:
    """Return the objects that several people's regions in one image make.

    `drawings` has everyone who saw the image, with no regions for those who found no object.
    """
    # By what people drew and not by who they are, so that ties fall the same way in any order.
    people = sorted(sorted(regions) for regions in drawings.values())
    groups = cluster_regions(people, matching.overlap)
    needed = matching.min_support(len(people))
    objects = []
    for group in groups:
        members = tuple(people[person][index] for person, index in group)
        box, polygon = _merge_regions(members)
        objects.append(MatchedObject(box, polygon, len(group), len(group) >= needed, members))
    return sorted(objects)


def cluster_regions(
    people: Sequence[Sequence[DrawnRegion]], overlap: float
) -> list[list[tuple[int, int]]]:
    """Cluster regions by average linkage on their boxes' IoU, with no two of one person together.

    Polygons that their areas put into different clusters stay apart, so that a box which fits both
    can't join them. `people` holds each person's regions. A cluster's members are pairs of indices:
    the person's, and the region's among theirs.
    """
    members = [(person, index) for person, own in enumerate(people) for index in range(len(own))]
    if len(members) < 2:
        return [[member] for member in members]
    regions = [people[person][index] for person, index in members]
    owners = np.array([person for person, _ in members])
    apart = owners[:, None] == owners
    outlined = [index for index, (_, polygon) in enumerate(regions) if polygon]
    if len(outlined) > 1:
        among = np.ix_(outlined, outlined)
        overlaps = pairwise_region_iou([regions[index] for index in outlined])
        objects = _link(overlaps, apart[among], min(overlap, SAME_POLYGON_IOU))
        apart[among] |= objects[:, None] != objects
    clusters = _link(pairwise_iou([box for box, _ in regions]), apart, overlap)
    groups: dict[int, list[tuple[int, int]]] = {}
    for member, cluster in zip(members, clusters, strict=True):
        groups.setdefault(cluster, []).append(member)
    return list(groups.values())


def _link(overlaps: np.ndarray, apart: np.ndarray, least: float) -> np.ndarray:
    """Return each region's cluster, by average linkage down to the `least` overlap."""
    distances = np.where(apart, CANNOT_LINK_DISTANCE, 1 - overlaps)
    tree = linkage(squareform(distances, checks=False), "average")
    return fcluster(tree, 1 - least + 1e-9, "distance")


def pairwise_iou(boxes: Sequence[Box]) -> np.ndarray:
    """Return the intersection over union of each pair of boxes."""
    starts, ends = np.hsplit(np.array(boxes, dtype=float), 2)
    sides = np.minimum(ends[:, None], ends) - np.maximum(starts[:, None], starts)
    intersections, areas = sides.clip(0).prod(2), (ends - starts).prod(1)
    return (intersections / (areas[:, None] + areas - intersections)).clip(max=1)


def pairwise_region_iou(regions: Sequence[DrawnRegion]) -> np.ndarray:
    """Return the IoU of each pair: of the polygons where both have one, and else of the boxes."""
    overlaps = pairwise_iou([box for box, _ in regions])
    polygons = [polygon for _, polygon in regions]
    for a, b in np.argwhere(np.triu(overlaps, 1)):
        if polygons[a] and polygons[b]:
            overlaps[a, b] = overlaps[b, a] = _measure_polygon_iou(polygons[a], polygons[b])
    return overlaps


def _measure_polygon_iou(first: Polygon, second: Polygon) -> float:
    """Return the IoU of two polygons, painted on a grid that spans both."""
    both = np.array([*first, *second], dtype=float)
    cells = (both - both.min(0)) / np.ptp(both, axis=0) * GRID_CELLS + EDGE_CELLS
    masks = []
    for corners in np.split(cells, [len(first)]):
        mask = Image.new("1", (GRID_CELLS + 2 * EDGE_CELLS,) * 2)
        ring, draw = np.vstack([corners, corners[:1]]).ravel().tolist(), ImageDraw.Draw(mask)
        draw.polygon(ring, fill=1)
        draw.line(ring, fill=1, width=EDGE_CELLS)
        masks.append(np.asarray(mask))
    return float(np.count_nonzero(masks[0] & masks[1]) / np.count_nonzero(masks[0] | masks[1]))


def _merge_regions(members: Sequence[DrawnRegion]) -> DrawnRegion:
    """Return the median box or, where most drew polygons, the most typical polygon."""
    boxes = [box for box, _ in members]
    outlined = [index for index, (_, polygon) in enumerate(members) if polygon]
    if 2 * len(outlined) > len(members):
        typical = pairwise_region_iou(members).sum(1)
        return members[max(outlined, key=lambda index: typical[index])]
    return tuple(np.median(boxes, axis=0).tolist()), ()
