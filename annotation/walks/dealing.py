"""Choosing a walk study's objects and dealing them to its arms and experts, as a job."""

import random
from collections import defaultdict

from accounts.errors import UserError
from annotation.regions.sets import list_objects
from annotation.studies.lifecycle import lock_draft
from annotation.studies.models import Study
from annotation.studies.plans import MAX_ITEMS
from annotation.studies.slots import Batch, Unit, deal_rounds, write_batches
from annotation.walks.plans import DIFFERENTIA, LABELS, MAX_OBJECTS_EACH, WalkPlan
from jobs.running import Attempt


def deal_walks(attempt: Attempt, study_id: int) -> None:
    attempt.report("Dealing the objects")
    with attempt.finishing():
        # The draft is read under its lock, so the last change is the one that is dealt.
        lock_draft(Study(pk=study_id))
        study = Study.objects.get(pk=study_id)
        plan, shuffler = WalkPlan(**study.plan), random.Random(study.seed)
        units, notes = choose_objects(study, plan, shuffler)
        arms = [DIFFERENTIA, LABELS] if plan.control else [DIFFERENTIA]
        populations = list(study.populations.all())
        _check_size(plan, len(units), len(arms) * sum(not p.is_expert for p in populations))
        # Both arms get each batch, in a random order, so they stay level as people arrive.
        crowd = [
            Batch(batch, arm)
            for batch in deal_rounds(units, plan.objects_per_person, plan.observations, shuffler)
            for arm in shuffler.sample(arms, len(arms))
        ]
        experts = [Batch(units, DIFFERENTIA)] * plan.experts
        write_batches(study, {p.pk: experts if p.is_expert else crowd for p in populations})
        study.design = {
            "categories": study.categories.count(),
            "images": study.images.count(),
            "objects": len(units),
            "observations": plan.observations,
            "participants": len(crowd),
            "arms": arms,
            "experts": plan.experts,
            "several": plan.several if study.region_set else None,
            "notes": notes,
        }
        study.save(update_fields=["design"])


def choose_objects(
    study: Study, plan: WalkPlan, shuffler: random.Random
) -> tuple[list[Unit], list[str]]:
    region_set = study.region_set
    assert study.hierarchy is not None
    shown = {key for concept in study.hierarchy.tree for key in concept.examples}
    examples = set(study.hierarchy.examples.filter(key__in=shown).values_list("source", flat=True))
    regions: dict[int, list[int]] = defaultdict(list)
    for image, region in list_objects(region_set).values_list("image", "pk") if region_set else ():
        regions[image].append(region)
    left_out: dict[str, int] = defaultdict(int)
    pool: dict[int, list[int]] = defaultdict(list)
    images = (region_set or study.require_dataset()).images.order_by("name")
    for image, category in images.values_list("pk", "category"):
        if image in examples:
            left_out["that are shown as examples"] += 1
        elif region_set and not regions[image]:
            left_out["with no object"] += 1
        elif len(regions[image]) > 1 and plan.several == "drop":
            left_out["with several objects"] += 1
        else:
            pool[category].append(image)
    chosen = [
        image
        for images_of_one in pool.values()
        for image in shuffler.sample(
            images_of_one, min(len(images_of_one), plan.images_per_category or len(images_of_one))
        )
    ]
    notes = [f"Images {reason} are left out: {count:,}." for reason, count in left_out.items()]
    if not chosen:
        raise UserError(" ".join(["No object is left to ask about.", *notes]))
    if not region_set:
        return [Unit(image) for image in chosen], notes
    return [Unit(image, region) for image in chosen for region in regions[image]], notes


def _check_size(plan: WalkPlan, objects: int, groups: int) -> None:
    if plan.experts and objects > MAX_OBJECTS_EACH:
        raise UserError(
            f"An expert sees every object. There are {objects:,}, and the limit for one person is "
            f"{MAX_OBJECTS_EACH:,}. Take fewer images of each category."
        )
    answers = objects * (plan.observations * groups + plan.experts)
    if answers * (1 + plan.piles) > MAX_ITEMS:
        raise UserError(
            f"This design asks for {answers:,} walks, and the limit is "
            f"{MAX_ITEMS // (1 + plan.piles):,}. Take fewer images or observations."
        )
