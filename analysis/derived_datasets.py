"""Making a dataset of a walk study's labelled objects, for a CRT study."""

from django.db import transaction

from analysis.models import Result
from analysis.results import count_removed_participants
from annotation.datasets.images import FULL_SIDE, encode_jpeg
from annotation.datasets.layouts import parse_category_name
from annotation.datasets.models import Category, Dataset
from annotation.datasets.storage import store_image
from annotation.regions.crops import crop_region, load_stored_image
from annotation.studies.models import LabelSet
from annotation.studies.usable_labels import list_usable_labels
from common.errors import UserError
from jobs.queue import start_job
from jobs.runner import Attempt


def list_filename_tags(result: Result) -> list[str]:
    """Return which of “simulated” and “stale” the name of a download of a version must carry."""
    stale = count_removed_participants(result) > 0
    return ["simulated"] * result.simulated + ["stale"] * stale


@transaction.atomic
def start_crop_dataset(label_set: LabelSet) -> Dataset:
    """Create an empty dataset, and queue the job that fills it with a walk's labelled objects."""
    label_set.study.require_dataset().require_images()
    if not list_usable_labels(label_set).exists():
        raise UserError(
            "Every object was discharged or waits to be settled, so there is nothing to make a "
            "dataset of."
        )
    kind = "simulated labels" if label_set.simulated else "labels"
    name = f"{label_set.study.name[:150]} ({kind}, version {label_set.version})"
    dataset = Dataset.objects.create(team_id=label_set.study.team_id, name=name)
    arguments = {"dataset_id": dataset.pk, "label_set_id": label_set.pk}
    start_job("crop_dataset", dataset, f"Make {name}", **arguments)
    return dataset


def crop_dataset(attempt: Attempt, dataset_id: int, label_set_id: int) -> None:
    """Crop each labelled object into the dataset, with its label as its category."""
    label_set, dataset = LabelSet.objects.get(pk=label_set_id), Dataset.objects.get(pk=dataset_id)
    tree = label_set.study.require_tree()
    labels = list(list_usable_labels(label_set).select_related("image", "region"))
    # What an interrupted attempt had made stays.
    existing = set(dataset.images.values_list("name", flat=True))
    for number, label in enumerate(labels):
        attempt.report_progress("Cropping objects", number, len(labels))
        name = label.image.name
        if label.region:
            name = f"{name.rpartition('.')[0] or name}-{label.image_id}-{label.region.number}.jpg"
        if name in existing:
            continue
        picture = crop_region(label.region) if label.region else load_stored_image(label.image)
        with attempt.writing():
            category, _ = Category.objects.get_or_create(
                dataset=dataset,
                name=parse_category_name(label.text)[0],
                defaults={"concept": tree[label.concept].wordnet},
            )
        image = store_image(encode_jpeg(picture, FULL_SIDE, quality=97), name, category)
        with attempt.writing():
            image.save()
    with attempt.finishing():
        Dataset.objects.filter(pk=dataset_id).update(ready=True)
