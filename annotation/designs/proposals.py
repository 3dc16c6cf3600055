"""From a budget to the tasks, pictures and people of a study in waves.

`benchmarks/budget.py` compares the rules with others. They are arithmetic, so the design page
can follow each keystroke. What a proposal is likely to find is simulated in `analysis.forecasts`.
"""

import math
import random
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

from annotation.designs.base import MAX_ITEMS, MAX_PEOPLE
from annotation.recruitment.costs import (
    CostAssumptions,
    CostEstimate,
    estimate_budgeted_cost,
    price_per_person,
)
from common.errors import UserError
from common.formatting import format_percent, pluralize

if TYPE_CHECKING:
    from annotation.designs.waves import WavesPlan

# What the paper samples, and so a CRT study unless it is told otherwise.
SAMPLED_CATEGORIES = 10
TASKS = ("grouping", "naming")
# More pictures spread a person's other minutes further, and this many still fit a laptop's screen.
PICTURES = 48
# A view is one picture shown to one person. With fewer to a category, too little is settled.
MIN_VIEWS_PER_CATEGORY = 20
MIN_VIEWS_PER_IMAGE = 2
# Images are added until each has only this many views, and people until each has the second.
VIEWS_PER_IMAGE, MAX_VIEWS_PER_IMAGE = 5, 20
MIN_IMAGES, MAX_IMAGES = 4, 24
# However few the images, a comparison may need so many people of each population.
COMPARED_PEOPLE = 60


@dataclass(frozen=True)
class Proposal:
    """A `plan` with nothing left empty, and its `cost`.

    `sizes` has the images that each covered category can supply, and `categories` counts all that
    the dataset has. `budget_needed` is what those asked for would take, if they don't all fit.
    """

    plan: "WavesPlan"
    cost: CostEstimate
    sizes: dict[str, int]
    categories: int
    budget_needed: int | None
    notes: tuple[str, ...]

    @property
    def shortfall(self) -> str:
        """The note that the money is too little for all that was asked for, if it is."""
        return self.notes[0] if self.budget_needed else ""

    @property
    def images(self) -> int:
        """The number of images in the study."""
        return _count_images(self.sizes, self.plan.images_per_category or 0)


def outgrows_sample(categories: int) -> bool:
    """Return whether so many categories are better studied in waves than as the paper does."""
    return categories > SAMPLED_CATEGORIES


def propose(
    sizes: Mapping[str, int], plan: "WavesPlan", assumptions: CostAssumptions, populations: int
) -> Proposal:
    """Fill in what a plan leaves empty, for a dataset with so many images in each category.

    Where the money is too little for all the categories, the plan's `chosen` is a random part.
    """
    chosen = set(plan.chosen)
    asked = {name: sizes[name] for name in sorted(sizes) if not chosen or name in chosen}
    if sum(asked.values()) < 2:
        raise UserError("People need at least two different pictures to sort.")
    tasks = plan.tasks or TASKS
    pictures = min(
        plan.pictures or PICTURES, _count_images(asked, plan.images_per_category or MAX_IMAGES)
    )
    most = min(plan.people or MAX_PEOPLE, MAX_ITEMS // (pictures * len(tasks) * populations))
    cost = estimate_budgeted_cost(plan.budget, most, pictures, len(tasks), assumptions, populations)
    price = price_per_person(cost.reward, assumptions.fee)
    if not (people := cost.people // populations):
        raise UserError(
            f"A budget of {plan.budget:,.2f} {assumptions.currency} is too small. One person"
            f"{' in each population' * (populations > 1)} costs {price * populations:,.2f}, with "
            "the fee."
        )

    needs = {name: _count_views_needed(size, plan) for name, size in asked.items()}
    covered = {name: asked[name] for name in _fit_categories(needs, people, pictures, plan, asked)}
    images = plan.images_per_category or _choose_images(covered, people, pictures)
    if not plan.people:
        enough = math.ceil(_count_images(covered, images) * MAX_VIEWS_PER_IMAGE / pictures)
        people = min(people, max(enough, COMPARED_PEOPLE) if populations > 1 else enough)
    cost = estimate_budgeted_cost(
        plan.budget, people, pictures, len(tasks), assumptions, populations
    )

    notes, needed = [], None
    if len(covered) < len(asked):
        people_needed = math.ceil(sum(needs.values()) / pictures)
        needed = math.ceil(people_needed * populations * price)
        notes.append(
            f"This covers {len(covered):,} of the {len(asked):,} categories, drawn at random, and "
            "the forecast is for those alone. It says nothing of the other "
            f"{format_percent(1 - len(covered) / len(asked), 0)}, nor "
            f"of merges with them. All of them would take at least {needed:,} "
            f"{assumptions.currency}, for {people_needed:,} people"
            f"{' in each population' * (populations > 1)}."
            + " Raise the number of people, or leave it empty."
            * (people == plan.people)
        )
    if len(asked) < len(sizes):
        notes.append(
            f"The chosen categories leave out {len(sizes) - len(asked):,} of the dataset's "
            f"{len(sizes):,}, about which the study says nothing."
        )
    if unseen := sum(covered.values()) - _count_images(covered, images):
        notes.append(
            f"People see up to {pluralize(images, 'image')} of a category, so nobody sees "
            f"{unseen:,} of the {sum(covered.values()):,} images. A small part of a category, "
            "or a misfiled picture, may go unnoticed."
        )
    filled = replace(
        plan,
        people=people,
        tasks=tasks,
        pictures=pictures,
        images_per_category=images,
        chosen=tuple(covered) if len(covered) < len(sizes) else (),
    )
    return Proposal(filled, cost, covered, len(sizes), needed, tuple(notes))


def _count_images(sizes: Mapping[str, int], per_category: int) -> int:
    return sum(min(size, per_category) for size in sizes.values())


def _count_views_needed(size: int, plan: "WavesPlan") -> int:
    """Return the least number of views that is worth spending on a category of so many images."""
    least = MIN_VIEWS_PER_CATEGORY * min(size, MIN_IMAGES) // MIN_IMAGES
    return max(least, min(size, plan.images_per_category or 0) * MIN_VIEWS_PER_IMAGE)


def _fit_categories(
    needs: Mapping[str, int],
    people: int,
    pictures: int,
    plan: "WavesPlan",
    sizes: Mapping[str, int],
) -> list[str]:
    """Return the categories, in a random order, whose needs are met; at least one full board."""
    names, views, images = [], 0, 0
    for name in random.Random(plan.seed).sample(list(needs), len(needs)):
        views += needs[name]
        if views > people * pictures and images >= pictures:
            break
        names.append(name)
        images += min(sizes[name], plan.images_per_category or MAX_IMAGES)
    return sorted(names)


def _choose_images(sizes: Mapping[str, int], people: int, pictures: int) -> int:
    """Return the most images to a category that still get their views, and that fill a board."""
    affordable = people * pictures / VIEWS_PER_IMAGE
    most = max(2, min(MAX_IMAGES, max(sizes.values())))
    for images in range(MIN_IMAGES, most):
        if (
            _count_images(sizes, images + 1) > affordable
            and _count_images(sizes, images) >= pictures
        ):
            return images
    return most
