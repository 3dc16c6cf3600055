"""Labelled objects as the members of a zip. Each format holds one picture at a time."""

from annotation.regions.exporting.coco import pack_coco
from annotation.regions.exporting.crops import pack_crops
from annotation.regions.exporting.objects import LabelledObject
from annotation.regions.exporting.voc import pack_voc

__all__ = ["LabelledObject", "pack_coco", "pack_crops", "pack_voc"]
