"""A training's loss and accuracy by epoch, as coordinates for inline SVGs."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

LEFT, RIGHT, TOP, BOTTOM = 40, 330, 10, 120


@dataclass(frozen=True)
class Line:
    """`end` is its last corner, which alone shows a first epoch."""

    name: str
    title: str
    points: str
    end: tuple[float, float]
    latest: str


@dataclass(frozen=True)
class Chart:
    title: str
    lines: list[Line]
    levels: list[tuple[str, int]]
    epochs: list[tuple[int, int]]


def draw_charts(history: Sequence[dict[str, Any]], epochs: int) -> list[Chart]:
    if not history:
        return []
    worst = max(epoch[key] or 0 for epoch in history for key in ("loss", "held_out_loss")) or 1
    unit = 10 ** math.floor(math.log10(worst))
    return [
        _draw(history, epochs, "loss", math.ceil(worst / unit) * unit, ("g", ".3f")),
        _draw(history, epochs, "accuracy", 1, (".0%", ".1%")),
    ]


def _draw(
    history: Sequence[dict[str, Any]], epochs: int, key: str, top: float, formats: tuple[str, str]
) -> Chart:
    def find_x(epoch: int) -> float:
        return round(LEFT + (RIGHT - LEFT) * (epoch - 1) / max(1, epochs - 1), 1)

    def find_y(value: float) -> float:
        return round(BOTTOM - (BOTTOM - TOP) * value / top, 1)

    lines = []
    for name, title, column in (
        ("training", "Training", key),
        ("held", "Held out", f"held_out_{key}"),
    ):
        if values := [(n, e[column]) for n, e in enumerate(history, 1) if e[column] is not None]:
            corners = [(find_x(number), find_y(value)) for number, value in values]
            points = " ".join(f"{x},{y}" for x, y in corners)
            lines.append(Line(name, title, points, corners[-1], format(values[-1][1], formats[1])))
    levels = [(format(value, formats[0]), round(find_y(value))) for value in (0, top / 2, top)]
    marked = sorted({1, (epochs + 1) // 2, epochs})
    return Chart(key.capitalize(), lines, levels, [(n, round(find_x(n))) for n in marked])
