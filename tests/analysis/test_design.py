from collections import Counter

import pytest

from accounts.models import Team
from analysis.design import estimate_crt_design
from annotation.datasets.models import Category, Dataset, Image
from annotation.designs.crt import Crt, CrtPlan
from annotation.designs.drafts import save_design
from annotation.studies.models import Item, Slot
from jobs.queue import list_jobs
from tests.support.jobs import run_jobs, run_next_job
from tests.support.snapshots import built_once
from tests.support.studies import make_crt_draft

pytestmark = pytest.mark.django_db
WILDLIFE = ["dhole", "siamang", "jacamar", "dunlin", "eagle", "dog", "bolete"]


@built_once
def make_dataset(team, names, images):
    """Designing reads no picture, so the images are rows alone."""
    dataset = Dataset.objects.create(team=team, name="Rows", ready=True)
    categories = Category.objects.bulk_create(Category(dataset=dataset, name=n) for n in names)
    Image.objects.bulk_create(
        Image(dataset=dataset, category=c, name=f"{c}/{n}", digest=f"{c}/{n}", width=1, height=1)
        for c in categories
        for n in range(images)
    )
    return dataset


def make_study(names, images, populations=("everyone",)):
    dataset = make_dataset(Team.objects.create(), names, images)
    study = make_crt_draft(dataset, "Study", dict.fromkeys(populations, "en"))
    list_jobs(study).delete()
    return study


def design(study, **plan):
    save_design(study, None, CrtPlan(**plan))
    run_jobs()
    study.refresh_from_db()
    return study.design


def list_batches(study):
    items = Item.objects.filter(task=study.tasks.first()).values_list("slot", "image")
    batches = {}
    for slot, image in items:
        batches.setdefault(slot, set()).add(image)
    return [frozenset(images) for _, images in sorted(batches.items())]


@pytest.mark.parametrize(("dealing", "distinct"), [("overlapping", 92), ("fixed", 4)])
def test_the_defaults_deal_the_papers_first_design(dealing, distinct):
    study = make_study([f"category {n}" for n in range(1000)], 17)
    summary = design(study, dealing=dealing)
    keys = ("categories", "images_per_category", "batches", "observations", "participants")
    assert [summary[key] for key in keys] == [10, 16, 4, 23, 92]
    batches = list_batches(study)
    assert (len(batches), len(set(batches)), set(map(len, batches))) == (92, distinct, {40})
    observations = Counter(image for batch in batches for image in batch)
    assert Counter(observations.values()) == {23: 160}


def test_a_small_dataset_is_used_whole_and_the_design_says_so():
    summary = design(make_study(WILDLIFE[:3], 4))
    assert (summary["categories"], summary["images"], summary["participants"]) == (3, 12, 23)
    assert "uses all that the dataset has (3)" in summary["notes"][0]


@pytest.mark.parametrize(
    ("plan", "names"),
    [
        ({"choice": "hand", "chosen": ("dog", "bolete")}, {"dog", "bolete"}),
        ({"branch": "bird"}, {"jacamar", "dunlin", "eagle"}),
        ({"choice": "rarest", "categories": 4}, {"dhole", "siamang", "jacamar", "bolete", "dog"}),
    ],
)
def test_categories_are_chosen_as_asked(plan, names):
    study = make_study(WILDLIFE, 2)
    summary = design(study, observations=2, **plan)
    assert summary["categories"] == plan.get("categories", len(names))
    assert set(study.categories.values_list("name", flat=True)) <= names


def test_populations_get_the_same_batches():
    study = make_study(WILDLIFE, 9, populations=("experts", "public"))
    design(study, observations=2)
    batches = list_batches(study)
    assert batches[: len(batches) // 2] == batches[len(batches) // 2 :]


def test_copies_of_a_file_are_shown_once():
    study = make_study(WILDLIFE[:2], 3)
    Image.objects.filter(category__name="dhole").update(digest="the same")
    Image.objects.filter(name="siamang/0").update(digest="the same")
    summary = design(study, observations=2)
    assert summary["images"] == 3
    assert summary["notes"][0] == (
        "Copies of other files, which are set aside: 3. "
        "Files that lie in several categories, and are taken in the first: 1."
    )


def test_the_last_plan_wins_in_whatever_order_the_jobs_run():
    study = make_study(WILDLIFE[:2], 2)
    save_design(study, None, CrtPlan(observations=5))
    save_design(study, None, CrtPlan(observations=3))
    run_next_job()
    assert not Slot.objects.exists()
    run_next_job()
    assert Slot.objects.count() == 3


@pytest.mark.parametrize(
    ("plan", "cause"),
    [
        ({"categories": 8}, "must not exceed the 7 that the dataset has"),
        ({"branch": "vehicle"}, "none of the categories as a kind of “vehicle”"),
        ({"observations": 10**6}, "the limit is 3,000,000"),
    ],
)
def test_an_impossible_plan_fails_with_the_cause(plan, cause):
    save_design(make_study(WILDLIFE, 2), None, CrtPlan(**plan))
    assert cause in run_next_job().error


def test_several_populations_get_the_power_of_their_comparison_and_a_warning_if_it_is_low():
    study = make_study([f"category {n}" for n in range(10)], 8, ("de", "us"))
    plan = {"categories": 10, "observations": 6, "tasks": ("grouping",), "share_b": 0.3}
    estimate = estimate_crt_design(study, CrtPlan(**plan), 2)
    # 12 people, each of whom sees 10 of the 45 pairs.
    assert estimate.comparison.viewers == 3 and "30% of another" in estimate.comparison.target
    stored = design(study, **plan)
    assert (
        stored["worse_comparison_power"] <= stored["comparison_power"] == estimate.curve[6] < 0.05
    )
    assert "to compare the populations" in estimate.notes[-1]
    (power,) = Crt(study).build_checklist()
    assert "to compare the populations" in power.problems[0]
    assert estimate_crt_design(study, CrtPlan(**plan)).comparison is None
