"""Tables of boxes: with their edges, with a corner or centre and a size, and Keras's two lists."""

import csv
import math
import re
from collections.abc import Callable, Mapping

from annotation.regions.formats.entries import (
    RawImage,
    RawRegion,
    box_from_centre,
    box_from_corner,
    parse_number,
    parse_points,
    parse_score,
    parse_size,
    parse_text,
)
from annotation.regions.formats.voc import EDGES
from annotation.regions.shapes import Point, RegionError
from common.tables import MissingColumnError, read_rows
from common.text import Warn, decode_text

NAME_ALIASES = {
    **dict.fromkeys(["file_name", "image", "image_id", "image_path", "path"], "filename"),
    **dict.fromkeys(["image_name", "imageid", "img", "file"], "filename"),
    **dict.fromkeys(["label", "category", "class_name", "labelname"], "class"),
}
EDGE_ALIASES = {
    **{f"{edge[0]}_{edge[1:]}": edge for edge in EDGES},
    **dict(zip(("x1", "y1", "x2", "y2"), EDGES, strict=True)),
}
SIZE_ALIASES = {
    **{"width": "w", "height": "h", "xmin": "left", "ymin": "top"},
    **{f"{axis}_{word}": f"c{axis}" for axis in "xy" for word in ("center", "centre")},
}
_NUMBER = r"-?\d+(?:\.\d+)?"
KERAS_LINE = re.compile(rf"(.+?\.[A-Za-z]{{3,4}})((?: +(?:{_NUMBER},){{4}}\d+)*+)\s*")


def read_box_table(name: str, content: bytes, warn: Warn) -> list[RawImage]:
    """Return the images of a table that has a row for each box."""
    try:
        return _read_edges(name, content, warn)
    except MissingColumnError:
        pass
    for place in (("left", "top"), ("cx", "cy"), ("x", "y")):
        try:
            return _read_sizes(name, content, place, warn)
        except MissingColumnError:
            continue
    return _read_retinanet(decode_text(name, content, warn))


def read_keras_list(text: str, classes: Mapping[str, str]) -> list[RawImage]:
    """Return the images of lines such as “a.jpg 20,10,120,60,0”, or none if it is no such list."""
    lines = [line for line in text.splitlines() if line.strip()]
    matches = [match for line in lines if (match := KERAS_LINE.fullmatch(line))]
    if len(matches) < len(lines) or not any(match[2] for match in matches):
        return []
    entries = [RawImage((parse_text(match[1]),)) for match in matches]
    for entry, match in zip(entries, matches, strict=True):
        for *edges, key in (box.split(",") for box in match[2].split()):
            entry.regions.append(RawRegion(classes.get(key, key), parse_points(edges)))
    return entries


def _read_edges(name: str, content: bytes, warn: Warn) -> list[RawImage]:
    entries: dict[str, RawImage] = {}
    optional, aliases = ("class", "width", "height", "score"), NAME_ALIASES | EDGE_ALIASES
    for _, cells in read_rows(name, content, ("filename", *EDGES), optional, aliases, warn):
        image, *edges, label, width, height, score = map(parse_text, cells)
        entry = entries.setdefault(image, RawImage((image,), parse_size(width, height)))
        if any(edges):
            entry.regions.append(RawRegion(label, parse_points(edges), score=parse_score(score)))
    return list(entries.values())


def _read_sizes(name: str, content: bytes, place: tuple[str, str], warn: Warn) -> list[RawImage]:
    required, aliases = ("filename", *place, "w", "h"), NAME_ALIASES | SIZE_ALIASES
    table = read_rows(name, content, required, ("class", "score"), aliases, warn)
    rows = [list(map(parse_text, cells)) for _, cells in table]
    boxes = [list(map(parse_number, row[1:5])) for row in rows if any(row[1:5])]
    # A centre is at least half the box's size from the top and from the left, rounding aside.
    if place == ("x", "y") and not any(min(x / w, y / h) < 0.45 for x, y, w, h in boxes if w and h):
        raise RegionError(
            "Its x and y may be each box's corner or its centre. Call them left and top, or cx "
            "and cy."
        )
    make: Callable[..., tuple[Point, ...]] = box_from_centre if "cx" in place else box_from_corner
    entries: dict[str, RawImage] = {}
    for image, *box, label, score in rows:
        entry = entries.setdefault(image, RawImage((image,)))
        if any(box):
            entry.regions.append(RawRegion(label, make(*box), score=parse_score(score)))
    return list(entries.values())


def _read_retinanet(text: str) -> list[RawImage]:
    """Return the images of a table without a header: the picture, four edges and the class."""
    entries: dict[str, RawImage] = {}
    for cells in filter(None, csv.reader(text.splitlines())):
        image, *edges, label = map(parse_text, cells) if len(cells) == 6 else ("", "")
        if not image or (any(edges) and any(math.isnan(parse_number(edge)) for edge in edges)):
            break
        entry = entries.setdefault(image, RawImage((image,)))
        if any(edges):
            entry.regions.append(RawRegion(label, parse_points(edges)))
    else:
        # Labels that are all numbers may be the last of four, after a class.
        labels = (region.label for entry in entries.values() for region in entry.regions)
        if any(math.isnan(parse_number(label)) for label in labels):
            return list(entries.values())
    raise RegionError("It lacks the columns filename, xmin, ymin, xmax and ymax.")
