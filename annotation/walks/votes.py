"""What the counted people said of some objects, for a researcher who settles a dispute."""

from collections import Counter, defaultdict
from collections.abc import Collection

from annotation.recruitment.models import Answer
from annotation.studies.models import Study
from annotation.studies.slots import Unit
from annotation.walks.plans import LABELS


def count_votes(study: Study, images: Collection[int]) -> dict[Unit, dict[str, Counter[str]]]:
    """For each object of these images, the concepts that each kind of annotator reached."""
    answers = Answer.objects.filter(
        item__task__study=study,
        item__task__kind="walk",
        item__is_check=False,
        item__image__in=images,
        participant__claim__counted=True,
    ).order_by("sequence")
    columns = ("item__image", "item__region", "item__slot__population__is_expert")
    rows = answers.values_list("participant", *columns, "item__slot__arm", "value")
    standing = {row[:-1]: row[-1]["concept"] for row in rows}
    votes: dict[Unit, dict[str, Counter[str]]] = defaultdict(lambda: defaultdict(Counter))
    for (_, image, region, is_expert, arm), concept in standing.items():
        who = "Experts" if is_expert else "Plain labels" if arm == LABELS else "Walks"
        votes[Unit(image, region)][who][concept] += 1
    return votes
