"""The downloads of a walk's labelled objects, and of a region set, each with its data card."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

from django.db.models import Count, Q, QuerySet
from django.template.loader import render_to_string

from analysis.label_sets import describe_confidence, describe_labeller
from analysis.models import Result
from analysis.relabelled.paths import FOLDERS, find_splits
from analysis.results import count_participant_changes, count_removed_participants
from annotation.datasets.images import FULL_SIDE, encode_jpeg
from annotation.datasets.models import Image
from annotation.hierarchy.tree import Concept
from annotation.regions.crops import crop_region
from annotation.regions.exporters import (
    CROP_COLUMNS,
    DATA_CARD,
    METADATA,
    LabelledObject,
    export_stem,
    pack_coco,
    pack_crops,
    pack_voc,
    pack_yolo,
)
from annotation.regions.models import Region, RegionSet
from annotation.regions.proposals import count_outcome
from annotation.regions.sets import list_accepted_regions
from annotation.studies.models import Label, LabelSet
from annotation.studies.usable_labels import list_usable_labels
from common.files import ZipMember, read_stored, unique_folder_name
from common.formatting import escape_markdown
from common.hugging_face import METADATA_LINES, add_json_metadata, has_misread_label
from common.split_words import escape_split_words
from common.tables import stream_csv
from inference.sources import thumbnail_source

OBJECT_FORMATS = {"coco": "COCO", "voc": "Pascal VOC", "yolo": "YOLO", "crops": "Folders of crops"}
# Hugging Face puts the picture in a column called `image`, so no other can have that name.
FOLDER_COLUMNS = (
    *("file_name", "label", "labelled_by", "source_image", "source_category", "named_by"),
    *("wordnet_id", "confidence"),
)
# Left to guess, Hugging Face would read a label such as 007 as a number.
NUMBER_COLUMNS = {"support", "confidence", "score", "object", "left", "top", "right", "bottom"}
HELD_OUT_EVERY = 5
START_SOURCES = {"label": "the dataset's label", "embeddings": "a model", "evaluation": "a model"}


def pack_objects(label_set: LabelSet, file_format: str, description: str) -> Iterator[ZipMember]:
    """Yield a walk's labelled objects in one of the `OBJECT_FORMATS`, after their data card."""
    labels = _select_labels(label_set, file_format)
    objects = _list_labelled_objects(label_set, labels)
    if file_format == "yolo":
        images = Image.objects.filter(pk__in=labels.values("image"))
        splits, split_facts = choose_splits(images)
        members = pack_yolo(objects, splits)
    elif file_format == "crops":
        members, split_facts = _keep_labels_readable(label_set, pack_crops(objects)), {}
    else:
        packer = pack_coco if file_format == "coco" else pack_voc
        members, split_facts = packer(objects, description=description), {}
    yield DATA_CARD, _render_walk_card(label_set, file_format, split_facts)
    yield from members


def pack_walk_dataset(label_set: LabelSet) -> Iterator[ZipMember]:
    """Yield the files of a dataset to train on: a data card, metadata.csv and label folders."""
    labels = _select_labels(label_set, FOLDERS).select_related("image__category", "region__image")
    texts = sorted(set(labels.values_list("text", flat=True)))
    used_names = {DATA_CARD.casefold(), METADATA}
    folders = {text: escape_split_words(unique_folder_name(text, used_names)) for text in texts}
    ordered = labels.order_by("image__name", "region__number")
    tree = label_set.study.require_tree()

    def iter_paths() -> Iterator[tuple[str, Label]]:
        for label in ordered.iterator():
            number = f"-{label.region.number}" if label.region else ""
            yield f"{folders[label.text]}/{export_stem(label.image)}{number}.jpg", label

    def make_row(path: str, label: Label) -> tuple[object, ...]:
        category = label.image.category
        named_by = "researcher" if label.concept else describe_labeller(label_set)
        wordnet = tree[label.concept].wordnet if label.concept else category.concept
        source = label.image.name, category.name, named_by
        labeller = describe_labeller(label_set, label)
        return path, label.text, labeller, *source, wordnet, label.confidence

    yield DATA_CARD, _render_walk_card(label_set, FOLDERS, {})
    table = stream_csv(FOLDER_COLUMNS, (make_row(*pair) for pair in iter_paths()))
    yield from _keep_labels_readable(label_set, [(METADATA, table)])
    for path, label in iter_paths():
        if label.region:
            yield path, encode_jpeg(crop_region(label.region), FULL_SIDE, quality=95)
        else:
            yield path, read_stored(label.image.file.name or "")


def pack_region_set(region_set: RegionSet, file_format: str) -> Iterator[ZipMember]:
    """Yield a set's accepted regions as "coco" or "yolo", before any classification.

    An object keeps its file's or its detector's label, if any. Its support is a share of its
    image's viewers. Images with no object are there too.
    """
    viewers = dict(region_set.coverage.values_list("image", "viewers"))

    def label_objects() -> Iterator[LabelledObject]:
        for region in list_accepted_regions(region_set).iterator():
            label, people = region.label or "object", viewers[region.image_id]
            support = round(region.support / people, 4) if region.support and people else None
            labeller = "model" if region.origin == Region.Origin.DETECTED else ""
            path = (Concept(label, None, label),)
            yield LabelledObject(region.image, region, label, label, path, support, labeller)

    images = region_set.images.order_by("name")
    if file_format == "yolo":
        splits, split_facts = choose_splits(images)
        members = pack_yolo(label_objects(), splits, images.iterator())
    else:
        description = f"{region_set}{', from simulated answers' * region_set.simulated}"
        members, split_facts = pack_coco(label_objects(), images.iterator(), description), {}
    yield DATA_CARD, _render_region_card(region_set, file_format, split_facts)
    yield from members


def _select_labels(label_set: LabelSet, layout: str) -> QuerySet[Label]:
    return list_usable_labels(label_set, whole_pictures=layout not in ("crops", FOLDERS))


def _list_labelled_objects(
    label_set: LabelSet, labels: QuerySet[Label]
) -> Iterator[LabelledObject]:
    """Yield these labels' objects for export, image by image."""
    tree, labels = label_set.study.require_tree(), labels.select_related("image", "region")
    for label in labels.order_by("image__name", "region__number").iterator():
        yield LabelledObject(
            label.image,
            label.region,
            label.concept,
            label.text,
            tree.path(label.concept),
            label.support,
            describe_labeller(label_set, label),
            label.confidence,
        )


def choose_splits(images: QuerySet[Image]) -> tuple[dict[int, str], dict[str, Any]]:
    """Return train, val or test for each image's id, and what the data card says of that.

    The dataset's own splits are kept if they include a train and a val. If not, every fifth
    picture outside its test split is held out, together with its near-duplicates.
    """
    fields = "name", "digest", "thumbnail", "category__name"
    rows = list(images.order_by("name").select_related("category").only(*fields))
    folders = find_splits((image.name, image.category.name) for image in rows)
    own = {image.pk: _name_split(image.name.partition("/")[0], folders) for image in rows}
    splits = {pk: split or "train" for pk, split in own.items()}
    if not (are_own := {"train", "val"} <= set(own.values())):
        keeps_test = "train" in splits.values()
        free = [image for image in rows if not (keeps_test and own[image.pk] == "test")]
        for image, family in zip(free, _number_families(free), strict=True):
            splits[image.pk] = "val" if family % HELD_OUT_EVERY == 1 else "train"
    return splits, {"own_splits": are_own, "splits": sorted(Counter(splits.values()).items())}


def _number_families(images: Sequence[Image]) -> list[int]:
    """Return a number for each picture, which it shares with its copies and near-duplicates."""
    from inference.near_duplicates import hash_sources, link_near_duplicates

    sources = {image.digest: thumbnail_source(image) for image in images}
    numbers = link_near_duplicates(hash_sources(list(sources.values())))
    families = dict(zip(sources, numbers, strict=True))
    return [families[image.digest] for image in images]


def _name_split(folder: str, split_folders: set[str]) -> str:
    if folder not in split_folders:
        return ""
    words = {"train": "train", "test": "test", "val": "val", "dev": "val"}
    return next((split for word, split in words.items() if word in folder.casefold()), "")


def _has_unreadable_label(label_set: LabelSet) -> bool:
    texts = label_set.labels.filter(named=True).order_by().values_list("text", flat=True)
    return has_misread_label(texts.distinct())


def _keep_labels_readable(label_set: LabelSet, members: Iterable[ZipMember]) -> Iterator[ZipMember]:
    if _has_unreadable_label(label_set):
        return add_json_metadata(members, NUMBER_COLUMNS)
    return iter(members)


def _render_walk_card(label_set: LabelSet, layout: str, split_facts: Mapping[str, Any]) -> str:
    study, result = label_set.study, Result.for_label_set(label_set)
    tree, named = study.require_tree(), _select_labels(label_set, layout)
    usable = list_usable_labels(label_set).count()
    classes = []
    for text, id, size in named.values_list("text", "concept").annotate(Count("pk")):
        concept = tree[id] if id else Concept("", None, text)
        genus = tree[concept.parent].label if concept.parent else ""
        texts = map(escape_markdown, (text, genus, concept.differentia, concept.drafted_by))
        classes.append((*texts, concept.wordnet, size))
    columns = {FOLDERS: FOLDER_COLUMNS, "crops": CROP_COLUMNS}.get(layout, ())
    counts = named.aggregate(
        objects=Count("pk"),
        pictures=Count("image", distinct=True),
        by_researchers=Count("pk", filter=Q(settled=True)),
        of_experts=Count("pk", filter=Q(by_experts=True, settled=False)),
        in_dispute=Count("pk", filter=Q(disputed=True, settled=False)),
        voted=Count("support"),
    )
    context = {
        "labels": label_set,
        "study": study,
        "name": escape_markdown(study.name),
        "dataset": escape_markdown(study.require_dataset().name),
        "result": result,
        "labellers": describe_labeller(label_set),
        "lost": count_removed_participants(result),
        "latest": study.results.first(),
        "edits": study.overrides.filter(number__lte=result.last_edit).count(),
        "nameless": label_set.labels.filter(named=False).count(),
        "waiting": label_set.labels.filter(named=True).count() - usable,
        "beside_waiting": usable - counts["objects"],
        **counts,
        **_describe_boxes(study.region_set, Region.objects.filter(labels__in=named)),
        "confidence_note": describe_confidence(label_set),
        "start": START_SOURCES.get(study.plan.get("start", "")),
        "classes": sorted(classes),
        "features": [
            (name, "float64" if name in NUMBER_COLUMNS else "string") for name in columns[1:]
        ],
        "metadata": METADATA_LINES if _has_unreadable_label(label_set) else METADATA,
    }
    return _render_card("walk_card", layout, context | dict(split_facts))


def _render_region_card(region_set: RegionSet, layout: str, split_facts: Mapping[str, Any]) -> str:
    accepted, study = region_set.regions.filter(accepted=True), region_set.study
    sizes = accepted.values_list("label").annotate(Count("pk"))
    context = {
        "name": escape_markdown(region_set.name),
        "dataset": escape_markdown(region_set.dataset.name),
        "lost": count_participant_changes(region_set, study)[1] if study else 0,
        "objects": accepted.count(),
        "pictures": region_set.coverage.count(),
        **_describe_boxes(region_set, accepted),
        "outcome": count_outcome(region_set),
        "decided": region_set.regions.exclude(reviewer="").count(),
        "classes": sorted((escape_markdown(label or "object"), size) for label, size in sizes),
    }
    return _render_card("regions_card", layout, context | dict(split_facts))


def _describe_boxes(region_set: RegionSet | None, regions: QuerySet[Region]) -> dict[str, Any]:
    """Return what a card says of these regions. An imported one with a score is a model's."""
    counts = dict(regions.values_list("origin").annotate(Count("pk")))
    scored = regions.filter(score__isnull=False)
    unseen = Region.Origin.DETECTED, Region.Origin.IMPORTED
    return {
        "regions": region_set,
        "detector": escape_markdown(region_set.detector) if region_set else "",
        "origins": [(o.value, str(o.label), counts[o]) for o in Region.Origin if o in counts],
        "has_scores": scored.exists(),
        "unchecked": scored.filter(origin__in=unseen, reviewer="").count(),
    }


def _render_card(template: str, layout: str, context: dict[str, Any]) -> str:
    text = render_to_string(
        f"exports/{template}.md", context | {"layout": layout, "side": FULL_SIDE}
    )
    return re.sub(r"\n{3,}", "\n\n", text).strip() + "\n"
