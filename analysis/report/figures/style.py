"""One look for all figures."""

import io
import warnings
from collections.abc import Callable
from functools import cache, wraps
from typing import Any, ParamSpec

import matplotlib
from matplotlib import font_manager
from matplotlib.figure import Figure

from analysis.report.blocks import Drawing

INK, SOFT, LINE, ACCENT, WARM = "#1c2430", "#525d6d", "#dcd9d0", "#17607d", "#c2571a"
PALETTE = (
    "#17607d", "#d9822b", "#4c9a6a", "#b8486a", "#7463b8",
    "#b59a1f", "#3f9fb5", "#8a5a3c", "#c76fb0", "#6b7a8f",
)  # fmt: skip
# For names in scripts that DejaVu lacks. A PDF can use only those that this machine has.
WIDER_FONTS = ("Noto Sans CJK JP", "Noto Sans CJK SC", "Arial Unicode MS", "WenQuanYi Micro Hei")
WIDTH = 8.5

Arguments = ParamSpec("Arguments")


@cache
def _make_style() -> dict[Any, Any]:
    installed = font_manager.get_font_names()
    return {
        "font.family": ["DejaVu Sans", *(f for f in WIDER_FONTS if f in installed), "sans-serif"],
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
        "pdf.fonttype": 42,
    }


def styled(draw: Callable[Arguments, Figure]) -> Callable[Arguments, Drawing]:
    """Run a function that draws a figure in the report's style, and save what it drew."""

    @wraps(draw)
    def save(*args: Arguments.args, **kwargs: Arguments.kwargs) -> Drawing:
        svg, pdf = io.BytesIO(), io.BytesIO()
        with matplotlib.rc_context(_make_style()), warnings.catch_warnings():
            # The SVG keeps its text as text, and the reader's browser has the glyphs.
            warnings.filterwarnings("ignore", "Glyph .* missing|Matplotlib currently does not")
            figure = draw(*args, **kwargs)
            figure.savefig(svg, format="svg", metadata={"Date": None, "Creator": None})
            figure.set_layout_engine("none")
            figure.savefig(pdf, format="pdf", metadata={"CreationDate": None})
        return Drawing(svg.getvalue(), pdf.getvalue())

    return save


def make_figure(height: float, width: float = WIDTH) -> Figure:
    return Figure((width, height), layout="constrained")


def shorten(name: str, length: int = 28) -> str:
    """A control character would make the SVG unreadable."""
    name = "".join(character if character.isprintable() else " " for character in name)
    return name if len(name) <= length else name[: length - 1].rstrip() + "…"
