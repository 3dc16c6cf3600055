"""A walk's labelled objects, as each format's own reader loads them."""

import io
import zipfile
from collections import Counter

import pytest
from pycocotools.coco import COCO

from analysis.object_exports import choose_splits, pack_objects, pack_region_set, pack_walk_dataset
from annotation.datasets.models import Image
from annotation.regions.models import Region
from annotation.studies.models import Label
from common.files import stream_zip
from inference.splits import split_walk
from tests.support import copies
from tests.support.readers import load_with_datasets, load_with_ultralytics
from tests.support.regions import make_dataset_from_files, paint_image
from tests.support.studies import make_team
from tests.support.walks import make_analysed_walk

pytestmark = pytest.mark.django_db

# The labels are those that readers have taken for a split, a number or something else.
SENSES = {"bullet train": "n03272010", "007": "n03628215", 'no: "R&B" | 箏': "n02676566"}
EXPECTED = Counter({"bullet train": 1, "007": 2, 'no: "R&B" | 箏': 1})


@pytest.fixture
def labels():
    study = make_analysed_walk(make_team())
    label_set, tree = study.label_sets.get(variant=""), study.require_tree()
    for text, sense in SENSES.items():
        concept = next(concept.id for concept in tree if concept.wordnet == sense)
        Label.objects.filter(concept=concept).update(text=text)
    Image.objects.filter(name="koto/1.jpg").update(name="koto/ILSVRC2012_val_00000293.JPEG")
    Region.objects.filter(number=2).update(origin="corrected", score=0.9)
    return label_set


def unpack(members, folder):
    zipfile.ZipFile(io.BytesIO(b"".join(stream_zip(members)))).extractall(folder)
    return folder


def test_pycocotools_finds_every_object_with_its_sense_and_origin(labels, tmp_path):
    coco = COCO(unpack(pack_objects(labels, "coco", ""), tmp_path) / "annotations.json")
    assert {c["name"]: c["wordnet_id"] for c in coco.cats.values()} == SENSES
    assert Counter(coco.cats[a["category_id"]]["name"] for a in coco.anns.values()) == EXPECTED
    origins = Counter((a["origin"], a.get("score")) for a in coco.anns.values())
    assert origins == {("imported", None): 3, ("corrected", 0.9): 1}
    card = (tmp_path / "README.md").read_text()
    assert "**Simulated.**" in card and "4 objects in 3 pictures" in card
    assert '| no: "R&B" \\| 箏 | n02676566 |' in card
    assert "| corrected | Proposed, and corrected by people | 1 |" in card
    assert "boxes.**" not in card and "could begin" not in card

    whole = next(pack_walk_dataset(labels.study.label_sets.get(variant="c2")))[1]
    assert "These labels use none" in whole and "`support`" not in whole

    labels.labels.update(by_experts=False)
    labels.labels.filter(region__number=2).update(by_experts=True)
    Region.objects.filter(number=1).update(score=0.7)
    Region.objects.filter(number=1, image__name="koto/0.jpg").update(reviewer="one")
    labels.study.region_set.simulated, labels.study.plan["start"] = True, "label"
    card = next(pack_objects(labels, "yolo", ""))[1]
    assert "**Model-drawn boxes.** Nobody has checked the edges of 2 " in card
    assert "simulated people, except for 1 object that experts labelled." in card
    assert "**Simulated boxes.**" in card and "proposed by the dataset's label" in card
    assert "Nobody has checked 2 of" in next(pack_region_set(labels.study.region_set, "coco"))[1]


def test_a_disputed_label_that_no_majority_reached_ships_only_once_settled(labels, tmp_path):
    def count_shipped():
        coco = unpack(pack_objects(labels, "coco", ""), tmp_path)
        boxes, card = COCO(coco / "annotations.json").anns, (coco / "README.md").read_text()
        crops = [name for name, _ in pack_objects(labels, "crops", "") if name.endswith(".jpg")]
        split = split_walk(labels.study.label_sets.get(variant="c1"), 0, "")
        return (len(boxes), len(crops), len(split.training + split.held_out)), card

    doubtful = labels.labels.filter(region__number=2)
    doubtful.update(disputed=True, support=2 / 3)
    assert count_shipped()[0] == (4, 4, 4)
    doubtful.update(support=1 / 2)
    sizes, card = count_shipped()
    assert sizes == (2, 3, 3) and "2 objects in 2 pictures" in card
    assert "no majority reached their label: 1." in card and "with 1 other object," in card
    doubtful.update(settled=True)
    assert count_shipped()[0] == (4, 4, 4)


@pytest.mark.slow
def test_every_other_reader_finds_every_object(labels, tmp_path):
    from torchvision.datasets import CocoDetection, ImageFolder, VOCDetection

    crops, yolo, coco = (
        unpack(pack_objects(labels, name, ""), tmp_path / name)
        for name in ("crops", "yolo", "coco")
    )
    folders = unpack(pack_walk_dataset(labels), tmp_path / "folders")
    # People move the folders about, and leave the card behind.
    bare = unpack(pack_objects(labels, "crops", ""), tmp_path / "bare")
    (bare / "README.md").unlink()
    Label.objects.filter(text="007").update(text="NA")
    blanks = (
        unpack(pack_objects(labels, "crops", ""), tmp_path / "blank-crops"),
        unpack(pack_walk_dataset(labels), tmp_path / "blank-folders"),
    )
    Label.objects.filter(text="NA").update(text="007")
    loaded = load_with_datasets(tmp_path / "cache", crops, folders, bare, *blanks)
    *with_cards, without = loaded[:3]
    assert [sum(row["label"] == "NA" for row in one["train"]) for one in loaded[3:]] == [2, 2]
    assert {split: len(rows) for split, rows in without.items()} == {"train": 4}
    for (rows,) in map(dict.values, with_cards):
        assert Counter(row["label"] for row in rows) == EXPECTED
        assert {row["label"]: row["wordnet_id"] for row in rows} == SENSES
    assert len(ImageFolder(crops)) == len(ImageFolder(folders)) == 4
    assert sum(len(t) for _, t in CocoDetection(coco / "images", coco / "annotations.json")) == 4

    unpack(pack_objects(labels, "voc", ""), tmp_path / "VOCdevkit/VOC2012")
    voc = [
        o for _, t in VOCDetection(tmp_path, "2012", "trainval") for o in t["annotation"]["object"]
    ]
    assert Counter(entry["name"] for entry in voc) == EXPECTED
    assert {entry["name"]: entry["wordnet_id"] for entry in voc} == SENSES

    regions = unpack(pack_region_set(labels.study.region_set, "yolo"), tmp_path / "regions")
    walked, marked = load_with_ultralytics(tmp_path / "config", yolo, regions)
    boxes = [box for pictures in walked.values() for picture in pictures for box in picture]
    assert Counter(name for name, *_ in boxes) == EXPECTED
    assert {name: sense for name, sense, _ in boxes} == SENSES
    assert ["007", "n03628215", pytest.approx([44, 10, 60, 30], abs=0.01)] in boxes
    sizes = {split: [len(picture) for picture in pictures] for split, pictures in marked.items()}
    assert sizes == {"train": [1, 1, 2], "val": [0]}


@pytest.mark.parametrize(
    ("folders", "expected"),
    [
        ("train/a valid/a test/a train/b", "train val test train"),
        ("val/a val/a val/b", "train val train"),
        ("test/a train/a train/a", "test train val"),
        ("a a a a b b c", "train val train train train train val"),
    ],
)
def test_yolo_keeps_a_datasets_splits_or_else_holds_a_fifth_out(folders, expected):
    names = [f"{folder}/{number}.png" for number, folder in enumerate(folders.split())]
    dataset = make_dataset_from_files({n: paint_image((8 + i, 8)) for i, n in enumerate(names)})
    for category in dataset.categories.all():
        category.name = f"kind {category.pk}"
        category.save()
    splits, _ = choose_splits(dataset.images.all())
    assert [splits[dataset.images.get(name=name).pk] for name in names] == expected.split()


def test_yolo_keeps_resized_copies_on_the_side_of_their_original():
    files = {f"a/{n}.jpg": copies.encode(copies.paint_pattern(n)) for n in range(7)}
    files |= {f"b/{n}.jpg": copies.encode(copies.paint_pattern(n), 0.7) for n in range(7)}
    images = make_dataset_from_files(files).images
    splits, _ = choose_splits(images.all())
    held_out = {image.name for image in images.all() if splits[image.pk] == "val"}
    assert held_out == {"a/1.jpg", "b/1.jpg", "a/6.jpg", "b/6.jpg"}
    assert choose_splits(images.none())[0] == {}
