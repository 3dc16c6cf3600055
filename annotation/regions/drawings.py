"""The regions that each participant drew."""

from collections import defaultdict
from collections.abc import Collection

from annotation.recruitment.models import Answer
from annotation.regions.shapes import Shape
from annotation.studies.models import Study
from annotation.task_types.localisation import read_shapes

Drawings = dict[int, list[Shape]]
"""By participant. An empty list is someone's "no object"."""


def read_drawings(
    study: Study, people: Collection[int], images: Collection[int] | None = None
) -> dict[int, Drawings]:
    """These people's finished pictures, by image."""
    answers = Answer.objects.filter(item__task__study=study, item__task__kind="localisation")
    if images is not None:
        answers = answers.filter(item__image__in=images)
    rows = answers.order_by("participant", "sequence").values_list(
        "item__image", "participant", "value"
    )
    wanted = set(people)
    standing = {(image, who): value for image, who, value in rows.iterator() if who in wanted}
    drawings: dict[int, Drawings] = defaultdict(dict)
    for (image, who), value in standing.items():
        if value["done"]:
            drawings[image][who] = read_shapes(value)
    return dict(drawings)
