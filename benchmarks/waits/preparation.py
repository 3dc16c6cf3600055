"""The operations that prepare a study: on datasets, hierarchies, designs and recruitment."""

import json
import random
from dataclasses import replace

from django.core.files.base import ContentFile
from django.utils import timezone

from analysis.deletion import delete_study
from analysis.overrides import find_label_set
from analysis.referrals import MAX_EXPERTS, MAX_OBJECTS, refer_disputes
from analysis.results import start_analysis
from analysis.waves.budget import raise_budget
from analysis.waves.schedule import start_wave
from annotation.datasets.importer import choose_reading, start_folder_import
from annotation.datasets.models import Dataset
from annotation.designs.crt import Crt, CrtPlan
from annotation.designs.drafts import copy_study, save_design
from annotation.designs.lifecycle import change_state
from annotation.designs.localisation import MAX_VIEWS, Localisation, LocalisationPlan
from annotation.designs.options import TaskOptions, set_options
from annotation.designs.walk import Walk
from annotation.designs.walk_plan import WalkPlan
from annotation.designs.waves import Waves, WavesPlan
from annotation.hierarchy.edits import apply_edit, revert_change
from annotation.hierarchy.lifecycle import create_hierarchy
from annotation.hierarchy.models import Hierarchy
from annotation.hierarchy.tree import MAX_CONCEPTS, Concept, Tree
from annotation.hierarchy.walk import steps_to_concept
from annotation.recruitment.links import MAX_LINKS, issue_links
from annotation.recruitment.models import Answer, Claim, Participant
from annotation.regions.review import review_region, set_min_score
from annotation.regions.sets import delete_region_set
from annotation.regions.uploads import import_regions
from annotation.studies.models import Dealing, Item, Study
from benchmarks.waits.bench import BATCH, IMAGES_IN_A_CATEGORY, Bench, update_in_steps
from common.bulk import create_in_steps
from inference.catalog import VTELOS_NETWORKS
from inference.experiments.ablation import MAX_SEEDS, start_ablation
from inference.experiments.lifecycle import delete_experiment
from inference.recipes import TrainingConfig
from tests.support.studies import picture_bytes

REGIONS, WALKED_IMAGES, FILES, SIBLINGS = 100_000, 40_000, 2000, 10


def import_pictures(bench: Bench) -> None:
    """Import a folder of 2,000 small pictures, and then read it in another way."""
    folder, count = bench.scratch / "pictures", bench.scaled(FILES, least=40)
    for n in range(count):
        path = folder / f"family {n % 2}" / f"kind {n % 20}" / f"{n}.jpg"
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(picture_bytes(n))
    with bench.measure(f"Import a dataset of {count:,} pictures"):
        dataset = start_folder_import(bench.team, "Imported", folder)
    dataset.refresh_from_db()
    other = next(r["key"] for r in dataset.readings if r["key"] != dataset.reading)
    with bench.measure("Choose another reading of it"):
        choose_reading(dataset, other, bench.user)


def design_sample(bench: Bench) -> None:
    """Design a CRT study of 1,000 categories for 10,000 people, and launch it."""
    categories = bench.dataset.categories.count()
    plan = _plan_sample(categories, observations=BATCH)
    with bench.measure(f"Design {categories:,} categories for {10 * categories:,} people"):
        study = save_design(Crt.new_study(bench.dataset), bench.user, plan)
    with bench.measure("Launch it"):
        change_state(study, Study.State.RUNNING, bench.user)


def revise_draft(bench: Bench) -> None:
    """Change the options and tasks of a draft for 1,000 people, and copy it."""
    plan = _plan_sample(bench.dataset.categories.count(), observations=4)
    study = save_design(Crt.new_study(bench.dataset), bench.user, plan)
    bench.wait_for_jobs()
    study.refresh_from_db()
    assert study.design
    people = study.design["participants"]
    with bench.measure(f"Change the attention checks and practice of a draft for {people:,}"):
        set_options(study, TaskOptions(checks=2, practice=False))
    with bench.measure("Take a task out of it"):
        save_design(study, bench.user, replace(plan, tasks=plan.tasks[:2]))
    study.refresh_from_db()
    with bench.measure("Copy it"):
        copy_study(study, bench.user)


def design_boxes(bench: Bench) -> None:
    """Design the largest localisation study, and change one that is too small for a job."""
    images = bench.dataset.images.count()
    plan = LocalisationPlan(observations=bench.scaled(MAX_VIEWS) // images)
    with bench.measure(f"Design a localisation of {plan.observations * images:,} views"):
        save_design(Localisation.new_study(bench.dataset), bench.user, plan)
    plan = LocalisationPlan(observations=10, sample=images // 16)
    with bench.measure("Design one that is just small enough for no job, and do so again"):
        study = save_design(Localisation.new_study(bench.dataset), bench.user, plan)
        assert save_design(study, bench.user, plan).design


def design_waves(bench: Bench) -> None:
    """Design a study in waves of all 1,000 categories, launch it, and double its budget."""
    budget = bench.scaled(10_000, least=200)
    with bench.measure(f"Design a study in waves, for a budget of {budget:,}"):
        study = save_design(Waves.new_study(bench.dataset), bench.user, WavesPlan(budget=budget))
    change_state(study, Study.State.RUNNING, bench.user)
    with bench.measure("Double its budget"):
        raise_budget(study, 2 * budget, bench.user)
    assert study.design and study.populations.get().slots.count() == study.design["participants"]


def prepare_walk(bench: Bench) -> None:
    """Import 100,000 regions, walk 40,000 of them in waves, edit them, and delete them."""
    categories = bench.scaled(1000, least=SIBLINGS)
    dataset = bench.make_dataset(categories, WALKED_IMAGES // 1000)
    boxes = _write_boxes(dataset, count := categories * REGIONS // 1000)
    with bench.measure(f"Import {count:,} regions"):
        import_regions(dataset, "Boxes", [boxes])
    region_set = dataset.region_sets.get()
    with bench.measure("Raise their least score"):
        region_set = set_min_score(region_set, 0.6, bench.user)
    with bench.measure(f"Make a hierarchy of {MAX_CONCEPTS:,} concepts, edit it, and undo that"):
        hierarchy = _make_hierarchy(bench)
        revert_change(hierarchy, apply_edit(hierarchy, "c1", "prune").pk)
    objects = region_set.regions.filter(accepted=True).count()
    with bench.measure(f"Design a walk of {objects:,} objects"):
        plan = WalkPlan(hierarchy, region_set, dealing="waves")
        study = save_design(Walk.new_study(dataset), bench.user, plan)
    with bench.measure("Launch it"):
        change_state(study, Study.State.RUNNING, bench.user)
    _walk_first_wave(study)
    with bench.measure("Deal its second wave"):
        start_wave(study.populations.get())
    assert Dealing.objects.filter(slot__population__study=study, wave=2).exists()
    change_state(study, Study.State.PAUSED, bench.user)
    with bench.measure("Analyse it", analyses=True):
        start_analysis(study)
    with bench.measure(f"Send up to {MAX_OBJECTS:,} of its disputes to {MAX_EXPERTS} experts"):
        refer_disputes(study, bench.user, MAX_EXPERTS, MAX_OBJECTS)
    _use_walk_labels(bench, study)
    with bench.measure("Reject one of its regions, which makes a new version of all"):
        review_region(region_set.regions.earliest("pk"), False, bench.user)
    change_state(study, Study.State.CLOSED, bench.user)
    with bench.measure("Delete the walk, and all versions of the regions"):
        delete_study(study, bench.user, study.name)
        delete_region_set(region_set, bench.user)


def make_links(bench: Bench) -> None:
    """Make as many personal links to the live study as one request may."""
    count = bench.scaled(MAX_LINKS)
    with bench.measure(f"Make {count:,} personal links"):
        issue_links(bench.user, bench.live_study.populations.get(), count)


def _use_walk_labels(bench: Bench, study: Study) -> None:
    """Download a walk's objects, and queue its largest ablation, which is then called off."""
    label_set = find_label_set(study, "")
    assert label_set
    with bench.measure("Download its package for a paper"):
        bench.call("GET", f"studies/{study.pk}/publication/")
    with bench.measure("Download its objects as YOLO"):
        bench.call("GET", f"studies/{study.pk}/transforms/{label_set.pk}/objects/?layout=yolo")
    trainings = [TrainingConfig(name, "vtelos") for name in VTELOS_NETWORKS]
    with bench.measure(f"Queue its ablation for {MAX_SEEDS} seeds, and delete that"):
        delete_experiment(start_ablation(label_set, trainings, MAX_SEEDS), bench.user)


def _plan_sample(categories: int, observations: int) -> CrtPlan:
    """Return the plan in which each person sees all pictures of four categories."""
    return CrtPlan(
        categories=categories,
        images_per_category=IMAGES_IN_A_CATEGORY,
        batch_categories=BATCH // IMAGES_IN_A_CATEGORY,
        batch_images=IMAGES_IN_A_CATEGORY,
        observations=observations,
    )


def _write_boxes(dataset: Dataset, count: int) -> ContentFile:
    """Return a COCO file of detections, of which one in each picture has a high score."""
    names = list(dataset.images.values_list("name", flat=True))
    boxes = [
        {
            "id": n,
            "image_id": n % len(names),
            "category_id": 1,
            "bbox": [100 * (n // len(names)), 10, 90, 200],
            "score": 0.9 if n < len(names) else 0.55,
        }
        for n in range(count)
    ]
    images = [{"id": n, "file_name": name} for n, name in enumerate(names)]
    coco = {"images": images, "annotations": boxes, "categories": [{"id": 1, "name": "object"}]}
    return ContentFile(json.dumps(coco).encode(), "boxes.json")


def _make_hierarchy(bench: Bench) -> Hierarchy:
    """Make the largest hierarchy, whose last concepts are the dataset's categories."""
    concepts = [
        Concept(f"c{n}", f"c{(n - 1) // SIBLINGS}", f"kind {MAX_CONCEPTS - 1 - n}", f"has mark {n}")
        for n in range(1, MAX_CONCEPTS)
    ]
    return create_hierarchy(
        bench.team, "Kinds", Tree([Concept("c0", None, "thing", "is"), *concepts])
    )


def _walk_first_wave(study: Study) -> None:
    """Fill a walk's slots with simulated people, who slip on a fifth of their objects."""
    population, tree, rng = study.populations.get(), study.require_tree(), random.Random(0)
    slots, ids = list(population.slots.all()), {concept.label: concept.id for concept in tree}
    done = {"state": Participant.State.COMPLETED, "finished_at": timezone.now(), "position": 1}
    people = {
        slot.pk: Participant(population=population, role=Participant.Role.SIMULATED, **done)
        for slot in slots
    }
    create_in_steps(people.values())
    items = Item.objects.filter(slot__population=population, is_check=False)

    def answer(item: int, slot: int, category: str) -> Answer:
        end = ids[category if rng.random() < 0.8 else "kind 0"]
        way = steps_to_concept(tree, end, "", siblings=True)
        steps = [{"concept": c, "answer": reply, "milliseconds": 2000} for c, reply in way]
        value = {"steps": steps, "concept": end, "start": ""}
        return Answer(
            participant=people[slot], item_id=item, sequence=1, value=value, milliseconds=1
        )

    rows = list(items.values_list("pk", "slot", "image__category__name"))
    create_in_steps(answer(*row) for row in rows)
    update_in_steps(Dealing.objects.filter(slot__population=population), claimed=True)
    create_in_steps(Claim(participant=p, slot_id=slot, counted=True) for slot, p in people.items())


OPERATIONS = (
    import_pictures,
    design_sample,
    revise_draft,
    design_boxes,
    design_waves,
    prepare_walk,
    make_links,
)
