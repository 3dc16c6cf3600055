import io
import json
import zipfile

import pytest
from django.core.files.storage import default_storage
from django.core.files.uploadedfile import SimpleUploadedFile

from annotation.datasets.importer import start_zip_import
from annotation.hierarchy.tree import Concept
from annotation.regions import uploads
from annotation.regions.exporters import LabelledObject, pack_coco, pack_voc
from annotation.regions.models import RegionSet
from annotation.regions.sets import coverage_with_counts, list_accepted_regions
from annotation.regions.shapes import RegionError
from annotation.regions.uploads import import_regions
from common.files import stream_zip
from tests.support.jobs import run_next_job
from tests.support.real_data import DATA
from tests.support.regions import make_dataset_from_files, make_region_set, paint_image
from tests.support.snapshots import built_once
from tests.support.studies import make_team

pytestmark = pytest.mark.django_db
BOXES = DATA / "boxes"


@built_once
def make_pets(team):
    names = ("cat/1.png", "dog/1.png", "dog/Rex.png", "dog/fido.png")
    return make_dataset_from_files(dict.fromkeys(names, paint_image((400, 300))), team)


@pytest.fixture
def dataset():
    return make_pets(make_team())


def load(dataset, files):
    return import_regions(dataset, "In", [SimpleUploadedFile(*file) for file in files.items()])


def voc(name, box=(11, 21, 50, 60), size=(400, 300), folder=""):
    edges = zip(("xmin", "ymin", "xmax", "ymax"), box, strict=True)
    bounds = "<bndbox>" + "".join(f"<{tag}>{value}</{tag}>" for tag, value in edges) + "</bndbox>"
    return (
        f"<annotation><folder>{folder}</folder><filename>{name}</filename>"
        f"<size><width>{size[0]}</width><height>{size[1]}</height></size>"
        f"<object><name>pet</name><part>{bounds}</part>{bounds}</object></annotation>"
    ).encode()


def coco(*annotations):
    images = [{"id": 0, "file_name": "dog/Rex.png"}, {"id": 1, "file_name": "fido.png"}]
    regions = [{"image_id": 0, **annotation} for annotation in annotations]
    return json.dumps({"images": images, "annotations": regions}).encode()


def list_boxes(region_set):
    return [(region.image.name, region.box) for region in list_accepted_regions(region_set)]


@pytest.mark.parametrize(
    ("stated", "image_name"),
    [
        ({"name": "1.png", "folder": "cat"}, "cat/1.png"),
        ({"name": r"C:\photos\dog\1.png"}, "dog/1.png"),
        ({"name": "JPEGImages/rex.JPG"}, "dog/Rex.png"),
        ({"name": "", "folder": "VOC2012"}, "dog/fido.png"),
    ],
)
def test_an_image_is_found_by_its_path_or_its_name(dataset, stated, image_name):
    assert list_boxes(load(dataset, {"fido.xml": voc(**stated)})) == [
        (image_name, [10, 20, 50, 60])
    ]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (voc("1.png"), "2 images have that name"),
        (voc("cat/Rex.png"), "no such image"),
        (voc("Rex.png", box=(1, 1, 430, 9)), "reaches (430, 9), outside its image of 400 × 300"),
        (voc("Rex.png", box=(1, "", 9, 9)), "four numbers"),
        (voc("Rex.png", size=(300, 400)), "lying on its side"),
        (voc("Rex.png", size=(400, 280)), "says 400 × 280 and the image is 400 × 300"),
        (b"<annotation>", "not plain, valid XML"),
        (b'<!DOCTYPE a [<!ENTITY b "c">]><annotation>&b;</annotation>', "not plain, valid XML"),
        (b"<html/>", "not Pascal VOC"),
        (b"", "an empty file"),
    ],
)
def test_what_does_not_fit_is_reported_and_the_rest_is_kept(dataset, content, cause):
    with pytest.raises(RegionError, match="Nothing was imported") as refusal:
        load(dataset, {"bad.xml": content})
    assert cause in str(refusal.value) and not RegionSet.objects.exists()
    region_set = load(dataset, {"bad.xml": content, "good.xml": voc("fido.png")})
    assert [image.name for image in region_set.images.all()] == ["dog/fido.png"]
    assert [cause in note["cause"] for note in region_set.report] == [True]


@pytest.mark.parametrize(
    ("files", "cause"),
    [
        ({"a.json": b"{"}, "not valid JSON"),
        ({"a.json": b"[]"}, "not COCO"),
        ({"a.json": b'{"images": [7], "annotations": []}'}, "not laid out"),
        ({"a.json": b'{"images": [{"id": 1}], "annotations": []}'}, "has no 'file_name'"),
        ({"a.zip": b"PK"}, "not a zip"),
        ({"a.pdf": b"%PDF"}, "no COCO, Pascal VOC, YOLO"),
        ({"Rex.txt": b"0 50 50 10 10"}, "Line 1 has pixels"),
        ({"a.xml": voc("Rex.png"), "b.xml": voc("Rex.png", (1, 1, 9, 9))}, "described twice"),
    ],
)
def test_a_bad_file_is_refused_with_the_cause(dataset, files, cause):
    with pytest.raises(RegionError, match=cause):
        load(dataset, files)


@pytest.mark.parametrize(
    ("annotation", "boxes", "cause"),
    [
        ({"bbox": [-3, 10, 100, 50]}, [[0, 10, 97, 60]], "Clipped 1 region that reached up to 3 "),
        ({"bbox": [0.1, 0.1, 0.5, 0.5]}, [[40, 30, 240, 180]], "read as shares"),
        ({"image_id": 5, "bbox": [1, 1, 9, 9]}, [], "image 5, but no such image"),
    ],
)
def test_what_was_mended_or_left_out_is_reported(dataset, annotation, boxes, cause):
    region_set = load(dataset, {"a.json": coco(annotation)})
    assert [box for _, box in list_boxes(region_set)] == boxes
    assert [cause in note["cause"] for note in region_set.report] == [True]


def test_a_large_import_is_a_job_and_keeps_scores(dataset, monkeypatch):
    monkeypatch.setattr(uploads, "QUICK_BYTES", 10)
    job = load(dataset, {"Rex.txt": b"1 0.5 0.5 0.5 0.5 0.75", "classes.txt": b"cat\ndog\n"})
    assert not RegionSet.objects.exists()
    assert run_next_job().state == "done"
    region = RegionSet.objects.get(name="In").regions.get()
    assert (region.box, region.label, region.score) == ([100, 75, 300, 225], "dog", 0.75)
    assert not default_storage.exists(job.arguments["archive"])


def test_boxes_come_with_the_pictures_and_splits_keep_their_namesakes_apart(dataset):
    picture = paint_image((400, 300))
    files = dict.fromkeys(["images/train/1.png", "images/train/2.png", "images/val/1.png"], picture)
    files |= {
        "data.yaml": b"names:\n  0: no\n  1: dog\n",
        "labels/train/1.txt": b"0 0.5 0.5 0.5 0.5\n",
        "labels/train/2.txt": b"",
        "labels/val/1.txt": b"1 0.25 0.25 0.5 0.5\n",
        "labels/val/2.txt": b"1 0.25 0.25 0.5 0.5\n",
        "train.py": b"print()",
    }
    packed = b"".join(stream_zip((f"set/{path}", content) for path, content in files.items()))
    imported = start_zip_import(dataset.team, "Boxed", SimpleUploadedFile("a.zip", packed))
    assert run_next_job().state == "done"
    region_set = imported.region_sets.get()
    assert not imported.has_categories and region_set.images.count() == 3
    assert sorted(region_set.regions.values_list("image__name", "label", "box")) == [
        ("train/1.png", "no", [100, 75, 300, 225]),
        ("val/1.png", "dog", [0, 0, 200, 150]),
    ]
    assert [file.name for file in imported.skipped.all()] == [
        "set/labels/val/2.txt",
        "set/train.py",
    ]


def test_too_much_is_refused_before_it_is_read(dataset, monkeypatch):
    monkeypatch.setattr(uploads, "MAX_BYTES", 10**6)
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("a.json", " " * (10**6 + 1))
    with pytest.raises(RegionError, match="more than 1 MB"):
        load(dataset, {"a.zip": packed.getvalue()})


def test_regions_drawn_on_a_smaller_copy_are_scaled_and_that_is_said(dataset):
    region_set = load(dataset, {"a.xml": voc("Rex.png", (10.0, 20.0, 50.0, 60.0), size=(200, 150))})
    assert list_boxes(region_set) == [("dog/Rex.png", [20, 40, 100, 120])]
    assert region_set.report[0]["outcome"] == "changed"


def test_coco_gives_polygons_boxes_crowds_and_images_with_no_object(dataset):
    content = coco(
        {"segmentation": [[1, 1, 9, 1, 1, 9]]},
        {"bbox": [10, 0, 5, 5], "segmentation": [[10, 0, 12, 0, 10, 2], [13, 3, 15, 3, 15, 5]]},
        {"bbox": [0, 0, 90, 90], "iscrowd": 1, "segmentation": {"counts": [1], "size": [1, 1]}},
    )
    region_set = load(dataset, {"a.json": content})
    assert list(
        region_set.regions.order_by("number").values_list("box", "polygon", "accepted")
    ) == [
        ([1, 1, 9, 9], [[1, 1], [9, 1], [1, 9]], True),
        ([10, 0, 15, 5], None, True),
        ([0, 0, 90, 90], None, False),
    ]
    assert {c.image.name: c.object_count for c in coverage_with_counts(region_set)} == {
        "dog/Rex.png": 2,
        "dog/fido.png": 0,
    }


@pytest.mark.parametrize("pack", [pack_coco, pack_voc])
def test_an_export_of_a_reduced_picture_imports_as_it_was(pack):
    dataset = make_dataset_from_files({"a/1.png": paint_image((4096, 1024))})
    first = make_region_set(dataset, {"a/1.png": [(0, 200, 3400, 800)]})
    path = (Concept("c", None, "x"),)
    members = pack([LabelledObject(r.image, r, "c", "x", path) for r in first.regions.all()])
    packed = b"".join(stream_zip(members))
    assert list_boxes(load(dataset, {"a.zip": packed})) == list_boxes(first)
    anew = start_zip_import(dataset.team, "Exported", SimpleUploadedFile("a.zip", packed))
    run_next_job()
    assert [box for _, box in list_boxes(anew.region_sets.get())] == [[0, 100, 1700, 400]]


@pytest.mark.realdata
@pytest.mark.parametrize(
    ("folder", "image", "box"),
    [
        ("voc-2012", "2007_000027", [173, 100, 349, 351]),
        ("voc-labelme", "2011_000003", [191, 107.37, 313, 329.37]),
        ("coco-labelme", "2011_000025", [408.94, 168.95, 497.94, 258.95]),
    ],
)
def test_a_zip_of_what_real_tools_wrote_imports_whole(folder, image, box):
    files = [path for path in (BOXES / folder).rglob("*") if path.is_file()]
    dataset = make_dataset_from_files(
        {f"all/{p.name}": p.read_bytes() for p in files if p.suffix == ".jpg"}
    )
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w") as archive:
        for path in files:
            archive.write(path, path.relative_to(BOXES))
    region_set = load(dataset, {"all.zip": packed.getvalue()})
    text = "".join(path.read_text() for path in files if path.suffix in (".xml", ".json"))
    assert region_set.regions.count() == text.count("<object>") + text.count('"bbox"')
    assert region_set.images.count() == dataset.images.count() and not region_set.report
    assert (f"all/{image}.jpg", box) in list_boxes(region_set)


@pytest.mark.realdata
def test_cvats_file_imports_whole_onto_pictures_of_the_sizes_that_it_states():
    content = (BOXES / "coco-cvat/instances_default.json").read_bytes()
    stated = json.loads(content)["images"]
    files = {f"all/{i['file_name']}": paint_image((i["width"], i["height"])) for i in stated}
    region_set = load(make_dataset_from_files(files), {"instances.json": content})
    assert (region_set.images.count(), region_set.regions.count(), region_set.report) == (
        100,
        273,
        [],
    )
    assert ("all/2007_001585.jpg", [58, 158, 72, 191]) in list_boxes(region_set)
