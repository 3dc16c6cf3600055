"""What a report is made of. `templates/report/blocks/` has a template for each kind."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Literal

import matplotlib.figure

from analysis.methods.scoring import Interval

ColumnKind = Literal["text", "count", "share", "exact share", "number", "p"]
Box = tuple[float, float, float, float]


@dataclass(frozen=True)
class Text:
    text: str


@dataclass(frozen=True)
class Points:
    points: Sequence[str]


@dataclass(frozen=True)
class Caveats:
    points: Sequence[str]


@dataclass(frozen=True)
class Estimate:
    """A table's cell that holds a figure with its 95% interval."""

    value: float | None
    interval: Interval | None


@dataclass(frozen=True)
class Table:
    """`columns` maps titles to kinds. Cells hold plain values, and are formatted on the way out.

    With `grouped`, a first cell that repeats the one above is shown only in the CSV.
    """

    name: str
    caption: str
    columns: dict[str, ColumnKind]
    rows: Sequence[Sequence[object]]
    note: str = ""
    grouped: bool = False


@dataclass(frozen=True)
class Figure:
    name: str
    caption: str
    draw: Callable[[], matplotlib.figure.Figure]


@dataclass(frozen=True)
class Picture:
    """It is cut to `crop`, and shows `outlines`: left, top, right and bottom, as shares."""

    image: str
    caption: str = ""
    detail: str = ""
    crop: Box | None = None
    outlines: tuple[Box, ...] = ()


@dataclass(frozen=True)
class Gallery:
    """`more` counts the images that are not shown."""

    title: str
    pictures: Sequence[Picture]
    lines: Sequence[str] = ()
    more: int = 0


@dataclass(frozen=True)
class Fold:
    """Detail that stays closed until the reader asks for it."""

    title: str
    blocks: Sequence["Block"]


Block = Text | Points | Caveats | Table | Figure | Gallery | Fold


@dataclass(frozen=True)
class Section:
    title: str
    blocks: Sequence[Block]


@dataclass(frozen=True)
class Part:
    """The sections on one population. The first part, on everyone, has no `population`."""

    population: str
    sections: Sequence[Section]
