"""The settling curve of a study's overview, as coordinates for an inline SVG."""

from dataclasses import dataclass
from typing import Any

LEFT, RIGHT, TOP, BOTTOM = 34, 330, 10, 120


@dataclass(frozen=True)
class Curve:
    """`dots` and `ticks` are each a label with its coordinates."""

    population: str
    settled: bool | None
    verdict: str
    line: str
    band: str
    threshold: int
    dots: list[tuple[int, int, int]]
    ticks: list[tuple[str, int]]


def draw_settling(population: str, settling: dict[str, Any]) -> Curve:
    points = settling["points"]
    most = max((point["participants"] for point in points), default=1)
    floor = min([0, *(point["low"] for point in points)])

    def find_y(agreement: float) -> int:
        return round(BOTTOM - (BOTTOM - TOP) * (agreement - floor) / (1 - floor))

    def place(key: str) -> list[tuple[int, int]]:
        return [
            (round(LEFT + (RIGHT - LEFT) * p["participants"] / most), find_y(p[key]))
            for p in points
        ]

    def join(corners: list[tuple[int, int]]) -> str:
        return " ".join(f"{x},{y}" for x, y in corners)

    means = place("agreement")
    return Curve(
        population=population,
        settled=settling["settled"],
        verdict=settling["verdict"],
        line=join(means),
        band=join(place("low") + place("high")[::-1]),
        threshold=find_y(settling["threshold"]),
        dots=[(p["participants"], *xy) for p, xy in zip(points, means, strict=True)],
        ticks=[(f"{value:g}", find_y(value)) for value in (0, 0.5, 1)],
    )
