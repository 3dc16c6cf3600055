"""The dashboard's line charts, which `dashboard/parts/line_chart.html` draws as inline SVG."""

import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING, Any

from analysis.methods.differences import CARELESS, WORSE_CARELESS
from common.formatting import format_percent, format_power

if TYPE_CHECKING:
    from analysis.design import CrtEstimate

# The plot area within the template's viewBox.
LEFT, RIGHT, TOP, BOTTOM = 40, 330, 10, 120

Point = tuple[float, float]


@dataclass(frozen=True)
class Series:
    """One line of a chart, in data coordinates. `markers` are the points that get a dot."""

    points: Sequence[Point]
    markers: Sequence[Point]
    css_class: str = ""
    legend: str = ""


@dataclass(frozen=True)
class LineChart:
    """A chart in SVG coordinates. A tick is a label and a position."""

    description: str
    x_title: str
    x_ticks: list[tuple[int, float]]
    y_ticks: list[tuple[str, float]]
    series: list[Series]
    band: list[Point]
    threshold: float | None


@dataclass(frozen=True)
class ConvergenceChart:
    """A population's verdict on whether it has enough people, and the curve if there is one."""

    population: str
    verdict: str
    chart: LineChart | None


@dataclass(frozen=True)
class PowerChart:
    """A design's power curve. Each of `tests` is a title, a size, its power and if it is enough.

    `finding` is what the curve is the chance of finding.
    """

    chart: LineChart
    tests: list[tuple[str, int, str, bool]]
    finding: str


def build_convergence_chart(population: str, convergence: dict[str, Any]) -> ConvergenceChart:
    """Return the chart of a convergence curve, as a result stores it."""
    means, lows, highs = (
        [(point["participants"], point[key]) for point in convergence["points"]]
        for key in ("agreement", "low", "high")
    )
    if not means:
        return ConvergenceChart(population, convergence["verdict"], None)
    sizes = [size for size, _ in means]
    chart = _scale_chart(
        "Agreement between two separate sets of participants, by their size",
        "Participants in each set; stable above the dashed line",
        [Series(means, means)],
        x_range=(0, max(sizes)),
        y_range=(min(0, *(low for _, low in lows)), 1),
        x_ticks=sizes,
        band=lows + highs[::-1],
        threshold=convergence["threshold"],
    )
    return ConvergenceChart(population, convergence["verdict"], chart)


def build_power_chart(estimate: "CrtEstimate", target: float) -> PowerChart:
    """Return a design's power by the number of people per image, against the `target` power."""
    sizes, most = estimate.sizing, max(estimate.curve)
    tests = [
        (title, size, "none" if power is None else format_power(power), (power or 0) >= target)
        for title, size, power in (
            ("Categories", sizes.categories, sizes.category_power),
            ("Images of each", sizes.images_per_category, sizes.image_power),
            ("People per image", sizes.observations, sizes.observation_power),
        )
    ]
    if sizes.all_categories:
        tests[0] = ("Categories", sizes.categories, "all are used", True)
    finding = "a true effect"
    if comparison := estimate.comparison:
        finding, power = f"that {comparison.target}", comparison.power
        crowds = {
            f"Comparing populations: people per pair, {CARELESS:.0%} of them careless": power,
            f"The same with {WORSE_CARELESS:.0%} careless": comparison.worse,
        }
        tests[:0] = [
            (title, comparison.viewers, format_power(p), p >= target) for title, p in crowds.items()
        ]
    reached = sizes.observations, estimate.curve[sizes.observations]
    chart = _scale_chart(
        "Power rises with the people who see each image. The table below gives its value for "
        "this design.",
        f"People per image; the dashed line is your target, {target}",
        [Series(list(estimate.curve.items()), [reached])],
        x_range=(0, most),
        x_ticks=(0, sizes.observations, most),
        threshold=target,
    )
    return PowerChart(chart, tests, finding)


def build_training_charts(history: Sequence[dict[str, Any]], epochs: int) -> list[LineChart]:
    """Return the charts of a training's loss and accuracy, or none before its first epoch."""
    if not history:
        return []
    worst = max(epoch[key] or 0 for epoch in history for key in ("loss", "held_out_loss")) or 1
    unit = 10 ** math.floor(math.log10(worst))
    by_epoch = partial(
        _scale_chart,
        x_title="Epoch",
        x_range=(1, max(2, epochs)),
        x_ticks=sorted({1, (epochs + 1) // 2, epochs}),
    )
    return [
        by_epoch(
            "Loss by epoch",
            series=_list_training_series(history, "loss", "{:.3f}".format),
            y_range=(0, math.ceil(worst / unit) * unit),
        ),
        by_epoch(
            "Accuracy by epoch",
            series=_list_training_series(history, "accuracy", format_percent),
            format_tick=partial(format_percent, decimals=0),
        ),
    ]


def _list_training_series(
    history: Sequence[dict[str, Any]], metric: str, format_value: Callable[[float], str]
) -> list[Series]:
    # The last point gets a dot, since a line of one epoch would not show.
    return [
        Series(points, points[-1:], css_class, f"{title}: {format_value(points[-1][1])}")
        for css_class, title, key in (
            ("training", "Training", metric),
            ("held", "Held out", f"held_out_{metric}"),
        )
        if (points := [(n, e[key]) for n, e in enumerate(history, 1) if e[key] is not None])
    ]


def _scale_chart(
    description: str,
    x_title: str,
    series: Sequence[Series],
    *,
    x_range: Point,
    x_ticks: Iterable[int],
    y_range: Point = (0, 1),
    format_tick: Callable[[float], str] = "{:g}".format,
    band: Sequence[Point] = (),
    threshold: float | None = None,
) -> LineChart:
    to_x, to_y = partial(_scale, x_range, LEFT, RIGHT), partial(_scale, y_range, BOTTOM, TOP)

    def to_svg(points: Sequence[Point]) -> list[Point]:
        return [(to_x(x), to_y(y)) for x, y in points]

    return LineChart(
        description,
        x_title,
        [(x, to_x(x)) for x in x_ticks],
        [(format_tick(y), to_y(y)) for y in (0, y_range[1] / 2, y_range[1])],
        [Series(to_svg(s.points), to_svg(s.markers), s.css_class, s.legend) for s in series],
        to_svg(band),
        None if threshold is None else to_y(threshold),
    )


def _scale(domain: Point, start: int, end: int, value: float) -> float:
    return round(start + (end - start) * (value - domain[0]) / (domain[1] - domain[0]), 1)
