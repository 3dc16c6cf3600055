"""The look that all figures share, and saving them as SVG."""

import io
import logging
import re
import uuid
import warnings
from collections.abc import Callable, Sequence
from functools import cache, lru_cache
from pathlib import Path
from typing import Any, NamedTuple

import matplotlib
import numpy as np
from matplotlib import font_manager
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.textpath import text_to_path
from matplotlib.transforms import Bbox

from analysis.methods.scoring import Interval

INK, SOFT, LINE, ACCENT, WARM = "#1c2430", "#525d6d", "#dcd9d0", "#17607d", "#c2571a"
PALETTE = (
    "#17607d", "#d9822b", "#4c9a6a", "#b8486a", "#7463b8",
    "#b59a1f", "#3f9fb5", "#8a5a3c", "#c76fb0", "#6b7a8f",
)  # fmt: skip
WIDTH = 8.5
WATERMARK_INCHES = 0.22
# The unit square, which is scaled and moved to make a rectangle.
CORNERS = np.array([(0, 0), (1, 0), (1, 1), (0, 1)])
# A tick formatter for an axis that runs from 0 to 1.
PERCENT_TICKS = "{x:.0%}"

LATIN_FONT = "DejaVu Latin"
LATIN_CHARACTERS = "".join(map(chr, [*range(32, 127), *range(160, 256)])) + "‘’“”…–−→"
# For names in scripts that DejaVu lacks.
FALLBACK_FONTS = (
    "Noto Sans CJK JP", "Noto Sans CJK SC", "WenQuanYi Micro Hei", "Arial Unicode MS",
    "Noto Sans Devanagari", "Noto Sans Thai",
)  # fmt: skip
STYLE: dict[Any, Any] = {
    "font.size": 9,
    "text.color": INK,
    # Otherwise a name with two dollar signs would be typeset as a formula.
    "text.parse_math": False,
    "axes.edgecolor": SOFT,
    "axes.labelcolor": INK,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.titlesize": 10,
    "axes.titlelocation": "left",
    # Otherwise each draw measures all the ticks again, to find room for the title.
    "axes.titley": 1.0,
    "axes.axisbelow": True,
    "grid.color": LINE,
    "grid.linewidth": 0.6,
    "legend.frameon": False,
    "xtick.color": SOFT,
    "ytick.color": SOFT,
    "xtick.labelcolor": INK,
    "ytick.labelcolor": INK,
    "svg.fonttype": "none",
    "svg.hashsalt": "crtstudy",
}

# It would report each fallback font that has no bold face.
logging.getLogger("matplotlib.font_manager").setLevel(logging.ERROR)


class SavedFigure(NamedTuple):
    """A figure as SVG. Unless this machine `has_fonts` for its text, a PDF would show boxes."""

    svg: bytes
    has_fonts: bool


def make_figure(height: float) -> Figure:
    """Return an empty figure of the report's width and `height` inches."""
    return Figure((WIDTH, height), layout="constrained")


def plot_estimate(
    axes: Axes, y: float, value: float, interval: Interval | None, colour: str, **marker: Any
) -> None:
    """Plot a value as a dot at height `y`, and its interval as a line through the dot."""
    if interval:
        axes.plot([interval.low, interval.high], [y, y], color=colour, lw=1.6)
    axes.plot(value, y, "o", color=colour, ms=6, clip_on=False, zorder=3, **marker)


def label_rows(axes: Axes, names: list[str]) -> None:
    """Name the rows of a dot or bar chart from the top down, and rule its x axis."""
    axes.set_yticks(range(len(names)), names)
    axes.set_ylim(len(names) - 0.5, -0.5)
    axes.tick_params(axis="y", length=0)
    axes.grid(axis="x")


def measure_text(text: str) -> float:
    """Return the width of `text` in inches, with a little to spare for a reader's wider fonts."""
    return 1.05 * measure_ems(text) * STYLE["font.size"] / 72


def measure_ems(text: str) -> float:
    """Return the width of `text` as a multiple of its font's size."""
    # Measuring warns of a missing glyph, and `save_figure` must hear of it for every figure.
    return (_measure_ems if text.isascii() else _measure_ems.__wrapped__)(text)


@lru_cache(maxsize=4096)
def _measure_ems(text: str) -> float:
    font = font_manager.FontProperties(family=_load_fonts(), size=1)
    return text_to_path.get_text_width_height_descent(text, font, ismath=False)[0]


def truncate(name: str, length: int = 28) -> str:
    """Return `name` cut to `length`, and without control characters, which would break an SVG."""
    name = "".join(character if character.isprintable() else " " for character in name)
    return name if len(name) <= length else name[: length - 1].rstrip() + "…"


def label_models(names: Sequence[str]) -> list[str]:
    """Return short labels, with what tells one model's runs apart on a line of its own."""
    short = [re.sub(r"^[\w.-]+/", "", name) for name in names]
    parts = (
        re.split(r" (?=\()|, (?=among )", name, maxsplit=1)
        for name in (short if len(set(short)) == len(names) else names)
    )
    return ["\n".join(truncate(line, 36) for line in lines) for lines in parts]


def save_figure(draw: Callable[[], Figure], *, simulated: bool) -> SavedFigure:
    """Draw the figure, and return it as an SVG that keeps its text as text."""
    style: dict[Any, Any] = STYLE | {"font.family": _load_fonts()}
    with matplotlib.rc_context(style), warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        svg = _render_svg(draw(), simulated)
    has_fonts = not any("missing from font" in str(warning.message) for warning in caught)
    # No reader has that font, and a drawing program would ask for it.
    return SavedFigure(svg.replace(f"'{LATIN_FONT}', ".encode(), b""), has_fonts)


def _render_svg(figure: Figure, simulated: bool) -> bytes:
    if engine := figure.get_layout_engine():
        # Left in place, the engine would draw the whole figure again before the save.
        engine.execute(figure)
        figure.set_layout_engine(None)
    frame = None
    if simulated:
        width, height = figure.get_size_inches()
        frame = Bbox.from_bounds(0, 0, width, height + WATERMARK_INCHES)
        for legend in figure.legends:
            # It would move up with the frame's corner, onto the watermark.
            legend.set_bbox_to_anchor((0, 0, 1, 1), figure.transFigure)
        position = 1 - 0.08 / width, 1 + 0.05 / height
        figure.text(*position, "Simulated answers", color=WARM, ha="right", size=8)
    file = io.BytesIO()
    figure.savefig(file, format="svg", metadata={"Date": None, "Creator": None}, bbox_inches=frame)
    return file.getvalue()


@cache
def _load_fonts() -> list[str]:
    """Register the Latin part of DejaVu Sans, and return the font families in order of choice.

    Text is measured several times faster in it than in the whole font.
    """
    for file_name, weight in (("DejaVuSans.ttf", 400), ("DejaVuSans-Bold.ttf", 700)):
        path = str(_cache_latin_subset(file_name))
        entry = font_manager.FontEntry(path, name=LATIN_FONT, weight=weight, size="scalable")
        font_manager.fontManager.ttflist.append(entry)
    installed = font_manager.get_font_names()
    fallbacks = [family for family in FALLBACK_FONTS if family in installed]
    return [LATIN_FONT, "DejaVu Sans", *fallbacks, "sans-serif"]


def _cache_latin_subset(file_name: str) -> Path:
    path = Path(matplotlib.get_cachedir(), f"crtstudy-plain-{matplotlib.__version__}-{file_name}")
    if not path.exists():
        from fontTools import subset  # type: ignore[import-untyped]

        options = subset.Options(legacy_kern=True, notdef_outline=True)
        # OpenType's layout tables would be parsed again for each text. `kern` has the kerning too.
        options.drop_tables += ["FFTM", "MATH", "GDEF", "GPOS", "GSUB"]
        subsetter = subset.Subsetter(options)
        subsetter.populate(text=LATIN_CHARACTERS)
        # Under another name at first, so that another worker never reads half a file.
        unfinished = path.with_suffix(f".{uuid.uuid4().hex}")
        source = Path(matplotlib.get_data_path(), "fonts/ttf", file_name)
        with subset.load_font(source, options) as font:
            subsetter.subset(font)
            font.save(unfinished)
        unfinished.replace(path)
    return path
