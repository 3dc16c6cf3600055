"""A walk study's labelled objects as a dataset, on which a CRT study can then be run."""

from django.db import transaction

from accounts.errors import UserError
from annotation.datasets.models import Category, Dataset
from annotation.datasets.naming import name_category
from annotation.datasets.pictures import FULL_SIDE, encode_picture
from annotation.datasets.storing import store_image
from annotation.regions.pictures import crop_region, open_image
from annotation.studies.models import LabelSet
from jobs.queueing import start_job
from jobs.running import Attempt


@transaction.atomic
def start_dataset(label_set: LabelSet) -> Dataset:
    label_set.study.require_dataset().require_pictures()
    if not label_set.labels.filter(named=True).exists():
        raise UserError("Every object was discharged, so there is nothing to make a dataset of.")
    kind = "simulated labels" if label_set.simulated else "labels"
    name = f"{label_set.study.name[:150]} ({kind}, version {label_set.version})"
    dataset = Dataset.objects.create(team_id=label_set.study.team_id, name=name)
    arguments = {"dataset_id": dataset.pk, "label_set_id": label_set.pk}
    start_job("crop_dataset", dataset, f"Make {name}", **arguments)
    return dataset


def crop_dataset(attempt: Attempt, dataset_id: int, label_set_id: int) -> None:
    label_set, dataset = LabelSet.objects.get(pk=label_set_id), Dataset.objects.get(pk=dataset_id)
    tree = label_set.study.require_tree()
    labels = list(label_set.labels.filter(named=True).select_related("image", "region"))
    # What an interrupted attempt had made stays.
    made = set(dataset.images.values_list("name", flat=True))
    for number, label in enumerate(labels):
        attempt.report("Cropping objects", number, len(labels))
        name = label.image.name
        if label.region:
            name = f"{name.rpartition('.')[0] or name}-{label.image_id}-{label.region.number}.jpg"
        if name in made:
            continue
        picture = crop_region(label.region) if label.region else open_image(label.image)
        with attempt.writing():
            category, _ = Category.objects.get_or_create(
                dataset=dataset,
                name=name_category(label.text)[0],
                defaults={"concept": tree[label.concept].wordnet},
            )
        image = store_image(encode_picture(picture, FULL_SIDE, quality=97), name, category)
        with attempt.writing():
            image.save()
    with attempt.finishing():
        Dataset.objects.filter(pk=dataset_id).update(ready=True)
