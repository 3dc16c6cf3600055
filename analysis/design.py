"""Sizing a CRT study, sampling its images and dealing its slots."""

import math
from bisect import bisect_left
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from functools import partial

from django.db.models import Count

from analysis.methods import subset
from analysis.methods.batches import count_batches, deal_batches
from analysis.methods.differences import WORSE_CARELESS, describe_target
from analysis.methods.differences.power import compute_even_power, count_pair_viewers
from analysis.methods.errors import AnalysisError
from analysis.methods.power import SampleSizes, compute_sample_sizes
from analysis.shortlists import choose_shortlists, save_shortlists
from annotation.datasets.models import Dataset
from annotation.designs.base import check_answer_count
from annotation.designs.crt import MAX_COUNT, CrtPlan
from annotation.designs.waves import count_distinct_images
from annotation.lexicon import ensure_wordnet, load_lexicon
from annotation.lexicon.wordnet import find_senses
from annotation.studies.design_jobs import DraftWriter
from annotation.studies.models import Study
from annotation.studies.slots import share_batches
from jobs.runner import Attempt

CURVE_POINTS = 30
COMPARED_TASKS = ("grouping", "naming")


@dataclass(frozen=True)
class ComparisonPower:
    """The `power` to find the difference `target`, with so many `viewers` of each pair.

    `worse` is the power with a crowd of which more are careless.
    """

    target: str
    viewers: int
    power: float
    worse: float


@dataclass(frozen=True)
class CrtEstimate:
    """The size of a CRT design, worked out as it is typed.

    `people` is for one population. `curve` has the power at each number of observations: that of
    the `comparison`, where there are several populations.
    """

    sizing: SampleSizes
    people: int
    pictures: float
    curve: dict[int, float]
    notes: list[str]
    left_out: str
    comparison: ComparisonPower | None


def design_study(attempt: Attempt, study_id: int, plan: dict) -> None:
    """Size a CRT study, sample its images and deal its slots, as a job."""
    writer = DraftWriter(attempt, study_id)
    study, crt_plan = writer.study, CrtPlan.from_values(plan)
    attempt.report_progress("Choosing categories and images")
    pool = list_distinct_images(study.require_dataset())
    sizing, sample = _sample_images(study, crt_plan, pool)
    sizes = [len(images) for images in sample.values()]
    repeats = sizing.observations * study.tasks.count() * study.populations.count()
    check_answer_count(sum(sizes) * repeats)
    attempt.report_progress("Dealing the batches")
    deal = deal_batches(
        sample,
        batch_categories=crt_plan.batch_categories,
        batch_images=crt_plan.batch_images,
        observations=sizing.observations,
        dealing=crt_plan.dealing,
        seed=study.seed,
    )
    left_out = subset.describe_left_out(len(sample), len(pool))
    design = asdict(sizing) | {
        "categories_left_out": len(pool) - len(sample),
        "images": sum(sizes),
        "batches": count_batches(sizes, crt_plan.batch_categories, crt_plan.batch_images),
        "participants": len(deal.batches),
        "dealing": crt_plan.dealing,
        "pairs_met": deal.pairs_met,
        "notes": [
            *describe_copies(study.require_dataset(), pool),
            *sizing.notes,
            *_describe_shortfall(sample, sizing.images_per_category),
            *filter(None, [left_out]),
        ],
    }
    is_sorted = study.tasks.filter(kind__in=COMPARED_TASKS).exists()
    if is_sorted and (
        compared := compare_power(crt_plan, sizes, sizing.observations, study.crowd.count())
    ):
        design |= {"comparison_power": compared.power, "worse_comparison_power": compared.worse}
    shortlists = choose_shortlists(study, sample)
    writer.write_batches(share_batches(study, [list(map(int, batch)) for batch in deal.batches]))
    with writer.finishing():
        save_shortlists(study, shortlists)
        Study.objects.filter(pk=study_id).update(design=design)


def estimate_crt_design(study: Study, plan: CrtPlan, populations: int = 1) -> CrtEstimate:
    """Return a plan's size, power and caveats. The study need not be saved."""
    pool = {name: [""] * size for name, size in count_distinct_images(study).items()}
    # Word frequencies are too large for a web worker, and decide only which categories are taken.
    by_words = plan.choice == "rarest"
    plan = replace(plan, choice="random") if by_words else plan
    sizing, sample = _sample_images(study, plan, pool)
    sizes = [len(images) for images in sample.values()]
    batches = count_batches(sizes, plan.batch_categories, plan.batch_images)
    notes = [*sizing.notes, *_describe_shortfall(sample, sizing.images_per_category)]
    if by_words and len(set(sizes)) > 1:
        notes.append("The rarest words may have other numbers of images, and so need other people.")
    enough = max(sizing.observations, round(sizing.minimum_observations), 2)
    last = min(2 * enough, MAX_COUNT)
    steps = {1, sizing.observations, last, *range(1, last, last // CURVE_POINTS + 1)}
    compare = partial(compare_power, plan, sizes, populations=populations)
    comparison = compare(sizing.observations) if set(plan.tasks) & set(COMPARED_TASKS) else None

    def find_power(observations: int) -> float:
        if comparison and (compared := compare(observations)):
            return compared.power
        sized = _size_plan(replace(plan, observations=observations), len(pool), sizing.categories)
        return sized.observation_power

    curve = {n: find_power(n) for n in sorted(steps)}
    if comparison and comparison.power < plan.power:
        notes.append(advise_on_comparison(plan, sizes, populations))
    people, left_out = (
        batches * sizing.observations,
        subset.describe_left_out(len(sample), len(pool)),
    )
    return CrtEstimate(sizing, people, sum(sizes) / batches, curve, notes, left_out, comparison)


def advise_on_comparison(plan: CrtPlan, sizes: Sequence[int], populations: int) -> str:
    """Return what would give the comparison of populations the power that the plan asks for."""
    if plan.share_a == plan.share_b:
        return "The two populations' shares are equal, so there is no difference to find."

    def is_enough(observations: int) -> bool:
        compared = compare_power(plan, sizes, observations, populations)
        return compared is not None and compared.power >= plan.power

    enough = bisect_left(range(MAX_COUNT + 1), True, lo=1, key=is_enough)
    more = f"{enough:,} people per image would do. Or show" if enough <= MAX_COUNT else "Show"
    return (
        f"Too few people see each pair of categories to compare the populations. {more} each "
        "person more of the categories, or design a study in waves."
    )


def compare_power(
    plan: CrtPlan, sizes: Sequence[int], observations: int, populations: int
) -> ComparisonPower | None:
    """Return the power to compare populations, on categories of these sizes, if there are two."""
    if min(populations, len(sizes)) < 2:
        return None
    batches = count_batches(sizes, plan.batch_categories, plan.batch_images)
    shown = sum(math.ceil(size / plan.batch_images) for size in sizes) / batches
    shares = plan.share_a, plan.share_b
    find_power = partial(
        compute_even_power,
        len(sizes),
        shown,
        batches,
        observations,
        populations=populations,
        shares=shares,
        is_fixed=plan.dealing == "fixed",
    )
    viewers = count_pair_viewers(len(sizes), shown, batches * observations)
    return ComparisonPower(
        describe_target(shares), round(viewers), find_power(), find_power(careless=WORSE_CARELESS)
    )


def list_distinct_images(dataset: Dataset) -> dict[str, list[str]]:
    """Return each category's image ids. Copies of one file count once: nobody should sort twins."""
    pool: dict[str, list[str]] = {}
    digests = set()
    images = dataset.images.order_by("name").values_list("pk", "category__name", "digest")
    for pk, category, digest in images:
        if digest not in digests:
            digests.add(digest)
            pool.setdefault(category, []).append(str(pk))
    return pool


def _sample_images(
    study: Study, plan: CrtPlan, pool: Mapping[str, list[str]]
) -> tuple[SampleSizes, dict[str, list[str]]]:
    """Return the plan's sample sizes, and the images that are drawn from each chosen category."""
    concepts = dict(study.require_dataset().categories.values_list("name", "concept"))
    concepts = {name: concepts[name] for name in pool}
    count = plan.categories
    if plan.choice == "hand":
        candidates = [name for name in pool if name in plan.chosen]
        count = len(candidates)
    elif plan.branch:
        candidates = _find_hyponym_categories(concepts, plan.branch)
    else:
        candidates = list(pool)
    if not candidates:
        raise AnalysisError("Choose at least one category.")
    sizing = _size_plan(plan, len(pool), count)
    if sizing.categories > len(candidates):
        if plan.categories:
            raise AnalysisError(f"Only {len(candidates)} categories are a kind of “{plan.branch}”.")
        count = len(candidates)
        sizing = _size_plan(plan, len(pool), count)
    sizes = {name: len(pool[name]) for name in candidates}
    names = subset.filter_large_categories(sizes, sizing.categories, sizing.images_per_category)
    if plan.choice == "rarest":
        candidate_concepts = {name: concepts[name] for name in names}
        names = subset.choose_rare_categories(candidate_concepts, sizing.categories, load_lexicon())
    else:
        names = subset.sample_names(names, sizing.categories, study.seed)
    sizing = _size_plan(plan, len(pool), count, available=max(sizes[name] for name in names))
    return sizing, {
        name: subset.sample_names(pool[name], sizing.images_per_category, (study.seed, name))
        for name in names
    }


def _find_hyponym_categories(concepts: Mapping[str, str], branch: str) -> list[str]:
    """Return the categories (names, with their concepts where known) that are a kind of `branch`.

    It reads WordNet's files in place, which a web worker can afford as the design is typed.
    """
    ensure_wordnet()
    tops = {sense.id for sense in find_senses(branch)}
    within = [
        name
        for name, concept in concepts.items()
        if any(tops & {sense.id, *sense.ancestors} for sense in find_senses(concept or name))
    ]
    if not within:
        raise AnalysisError(f"WordNet lists none of the categories as a kind of “{branch}”.")
    return within


def _size_plan(
    plan: CrtPlan, categories: int, count: int | None, available: int | None = None
) -> SampleSizes:
    """Run the power tests for a dataset of so many `categories`, of which `count` are taken."""
    return compute_sample_sizes(
        categories=categories,
        batch_categories=plan.batch_categories,
        batch_images=plan.batch_images,
        category_effect=plan.category_effect,
        image_effect=plan.image_effect,
        alpha=plan.alpha,
        power=plan.power,
        minimum_success=plan.minimum_success,
        expected_success=plan.expected_success,
        available_images=available,
        chosen_categories=count,
        chosen_images=plan.images_per_category,
        chosen_observations=plan.observations,
    )


def describe_copies(dataset: Dataset, pool: Mapping[str, list[str]]) -> list[str]:
    """Return a note on the files that the pool of distinct images lacks, if there are any."""
    copies = dataset.images.count() - sum(map(len, pool.values()))
    if not copies:
        return []
    files = dataset.images.values("digest").annotate(categories=Count("category", distinct=True))
    shared = files.filter(categories__gt=1).count()
    facts = {
        "Copies of other files, which are set aside": copies,
        "Files that lie in several categories, and are taken in the first": shared,
        "Categories that hold nothing else": dataset.categories.count() - len(pool),
    }
    return [" ".join(f"{fact}: {count:,}." for fact, count in facts.items() if count)]


def _describe_shortfall(sample: Mapping[str, list[str]], target: int) -> list[str]:
    short = [len(images) for images in sample.values() if len(images) < target]
    if not short:
        return []
    return [
        f"{len(short)} of the {len(sample)} categories have fewer than {target} images (the "
        f"smallest has {min(short)}), so the power for images is lower than the figure given."
    ]
