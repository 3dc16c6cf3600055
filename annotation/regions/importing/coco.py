"""Reading COCO's JSON."""

import json
from typing import Any

from annotation.regions.importing.entries import (
    Entry,
    StatedRegion,
    read_number,
    read_size,
    read_words,
)
from annotation.regions.shapes import RegionError


def read_coco(content: bytes) -> list[Entry]:
    try:
        stated = json.loads(content)
    except (ValueError, RecursionError) as error:
        raise RegionError(f"It is not valid JSON ({error}).") from None
    if not isinstance(stated, dict) or not {"images", "annotations"} <= stated.keys():
        raise RegionError("It is not COCO, which has “images” and “annotations”.")
    try:
        return _read_entries(stated)
    except KeyError as error:
        raise RegionError(f"One of its entries has no {read_words(error)}.") from None
    except (TypeError, AttributeError):
        raise RegionError("Its entries are not laid out as COCO's are.") from None


def _read_entries(stated: dict[str, Any]) -> list[Entry]:
    labels = {str(c["id"]): read_words(c.get("name")) for c in stated.get("categories") or ()}
    entries = {
        str(image["id"]): Entry(
            read_words(image.get("original_name") or image["file_name"]),
            read_size(image.get("width"), image.get("height")),
        )
        for image in stated["images"]
    }
    if len(entries) < len(stated["images"]):
        raise RegionError("Two of its images have the same id.")
    for found in stated["annotations"]:
        if (entry := entries.get(str(found["image_id"]))) is None:
            raise RegionError(
                f"It has a region in image {read_words(found['image_id'])}, but no such image."
            )
        label = labels.get(str(found.get("category_id")), "")
        entry.regions.append(
            StatedRegion(label, *_read_place(found), is_crowd=found.get("iscrowd") in (1, "1"))
        )
    return list(entries.values())


def _read_place(found: dict[str, Any]) -> tuple[object, object]:
    """A mask, or an outline in several pieces, is taken as its box."""
    pieces = found.get("segmentation")
    if isinstance(pieces, list) and len(pieces) == 1 and isinstance(pieces[0], list):
        corners = [pieces[0][at : at + 2] for at in range(0, len(pieces[0]), 2)]
        # Some tools write a box's four corners here.
        is_box = len(corners) == 4 and all(len(set(pieces[0][axis::2])) == 2 for axis in (0, 1))
        if len(corners) >= 3 and not (is_box and found.get("bbox")):
            return None, corners
    numbers = [number for n in found.get("bbox") or () if (number := read_number(n)) is not None]
    if len(numbers) != 4:
        return None, None
    left, top, width, height = numbers
    return [left, top, left + width, top + height], None
