"""Labelled objects as a zip. Each writer holds one picture at a time."""

from annotation.regions.exporting.coco import write_coco
from annotation.regions.exporting.crops import write_crops
from annotation.regions.exporting.objects import LabelledObject
from annotation.regions.exporting.voc import write_voc

__all__ = ["LabelledObject", "write_coco", "write_crops", "write_voc"]
