"""Studies that build on an earlier result."""

import math
import random

from django.db import transaction

from accounts.errors import UserError
from annotation.studies.lifecycle import create_study
from annotation.studies.models import LabelSet, Study
from annotation.studies.slots import deal_rounds, write_slots

# The paper asked a hundred people (§6.4).
PARTICIPANTS = 100
BATCH = 40


@transaction.atomic
def create_preference_study(label_set: LabelSet) -> Study:
    """A draft, ready to launch, in which fresh people choose between old and new labels."""
    if label_set.study.kind != Study.Kind.CRT:
        raise UserError("Only a transform can be followed by a preference study.")
    labels = label_set.labels.filter(named=True).order_by("image")
    images = [
        image
        for image, old, new in labels.values_list("image", "image__category__name", "text")
        if old.casefold() != new.casefold()
    ]
    if not images:
        raise UserError("No image has a new label, so there is nothing to choose between.")
    earlier = label_set.study
    populations = earlier.populations.all()
    if label_set.population:
        populations = populations.filter(name=label_set.population)
    study = create_study(
        earlier.require_dataset(),
        f"{earlier.name[:120]}: preference ({label_set})"[:200],
        dict(populations.values_list("name", "language")),
        tasks=["preference"],
        kind=Study.Kind.PREFERENCE,
        source=label_set,
        seed=earlier.seed,
    )
    per_round = math.ceil(len(images) / BATCH)
    rounds = math.ceil(PARTICIPANTS / per_round)
    batches = deal_rounds(images, BATCH, rounds, random.Random(study.seed))
    write_slots(study, batches)
    study.design = {
        "images": len(images),
        "categories": study.categories.count(),
        "batches": per_round,
        "observations": rounds,
        "participants": len(batches),
    }
    study.save(update_fields=["design"])
    return study
