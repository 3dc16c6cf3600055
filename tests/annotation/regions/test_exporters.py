import csv
import io
import json
import zipfile
from dataclasses import replace

import pytest
from defusedxml.ElementTree import parse
from PIL import Image as PILImage
from pycocotools.coco import COCO

from annotation.hierarchy.tree import Concept
from annotation.regions.exporters import LabelledObject, pack_coco, pack_crops, pack_voc
from annotation.regions.sets import list_accepted_regions
from common.files import stream_zip
from tests.support.regions import (
    RED,
    colour_share,
    make_dataset_from_files,
    make_region_set,
    paint_image,
)
from tests.support.snapshots import built_once
from tests.support.studies import make_team

pytestmark = pytest.mark.django_db

PATH = (Concept("c1", None, "instrument"), Concept("c2", "c1", "guitar"))
BOX, TRIANGLE = (3000, 200, 3400, 800), ((10, 10), (50, 10), (10, 40))


@built_once
def make_scenes(team):
    sizes = {"b/1.png": (80, 60), "c/1.png": (80, 60), "d/empty.png": (80, 60)}
    files = {name: paint_image(size) for name, size in sizes.items()}
    return make_dataset_from_files({"a/1.png": paint_image((4096, 1024), BOX), **files}, team)


@pytest.fixture
def dataset():
    return make_scenes(make_team())


@pytest.fixture
def objects(dataset):
    regions = list_accepted_regions(
        make_region_set(dataset, {"a/1.png": [BOX], "b/1.png": [TRIANGLE]})
    )
    whole = LabelledObject(dataset.images.get(name="c/1.png"), None, "c1", "instrument", PATH[:1])
    return [*(LabelledObject(r.image, r, "c2", "guitar", PATH, 0.75) for r in regions), whole]


def unpack(pack, folder, *arguments):
    packed = io.BytesIO(b"".join(stream_zip(pack(iter(arguments[0]), *arguments[1:]))))
    with zipfile.ZipFile(packed) as archive:
        archive.extractall(folder)
        return archive.namelist()


def read_voc(path):
    from torchvision.datasets import VOCDetection

    return VOCDetection.parse_voc_xml(parse(path).getroot())["annotation"]


def test_pycocotools_loads_the_export_and_its_boxes_fit_the_pictures(tmp_path, dataset, objects):
    unpack(pack_coco, tmp_path, objects, dataset.images.all())
    coco = COCO(tmp_path / "annotations.json")
    large, triangle, whole = coco.loadAnns([1, 2, 3])
    assert len(coco.imgs) == 4 and len(coco.imgToAnns) == 3
    for image in coco.imgs.values():
        with PILImage.open(tmp_path / "images" / image["file_name"]) as picture:
            assert picture.size == (image["width"], image["height"])
    assert (large["bbox"], large["support"]) == ([1500, 100, 200, 300], 0.75)
    with PILImage.open(tmp_path / "images" / coco.imgs[large["image_id"]]["file_name"]) as picture:
        assert colour_share(picture.crop((1500, 100, 1700, 400)), RED) > 0.97
    assert coco.annToMask(large).sum() == large["area"] == 60_000
    assert coco.annToMask(triangle).sum() == pytest.approx(triangle["area"], rel=0.05)
    assert whole["bbox"] == [0, 0, 80, 60]
    guitar = coco.cats[large["category_id"]]
    assert (guitar["concept"], guitar["path"]) == ("c2", ["c1", "c2"])
    assert guitar["supercategory"] == "instrument"


def test_an_export_of_nothing_still_loads(tmp_path):
    unpack(pack_coco, tmp_path, [])
    assert COCO(tmp_path / "annotations.json").anns == {}


def test_voc_counts_pixels_from_one_and_keeps_any_label_as_text(tmp_path, objects):
    unpack(pack_voc, tmp_path, [replace(objects[0], label="<b>R&B\x0b 箏")])
    (name,) = (tmp_path / "ImageSets/Main/trainval.txt").read_text().split()
    read = read_voc(tmp_path / f"Annotations/{name}.xml")
    (element,) = read["object"]
    assert element["bndbox"] == {"xmin": "1501", "ymin": "101", "xmax": "1700", "ymax": "400"}
    assert (element["name"], element["concept"]) == ("<b>R&B  箏", "c2")
    assert [step["id"] for step in element["concept_path"]["step"]] == ["c1", "c2"]
    assert read["size"]["width"] == "2048" and (tmp_path / "JPEGImages" / read["filename"]).exists()


def read_metadata(folder):
    with (folder / "metadata.csv").open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


def test_crops_lie_in_their_concepts_folders_and_the_table_finds_them(tmp_path, objects):
    unpack(pack_crops, tmp_path, objects)
    rows = read_metadata(tmp_path)
    crops = [PILImage.open(tmp_path / row["file_name"]).copy() for row in rows]
    assert [row["file_name"].split("/")[0] for row in rows] == ["guitar", "guitar", "instrument"]
    assert [crop.size for crop in crops] == [(200, 300), (40, 30), (80, 60)]
    assert colour_share(crops[0], RED) > 0.97
    assert (json.loads(rows[0]["path"]), rows[0]["left"]) == (["c1", "c2"], "3000.0")


def test_any_label_makes_a_safe_folder_of_its_own(tmp_path, objects):
    labels = ["../up", "a/b", "A\\B", "..", "CON", "=1+1", "箏" * 200, "metadata.csv", "x\ny"]
    named = [replace(objects[1], concept=label, label=label) for label in labels]
    names = unpack(pack_crops, tmp_path, named)
    assert [name.rsplit("/", 1)[0] for name in names[:-1]] == [
        *("up", "a b", "A B (2)", "unnamed", "_CON", "1+1", "箏" * 40, "metadata.csv (2)", "x y")
    ]
    rows = read_metadata(tmp_path)
    assert [row["file_name"] for row in rows] == names[:-1] and rows[5]["label"] == "'=1+1"
