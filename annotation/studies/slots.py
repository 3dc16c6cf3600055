"""Writing a design's batches as slots."""

import random
from collections.abc import Sequence
from itertools import islice

from annotation.datasets.models import Category
from annotation.studies.models import Item, Slot, Study

ROWS_AT_ONCE = 5000


def write_slots(study: Study, batches: Sequence[Sequence[int]]) -> None:
    """Give each population one slot per batch of image ids. Call inside a transaction.

    All populations get the same batches, so that they differ in nothing but their people.
    """
    Slot.objects.filter(population__study=study).delete()
    study.images.set({image for batch in batches for image in batch})
    study.categories.set(Category.objects.filter(images__studies=study).distinct())
    slots = Slot.objects.bulk_create(
        Slot(population=population, number=number)
        for population in study.populations.all()
        for number in range(len(batches))
    )
    tasks = list(study.tasks.all())
    # Items' ids reach the browser, and in dealt order they would spell out the categories.
    shuffler = random.SystemRandom()
    items = (
        Item(slot_id=slot.pk, task_id=task.pk, image_id=image)
        for slot in slots
        for task in tasks
        for image in shuffler.sample(batches[slot.number], len(batches[slot.number]))
    )
    while chunk := list(islice(items, ROWS_AT_ONCE)):
        Item.objects.bulk_create(chunk)
