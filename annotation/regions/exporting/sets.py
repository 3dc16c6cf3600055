"""A set's objects as COCO, before anyone has classified them."""

from collections.abc import Iterator

from annotation.datasets.packing import Member
from annotation.regions.exporting.coco import pack_coco
from annotation.regions.exporting.objects import LabelledObject
from annotation.regions.models import RegionSet
from annotation.regions.sets import list_objects


def pack_region_set(region_set: RegionSet) -> Iterator[Member]:
    """An object keeps its imported label, if any. Its support is a share of its image's viewers."""
    viewers = dict(region_set.coverage.values_list("image", "viewers"))

    def label_objects() -> Iterator[LabelledObject]:
        for region in list_objects(region_set).iterator():
            label, seen = region.label or "object", viewers[region.image_id]
            support = round(region.support / seen, 4) if region.support and seen else None
            yield LabelledObject(region.image, region, label, label, ((label, label),), support)

    description = f"{region_set}{', from simulated answers' * region_set.simulated}"
    return pack_coco(label_objects(), region_set.images.order_by("name").iterator(), description)
