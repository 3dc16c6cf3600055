"""Numbers and lists as the report says them."""

from collections.abc import Iterable, Iterator, Mapping

from analysis.methods.scoring import Interval
from analysis.methods.scoring.wording import count_of

NO_VALUE = "–"
PEOPLE = {
    "individual": "People, one by one",
    "plurality": "People, by plurality",
    "consensus": "People, the paper's consensus",
}


def format_share(share: float | None, decimals: int = 1) -> str:
    """Never "100%" for nearly all, nor "0%" for a few."""
    if share is None:
        return NO_VALUE
    step = 10**-decimals / 100
    if 0 < share < step / 2:
        return f"<{step:.{decimals}%}"
    if 1 - step / 2 <= share < 1:
        return f">{1 - step:.{decimals}%}"
    # The nudge rounds halves up, as the paper does: 88.125 is 88.13.
    return f"{share + 1e-12:.{decimals}%}"


def format_number(number: float | None) -> str:
    return NO_VALUE if number is None else f"{round(number, 2) + 0.0:.2f}".replace("-", "−")


def format_p(p: float | None) -> str:
    return NO_VALUE if p is None else "<0.001" if p < 0.001 else f"{p:.3f}"


def say_p(p: float) -> str:
    return "p < 0.001" if p < 0.001 else f"p = {p:.3f}"


def say_share(share: float, interval: Interval | None) -> str:
    bounds = interval and f"{format_share(interval.low, 0)} to {format_share(interval.high, 0)}"
    return format_share(share, 0) + (f" (95% interval {bounds})" if bounds else "")


def say_categories(count: int) -> str:
    return count_of(count, "category")


def say_people(count: int, simulated: bool = False) -> str:
    return count_of(count, "simulated participant" if simulated else "participant")


def say_list(items: Iterable[str], most: int = 6) -> str:
    items = list(items)
    if len(items) > most:
        items = [*items[: most - 1], f"{len(items) - most + 1:,} more"]
    return " and ".join(filter(None, [", ".join(items[:-1]), *items[-1:]]))


def quote(name: str) -> str:
    return f"“{name}”"


def say_left_out(statuses: Mapping[str, int]) -> Iterator[str]:
    if listed := [f"{status.replace('_', ' ')}: {count}" for status, count in statuses.items()]:
        yield f"Others were left out ({'; '.join(listed)})."
