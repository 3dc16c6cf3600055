"""The chance of finding that two populations differ on one pair of categories.

It is arithmetic, so that the design page can follow each keystroke. `benchmarks/differences.py`
holds it against simulated studies.
"""

import math
from collections.abc import Sequence

from scipy.special import ndtr, ndtri, pdtr

from analysis.methods.differences import (
    CARELESS,
    MAX_VOTERS,
    SIGNIFICANCE,
    SWEPT_CATEGORIES,
    TARGET_SHARES,
)
from analysis.methods.differences.exact_test import fisher_power
from analysis.methods.waves.plan import MIN_BATCH_SIZE, plan_waves

# The analysis is taken to miss this share of the careless, who then vote as a coin falls.
UNNOTICED = 0.2
# The correction is taken to count so many questions for each category.
CONTESTED = 2
# With more people, summing over every table is slow and the normal approximation is close.
MAX_EXACT = 150
# The pictures of one category that an even batch of a study in waves has.
CHUNK = 4
# So many must join a pair before it stands out from the others that are open.
JOINERS_NOTICED = 3
# The numbers of categories that are tried, for a study that has too many.
FEWER_CATEGORIES = (50, 40, 30, 20, 15, 10, 5)

Shares = tuple[float, float]


def compute_pair_power(
    viewers: float,
    categories: int,
    populations: int,
    shares: Shares = TARGET_SHARES,
    careless: float = CARELESS,
) -> float:
    """Return the power where so many of each population saw the pair, a share of them `careless`.

    Those who are noticed have no vote. The others draw both populations' shares towards a half.
    """
    voting = _find_voting_share(careless)
    voters, guessing = voting * viewers, UNNOTICED * careless / voting
    first, second = (share + guessing * (0.5 - share) for share in shares)
    shares = first, second
    level = SIGNIFICANCE / (CONTESTED * categories * math.comb(populations, 2))
    if voters > MAX_EXACT:
        # Cohen's h, with the correction for continuity that matches Fisher's test.
        low, high = sorted(shares)
        margin = min(0.5 / voters, (high - low) / 2)
        effect = 2 * (math.asin((high - margin) ** 0.5) - math.asin((low + margin) ** 0.5))
        return float(ndtr(effect * (voters / 2) ** 0.5 + ndtri(level / 2)))
    whole, rest = divmod(voters, 1)
    fewer, more = (fisher_power(int(whole) + step, shares, level) for step in (0, 1))
    return (1 - rest) * fewer + rest * more


def count_pair_viewers(categories: int, batch_categories: float, people: int) -> float:
    """Return how many of the people see any one pair of categories, on average."""
    shown = min(batch_categories, categories)
    return people * shown * max(shown - 1, 0) / max(categories * (categories - 1), 1)


def compute_even_power(
    categories: int,
    batch_categories: float,
    batches: int,
    observations: int,
    *,
    populations: int,
    shares: Shares = TARGET_SHARES,
    is_fixed: bool = False,
    careless: float = CARELESS,
) -> float:
    """Return the power of `observations` rounds, which are all alike if `is_fixed`."""
    meetings = count_pair_viewers(categories, batch_categories, batches)

    def find_power(met: float) -> float:
        return compute_pair_power(met * observations, categories, populations, shares, careless)

    if not is_fixed:
        return find_power(meetings)
    # Fixed batches are drawn at random once, so some pairs meet in none of them.
    power, chance, left = 0.0, meetings / batches, 1.0
    for met in range(min(batches, 4)):
        share = math.comb(batches, met) * chance**met * (1 - chance) ** (batches - met)
        power += share * find_power(met)
        left -= share
    return power + max(left, 0) * find_power(min(batches, 4))


def compute_waves_power(
    sizes: Sequence[int], people: int, pictures: int, populations: int, careless: float = CARELESS
) -> float:
    """Return the power of at most `people` in each population, for categories of these sizes.

    A pair is put to everybody from the wave after a few people have joined it. That happens
    sooner than is assumed here where people also give the two one name.
    """
    plan, categories = plan_waves(sizes, people, max(pictures, MIN_BATCH_SIZE)), len(sizes)
    meets = count_pair_viewers(categories, pictures / min(CHUNK, sum(sizes) / categories), 1)
    joins = (1 - careless) * meets * sum(TARGET_SHARES)
    even = max(plan.first_wave, min(math.ceil(2 * sum(sizes) / pictures), people))
    # A large study may have settled everything else by then, and waits for no pair.
    last = people if categories <= SWEPT_CATEGORIES else min(people, 4 * even)
    power, unnoticed = 0.0, 1.0
    for asked in [*range(even, last, plan.wave_size), last]:
        noticed = unnoticed - float(pdtr(JOINERS_NOTICED - 1, joins * asked))
        viewers = min(meets * asked + people - asked, MAX_VOTERS / _find_voting_share(careless))
        power += noticed * compute_pair_power(viewers, categories, populations, careless=careless)
        if (unnoticed := unnoticed - noticed) < 1e-4:
            break
    return power


def count_comparable_categories(
    sizes: Sequence[int], people: int, pictures: int, populations: int, power: float
) -> int | None:
    """Return about how many of the categories these people can compare with `power`, if any."""
    typical = sorted(sizes)[len(sizes) // 2]
    for count in (count for count in FEWER_CATEGORIES if count < len(sizes)):
        if compute_waves_power([typical] * count, people, pictures, populations) >= power:
            return count
    return None


def _find_voting_share(careless: float) -> float:
    return 1 - careless * (1 - UNNOTICED)
