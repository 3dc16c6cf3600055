"""What differs between populations: each person's votes, their tests, and the tests' power."""

from common.formatting import format_percent, format_power

SIGNIFICANCE = 0.05
# With up to so many categories, waves show each population every pair of them.
SWEPT_CATEGORIES = 40
# Waves put one question of the comparison to at most so many people of a population.
MAX_VOTERS = 40
# The difference that power is given for: the shares of two populations who put one pair together.
TARGET_SHARES = 0.8, 0.1
# The share of careless people that power is given for, and that of a worse crowd beside it.
CARELESS, WORSE_CARELESS = 0.1, 0.25

METHOD = (
    "Populations are compared on each pair of categories (put together or not), on each "
    "category's splitting (its two most often parted halves kept apart or not) and, where they "
    "share a language, on each category's commonest names. Each participant has one vote on each "
    "question whose pictures they saw, unless their groups were unrelated to the categories. The "
    "shares are compared by Fisher's exact test, two-sided, and the p-values are adjusted for all "
    "questions and pairs of populations together by a weighted Bonferroni method for discrete "
    "tests. Intervals are Wilson's (1927) for shares and Newcombe's (1998) for differences, at 95% "
    "and not adjusted."
)


def describe_target(shares: tuple[float, float] = TARGET_SHARES) -> str:
    """Return the difference that a design is to find, as a clause."""
    first, second = (format_percent(share, 0) for share in shares)
    return f"{first} of one population and {second} of another put two categories together"


def describe_worse_power(power: float) -> str:
    """Return a sentence on the carelessness that is assumed, and a worse crowd's `power`."""
    usual, worse = (format_percent(share, 0) for share in (CARELESS, WORSE_CARELESS))
    figure = format_power(power) if power >= 0.01 else "under 0.01"
    return f"That assumes that {usual} of people are careless. If {worse} are, it is {figure}."
