"""The likeliest way to cut each of many sets of images in two: spectral bisection."""

from collections.abc import Callable
from functools import lru_cache

import numpy as np
from scipy import sparse

from analysis.methods.clustering.evidence import Evidence, Tally, renumber
from analysis.methods.clustering.likelihood import Rates

POWER_STEPS, SIGN_STEPS = 12, 3
# With fewer entries, making and calling SciPy's arrays costs more than they save.
MIN_SPARSE_ENTRIES = 5000


def bisect(
    evidence: Evidence, rates: Rates, units: Tally, block: np.ndarray, is_open: np.ndarray
) -> np.ndarray:
    """Return whether each unit is on the smaller side of its block's best cut, if that `is_open`.

    The cut is the sign of the leading eigenvector of the units' affinities, which rise as people
    sort them together or name them alike, and fall as people sort them apart. It is only a
    proposal: every open block of two units or more is likely to get one.
    """
    groups, names, count = units.groups, units.names, units.count
    person = evidence.owner[groups.column]
    share, trust = groups.sums / units.placed, np.minimum(rates.together, rates.apart)[person]
    votes = names.sums / np.sqrt(units.votes.sum(axis=1)[names.row] + 1)
    # Each term adds weight × (sum over the cell's key of value × vector) to the cell's unit.
    terms = [
        (groups.row, groups.column, share, 2 * trust * share),
        (groups.row, groups.width + person, share, -trust * share),
        (names.row, groups.width + units.seen.width + names.column, votes, 2 * votes),
    ]
    entries = [np.concatenate(parts) for parts in zip(*terms, strict=True)]
    if not is_open.all():
        used = is_open[block][entries[0]].nonzero()[0]
        entries = [values[used] for values in entries]
    row, column, value, weight = entries
    diagonal, sizes = np.bincount(row, weight * value, count), np.bincount(block)
    key = renumber(column * len(sizes) + block[row])
    keys = int(key.max(initial=0)) + 1
    gather = _make_product(value, key, row, (keys, count))
    scatter = _make_product(weight, row, key, (count, keys))

    def average(vector: np.ndarray) -> np.ndarray:
        return (np.bincount(block, vector) / sizes)[block]

    def spread(vector: np.ndarray) -> np.ndarray:
        vector = vector - average(vector)
        pull = scatter(gather(vector))
        # With its own diagonal, an image that is merely odd would outweigh a real part.
        pull = pull + correction * vector
        pull -= average(pull)
        return pull / (np.sqrt(average(pull**2)) + 1e-12)

    correction = average(np.abs(diagonal)) / 2 + 1e-6 - diagonal
    vector = _draw_start(count)
    for _ in range(POWER_STEPS):
        vector = spread(vector)
    for _ in range(SIGN_STEPS):
        signs = np.sign(vector)
        vector = spread(signs)
        if (np.sign(vector) == signs).all():
            break
    side = vector > 0
    return is_open[block] & (side ^ (2 * average(side * units.sizes) > average(units.sizes)))


@lru_cache(maxsize=64)
def _draw_start(count: int) -> np.ndarray:
    return np.random.default_rng(0).normal(size=count)


def _make_product(
    value: np.ndarray, row: np.ndarray, column: np.ndarray, shape: tuple[int, int]
) -> Callable[[np.ndarray], np.ndarray]:
    """Return a function that multiplies the sparse matrix with these entries by a vector."""
    if len(value) < MIN_SPARSE_ENTRIES:
        return lambda vector: np.bincount(row, value * vector[column], shape[0])
    return sparse.coo_array((value, (row, column)), shape).__matmul__
