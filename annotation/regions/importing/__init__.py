"""Regions from COCO and Pascal VOC files."""

from annotation.regions.importing.uploads import import_regions

__all__ = ["import_regions"]
