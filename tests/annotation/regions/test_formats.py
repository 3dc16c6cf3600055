import json
import re
from pathlib import PurePosixPath

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from annotation.datasets.models import Image
from annotation.datasets.paths import PathIndex
from annotation.datasets.sources import SourceFile
from annotation.regions.importers import read_regions

BOX = (20, 10, 120, 60)
PERCENT = {"x": 10, "y": 10, "width": 50, "height": 50}
SIZE = {"original_width": 200, "original_height": 100}
VOC = (
    "<annotation><filename>a.jpg</filename><object><name>{}</name><bndbox><xmin>21</xmin>"
    "<ymin>11</ymin><xmax>120</xmax><ymax>60</ymax></bndbox></object></annotation>"
)


def cvat(shape):
    return (
        f'<annotations><image name="a.jpg" width="200" height="100">{shape}</image></annotations>'
    )


def result(kind="rectanglelabels", **value):
    return {"type": kind, "id": "r", **SIZE, "value": value}


def task(*results, **fields):
    data = {"photo": "/data/upload/1/0a1b2c3d-a.jpg"}
    return [{"data": data, "annotations": [{"result": list(results)}], **fields}]


def read(files):
    texts = {n: c if isinstance(c, str | bytes) else json.dumps(c) for n, c in files.items()}
    contents = {n: text.encode() if isinstance(text, str) else text for n, text in texts.items()}
    sources = [SourceFile(PurePosixPath(n), len(c), lambda c=c: c) for n, c in contents.items()]
    index = PathIndex([("pets/a.jpg", Image(pk=1, name="pets/a.jpg", width=200, height=100))])
    return read_regions(sources, index, lambda *step: None)


def list_regions(files):
    return [(r.label, r.shape.box) for image in read(files).images for r in image.regions]


COCO = {
    "images": [{"id": 1, "file_name": "a.jpg", "width": 200, "height": 100}],
    "categories": [{"id": 1, "name": "猫"}],
    "annotations": [
        {"image_id": 1, "category_id": 1, "bbox": [20, 10, 100, 50], "segmentation": [[]]}
    ],
}
ALIKE = [
    {"a.json": COCO},
    {"a.csv": "image_name,class_name,x_min,y_min,x_max,y_max\na,猫,20,10,120,60"},
    {"a.xml": VOC.format("猫")},
    {"a.xml": cvat('<box label="猫" xtl="20" ytl="10" xbr="120" ybr="60"/><tag label="x"/>')},
    {"a.xml": cvat('<polygon label="猫" points="20,10;120,10;70,60"/>')},
    {"a.xml": cvat('<ellipse label="猫" cx="70" cy="35" rx="50" ry="25"/>')},
    {"a.xml": cvat('<mask label="猫" left="20" top="10" width="100" height="50"/>')},
    {"a.txt": "1 0.35 0.35 0.5 0.5\r\n", "classes.txt": "狗\n猫\n"},
    {"labels/a.txt": "0 0.1 0.1 0.6 0.1 0.35 0.6", "data.yaml": "names: [猫]"},
    {"a.txt": "0 0.35 0.35 0.5 0.5 0.9 0.9", "data.yaml": "kpt_shape: [1, 2]\nnames: [猫]"},
    {"a.json": task(result(**PERCENT, rectanglelabels=["猫"]))},
    {"a.json": task(result("rectangle", **PERCENT), result("labels", **PERCENT, labels=["猫"]))},
    {
        "a.json": task(
            result("polygonlabels", points=[[10, 10], [60, 10], [35, 60]], polygonlabels=["猫"])
        )
    },
    {"a.json": [{"image": "a.jpg", "annotator": 1, "box": [PERCENT | SIZE | {"labels": ["猫"]}]}]},
    {
        "a.json": {
            "imagePath": "..\\pets\\a.jpg",
            "shapes": [{"label": "猫", "shape_type": "rectangle", "points": [[120, 60], [20, 10]]}],
        }
    },
    {
        "a.json": [
            {
                "image": "a.jpg",
                "annotations": [
                    {"label": "猫", "coordinates": {"x": 70, "y": 35, "width": 100, "height": 50}}
                ],
            }
        ]
    },
    {"a.csv": "filename,width,height,class,xmin,ymin,xmax,ymax\na.jpg,200,100,猫,20,10,120,60\n"},
]


@pytest.mark.parametrize(
    "files",
    [
        *ALIKE,
        {"a.xml": f'<?xml version="1.0" encoding="GB2312"?>{VOC.format("猫")}'.encode("gb2312")},
        {"a.json": json.dumps(COCO).encode("utf-16")},
        {"Annotations/a.xml": VOC.format("猫").replace("a.jpg", "renamed.jpg")},
        {"_annotations.csv": "a.jpg,20,10,120,60,猫\n"},
        {"_annotations.txt": "a.jpg 20,10,120,60,1\n", "_classes.txt": "dog\n猫\n"},
        {"a.csv": "image,label,x,y,w,h\na.jpg,猫,20,10,100,50\n"},
        {"a.csv": "image,label,x_center,y_center,width,height\na.jpg,猫,70,35,100,50\n"},
        {"a.txt": "0 0.3501 0.35 0.5 0.5", "a.xml": VOC.format("猫")},
    ],
)
def test_each_tools_file_gives_the_same_box(files):
    assert list_regions(files) == [("猫", BOX)]
    assert not read(files).report


def test_x_and_y_that_may_be_centres_are_not_taken_for_corners():
    imported = read({"a.csv": "image,x,y,w,h\na.jpg,70,35,100,50\n"})
    assert not imported.images and "corner or its centre" in imported.report[0]["cause"]


def test_a_turned_box_becomes_the_outline_that_the_tool_showed():
    # CVAT turns a box about its centre, and Label Studio about its top left corner.
    turned = cvat('<box xtl="50" ytl="40" xbr="90" ybr="60" rotation="90"/>')
    assert list_regions({"a.xml": turned}) == [("", (60, 30, 80, 70))]
    turned = task(result(x=25, y=40, width=20, height=20, rotation=90))
    assert list_regions({"a.json": turned}) == [("", (30, 40, 50, 80))]


def test_label_studios_skipped_tasks_cover_nothing_and_a_prediction_is_said_to_be_one():
    box = {"result": [result(**PERCENT)], "score": 0.5}
    assert not read({"a.json": task(annotations=[box | {"was_cancelled": True}])}).images
    predicted = read({"a.json": task(annotations=[], predictions=[box])})
    assert predicted.images[0].regions[0].score == 0.5
    assert "a model's prediction" in predicted.report[0]["cause"]


def test_cocos_key_points_and_a_box_with_no_area_cost_no_picture():
    flat = {"image_id": 1, "bbox": [5, 5, 0, 9]}
    objects = COCO | {"annotations": [*COCO["annotations"], flat]}
    people = COCO | {"annotations": [{"image_id": 1, "bbox": [1, 1, 9, 9]}]}
    files = {"instances_val.json": objects, "person_keypoints_val.json": people}
    assert list_regions(files) == [("猫", BOX)]


TOKEN = re.compile(r'"[^"]*"|[\w.]+|\[[^][]*\]')
ODD = [
    "null",
    "[]",
    "{}",
    "[[]]",
    "[1]",
    '""',
    '"x"',
    "-1",
    "0",
    "1e999",
    "NaN",
    "true",
    '"\\ud800"',
    "",
]


@settings(max_examples=300, derandomize=True, database=None, deadline=None)
@given(
    st.sampled_from(ALIKE),
    st.lists(st.tuples(st.integers(0, 99), st.sampled_from(ODD)), min_size=1, max_size=3),
)
def test_any_damage_gives_regions_inside_the_picture_or_a_reason(files, changes):
    (name, content), *others = files.items()
    text = content if isinstance(content, str) else json.dumps(content)
    for position, odd in changes:
        if tokens := list(TOKEN.finditer(text)):
            token = tokens[position % len(tokens)]
            text = text[: token.start()] + odd + text[token.end() :]
    imported = read({name: text, **dict(others)})
    assert all(note["cause"].encode() for note in imported.report)
    for region in (region for image in imported.images for region in image.regions):
        left, top, right, bottom = region.shape.box
        assert 0 <= left < right <= 200 and 0 <= top < bottom <= 100
        assert region.label.encode().decode() == region.label


def test_hugging_faces_boxes_are_read_only_where_it_is_clear_what_their_numbers_are():
    def files(objects):
        return {"metadata.jsonl": {"file_name": "a.jpg", "objects": objects}}

    unclear = read(files({"bbox": [[20, 10, 100, 50]], "categories": ["猫"]}))
    assert not unclear.images and "or two corners" in unclear.report[0]["cause"]
    assert list_regions(files({"xywh": [[20, 10, 100, 50]], "categories": ["猫"]})) == [("猫", BOX)]
    assert list_regions(files([{"xyxy": BOX, "category": "猫"}])) == [("猫", BOX)]
    boxes = list_regions(files({"bbox": [[20, 10, 100, 50], [90, 10, 20, 50]]}))
    assert boxes == [("", BOX), ("", (90, 10, 110, 60))]
    assert len(read(files([])).images) == 1


def test_numbers_up_to_one_are_read_as_shares_and_reported():
    files = {"a.csv": "ImageID,LabelName,XMin,XMax,YMin,YMax\na,猫,0.1,0.6,0.1,0.6"}
    assert list_regions(files) == [("猫", BOX)]
    assert [note["outcome"] for note in read(files).report] == ["changed"]
