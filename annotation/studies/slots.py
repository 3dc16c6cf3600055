"""Writing a design's batches as slots."""

import random
from collections.abc import Sequence
from itertools import islice

from annotation.datasets.models import Category
from annotation.studies.models import Item, Slot, Study, Task

ROWS_AT_ONCE = 5000


def write_slots(study: Study, batches: Sequence[Sequence[int]]) -> None:
    """Give each population one slot per batch of image ids. Call inside a transaction.

    All populations get the same batches, so that they differ in nothing but their people.
    """
    for population in study.populations.all():
        # Their answers would keep the old items from being deleted.
        population.participants(manager="with_previews").filter(role="preview").delete()
    Slot.objects.filter(population__study=study).delete()
    study.images.set({image for batch in batches for image in batch})
    study.categories.set(Category.objects.filter(images__studies=study).distinct())
    slots = Slot.objects.bulk_create(
        Slot(population=population, number=number)
        for population in study.populations.all()
        for number in range(len(batches))
    )
    tasks = list(study.tasks.all())
    items = (
        item
        for slot in slots
        for task in tasks
        for item in _make_items(slot, task, batches[slot.number])
    )
    while chunk := list(islice(items, ROWS_AT_ONCE)):
        Item.objects.bulk_create(chunk)


def read_batches(study: Study) -> list[list[int]]:
    """The batches that `write_slots` was last given, each in the order of its ids."""
    slots = study.populations.all()[0].slots
    batches: list[list[int]] = [[] for _ in range(slots.count())]
    items = Item.objects.filter(slot__in=slots.all(), task__position=0, is_check=False)
    for number, image in items.order_by("image").values_list("slot__number", "image"):
        batches[number].append(image)
    return batches


def _make_items(slot: Slot, task: Task, batch: Sequence[int]) -> list[Item]:
    wanted = [(image, False) for image in batch]
    wanted += [(batch[0], True) for _ in range(task.settings.get("checks", 0))]
    # Items' ids reach the browser, and in dealt order they would spell out categories and checks.
    random.SystemRandom().shuffle(wanted)
    return [
        Item(slot_id=slot.pk, task_id=task.pk, image_id=image, is_check=is_check)
        for image, is_check in wanted
    ]
