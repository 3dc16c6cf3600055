"""The design step's power curve, as coordinates for an inline SVG."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

from analysis.methods.rounding import format_power
from crtstudy.dashboard.curves import BOTTOM, LEFT, RIGHT, TOP

if TYPE_CHECKING:
    from analysis.foreseeing import Forecast


@dataclass(frozen=True)
class PowerChart:
    """`tests` holds each test's subject, the number chosen, its power, and if that is enough."""

    wanted: float
    tests: list[tuple[str, int, str, bool]]
    line: str
    threshold: int
    chosen: tuple[int, int]
    ticks: list[tuple[str, int]]
    marks: list[tuple[int, int]]


def draw_power(forecast: "Forecast", wanted: float) -> PowerChart:
    sizing, most = forecast.sizing, max(forecast.curve)

    def find_x(observations: int) -> int:
        return round(LEFT + (RIGHT - LEFT) * observations / most)

    def find_y(power: float) -> int:
        return round(BOTTOM - (BOTTOM - TOP) * power)

    tests = [
        ("Categories", sizing.categories, sizing.category_power),
        ("Images of each", sizing.images_per_category, sizing.image_power),
        ("People per image", sizing.observations, sizing.observation_power),
    ]
    rows = [(name, n, _show(power), (power or 0) >= wanted) for name, n, power in tests]
    if sizing.all_categories:
        rows[0] = ("Categories", sizing.categories, "all are used", True)
    return PowerChart(
        wanted=wanted,
        tests=rows,
        line=" ".join(f"{find_x(n)},{find_y(power)}" for n, power in forecast.curve.items()),
        threshold=find_y(wanted),
        chosen=(find_x(sizing.observations), find_y(sizing.observation_power)),
        ticks=[(f"{value:g}", find_y(value)) for value in (0, 0.5, 1)],
        marks=[(n, find_x(n)) for n in (0, sizing.observations, most)],
    )


def _show(power: float | None) -> str:
    return "none" if power is None else format_power(power)
