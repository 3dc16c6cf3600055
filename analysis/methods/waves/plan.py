"""The sizes of a study in waves. Free of NumPy, so that web workers can import it."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

from analysis.methods.errors import AnalysisError

BATCH_SIZE, MIN_BATCH_SIZE, MAX_BATCH_SIZE = 40, 8, 200
# Each image of the sample is shown this often before anything is asked about it.
EVEN_VIEWS = 2
# A part that is a fifth of its category then has about three images.
PER_CATEGORY, MIN_PER_CATEGORY = 16, 2
# With only a few categories, more images of each make up this many.
MIN_SAMPLE = 160
MIN_WAVE = 8

# Why a batch was dealt, by its code.
REASONS = {
    "even": "Even views",
    "merge": "One category or two",
    "split": "A category in parts",
    "image": "Unplaced pictures",
    "name": "Unclear names",
    "small": "Small clusters",
    "explore": "Categories not yet compared",
    "compare": "Whether the populations differ",
    "doubt": "Labels in doubt",
}
# What keeps a category open, by its code. One with several doubts is listed under the first.
DOUBTS = {
    "merge": "A possible merge",
    "split": "A possible split",
    "name": "The name",
    "image": "The place of single pictures",
    "open": "Too few careful answers",
}


@dataclass(frozen=True)
class WavePlan:
    """The most images of a category that are shown, how many that makes, and the waves' people."""

    per_category: int
    images: int
    first_wave: int
    wave_size: int


def plan_waves(sizes: Sequence[int], people: int, batch_size: int = BATCH_SIZE) -> WavePlan:
    """Return the plan for categories of these sizes, and at most `people` in one population.

    Even views take up to two thirds of the people, or one third for a larger sample than usual.
    """
    check_batch_size(batch_size)
    if not any(sizes):
        raise AnalysisError("There are no images to deal. Choose at least one category.")
    usual = count_usual_sample(len(sizes))
    for per_category in range(2 * usual, MIN_PER_CATEGORY - 1, -1):
        images = sum(min(size, per_category) for size in sizes)
        even = math.ceil(EVEN_VIEWS * images / batch_size)
        if 3 * even <= people * (1 if per_category > usual else 2):
            break
    first_wave = min(max(even, MIN_WAVE), people)
    return WavePlan(min(per_category, max(sizes)), images, first_wave, max(even // 4, MIN_WAVE))


def count_usual_sample(categories: int) -> int:
    """Return how many images of a category are shown where people are not scarce."""
    return max(PER_CATEGORY, math.ceil(MIN_SAMPLE / categories))


def check_batch_size(batch_size: int) -> None:
    """Refuse a batch that is too small for both sides of a question, or too large to sort."""
    if not MIN_BATCH_SIZE <= batch_size <= MAX_BATCH_SIZE:
        raise AnalysisError(f"A batch needs from {MIN_BATCH_SIZE} to {MAX_BATCH_SIZE} pictures.")
