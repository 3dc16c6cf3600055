"""Reading Pascal VOC's XML."""

from xml.etree.ElementTree import Element

from defusedxml.ElementTree import ParseError, fromstring

from annotation.regions.importing.entries import (
    Entry,
    StatedRegion,
    read_number,
    read_size,
    read_words,
)
from annotation.regions.shapes import RegionError

EDGES = ("xmin", "ymin", "xmax", "ymax")


def read_voc(content: bytes, stem: str) -> Entry:
    """`stem` is the file's own name, which stands in where it names no image."""
    try:
        root = fromstring(content)
    except (ParseError, ValueError, LookupError) as error:
        raise RegionError(f"It is not plain, valid XML ({read_words(error)}).") from None
    if root.tag != "annotation":
        raise RegionError("It is not Pascal VOC, which starts with <annotation>.")
    folder, name, original = (
        read_words(root.findtext(tag)) for tag in ("folder", "filename", "original_name")
    )
    return Entry(
        original or "/".join(filter(None, (folder, name or stem))),
        read_size(root.findtext("size/width"), root.findtext("size/height")),
        # Not those further down, which are an object's parts, such as a person's hands.
        [_read_object(found) for found in root.findall("object")],
    )


def _read_object(found: Element) -> StatedRegion:
    texts = [read_words(found.findtext(f"bndbox/{edge}")) for edge in EDGES]
    box = [number for text in texts if (number := read_number(text)) is not None]
    # VOC itself counts whole pixels from 1. CVAT and labelme write decimals, and count from 0.
    if all(text.isdecimal() for text in texts) and min(box) > 0:
        box[:2] = box[0] - 1, box[1] - 1
    return StatedRegion(read_words(found.findtext("name")), box)
