"""COCO's JSON, and those like it of Hugging Face, labelme and Create ML."""

from itertools import chain
from typing import Any

from annotation.regions.formats.entries import (
    RawImage,
    RawRegion,
    box_from_centre,
    box_from_corner,
    parse_points,
    parse_score,
    parse_size,
    parse_text,
    require_list,
)
from annotation.regions.shapes import RegionError
from common.formatting import pluralize

HUGGING_FACE_LABELS = ("category_name", "category", "categories", "label", "labels", "category_id")


def read_coco(document: dict[str, Any]) -> list[RawImage]:
    """Return the images of a COCO document."""
    categories, images = require_list(document.get("categories")), require_list(document["images"])
    labels = {str(category["id"]): parse_text(category.get("name")) for category in categories}
    entries = {
        str(image["id"]): RawImage(
            (parse_text(image.get("original_name") or image["file_name"]), *_other_names(image)),
            parse_size(image.get("width"), image.get("height")),
        )
        for image in images
    }
    if len(entries) < len(images):
        raise RegionError("Two of its images have the same id.")
    annotations, orphans = require_list(document["annotations"]), dict[str, RawImage]()
    if annotations and not any({"bbox", "segmentation"} & entry.keys() for entry in annotations):
        raise RegionError("Its annotations have neither boxes nor outlines.")
    for annotation in annotations:
        image_id = str(annotation["image_id"])
        # With no name, an entry is reported as being of no picture.
        entry = entries.get(image_id) or orphans.setdefault(image_id, RawImage(()))
        entry.regions.append(_read_region(annotation, labels))
    for image_id, orphan in orphans.items():
        regions = pluralize(len(orphan.regions), "region")
        orphan.notes.append(f"It has {regions} in image {parse_text(image_id)}, but no such image.")
    return [*entries.values(), *orphans.values()]


def read_hugging_face(records: list[Any]) -> list[RawImage]:
    """Return the images of a metadata.jsonl, whose `objects` have boxes as COCO's are.

    That is only a custom, so a `bbox` that may be two corners is refused, and can be renamed.
    """
    entries, boxes = [], []
    for record in (record for record in records if "objects" in record):
        size = parse_size(record.get("width"), record.get("height"))
        entries.append(entry := RawImage((parse_text(record["file_name"]),), size))
        objects = record["objects"] or []
        if isinstance(objects, dict):
            lists = {key: values for key, values in objects.items() if isinstance(values, list)}
            objects = [
                {key: values[number] for key, values in lists.items() if values[number:]}
                for number in range(len(objects[_find_box_key(objects)]))
            ]
        for each in objects:
            label = next((each[key] for key in HUGGING_FACE_LABELS if key in each), "")
            key, score = _find_box_key(each), parse_score(each.get("score"))
            first, second = parse_points(each[key])
            points = (first, second) if key == "xyxy" else box_from_corner(*first, *second)
            entry.regions.append(RawRegion(parse_text(label), points, score=score))
            boxes += [(first, second)] if key == "bbox" else []
    if boxes and all(x < width and y < height for (x, y), (width, height) in boxes):
        raise RegionError(
            "Each “bbox” may be left, top, width and height, or two corners. Rename it to “xywh” "
            "or “xyxy”."
        )
    return entries


def read_labelme(document: dict[str, Any], own_name: str) -> list[RawImage]:
    """Return the one image of a file that labelme wrote."""
    size = parse_size(document.get("imageWidth"), document.get("imageHeight"))
    entry = RawImage((parse_text(document.get("imagePath")), own_name), size)
    for shape in require_list(document["shapes"]):
        kind, label = shape.get("shape_type") or "polygon", parse_text(shape.get("label"))
        points = parse_points(chain(*require_list(shape["points"])))
        if kind == "rectangle" and points:
            # Its corners are in the order in which they were dragged.
            xs, ys = zip(*points, strict=True)
            entry.regions.append(RawRegion(label, ((min(xs), min(ys)), (max(xs), max(ys)))))
        elif kind == "polygon":
            entry.regions.append(RawRegion(label, points, is_polygon=True))
        else:
            entry.note_other_shape(kind)
    return [entry]


def read_create_ml(records: list[Any]) -> list[RawImage]:
    """Return the images of a file for Apple's Create ML, as Roboflow and labelImg write it."""
    entries = []
    for record in records:
        entries.append(entry := RawImage((parse_text(record["image"]),)))
        for annotation in require_list(record["annotations"]):
            box = (annotation["coordinates"][key] for key in ("x", "y", "width", "height"))
            entry.regions.append(RawRegion(parse_text(annotation["label"]), box_from_centre(*box)))
    return entries


def _find_box_key(objects: dict[str, Any]) -> str:
    return next((key for key in ("xywh", "xyxy") if key in objects), "bbox")


def _other_names(image: dict[str, Any]) -> list[str]:
    """Return the file's own name in an export of ours, whose pictures may be imported with it."""
    return [parse_text(image["file_name"])] if image.get("original_name") else []


def _read_region(annotation: dict[str, Any], labels: dict[str, str]) -> RawRegion:
    """Return an annotation's region. A mask, or an outline in several pieces, is its box."""
    pieces, box = annotation.get("segmentation"), annotation.get("bbox")
    is_outlined = isinstance(pieces, list) and all(isinstance(piece, list) for piece in pieces)
    points = parse_points(chain(*pieces)) if pieces and is_outlined else ()
    xs, ys = {x for x, _ in points}, {y for _, y in points}
    # Some tools write a box's four corners here.
    is_box = len(points) == 4 and len(xs) == len(ys) == 2 and box
    is_polygon = len(points) >= 3 and len(pieces or ()) == 1 and not is_box
    if not is_polygon and isinstance(box, list) and len(box) == 4:
        points = box_from_corner(*box)
    elif not is_polygon and points:
        points = ((min(xs), min(ys)), (max(xs), max(ys)))
    label = labels.get(str(annotation.get("category_id")), "")
    is_crowd = annotation.get("iscrowd") in (1, "1")
    return RawRegion(label, points, is_polygon, is_crowd, parse_score(annotation.get("score")))
