"""Many short texts as one artist. matplotlib's own take a millisecond each to make and lay out."""

from collections.abc import Iterable

import numpy as np
from matplotlib.artist import Artist
from matplotlib.backend_bases import RendererBase
from matplotlib.font_manager import FontProperties
from matplotlib.text import Text

from analysis.report.figures.style import INK, measure_ems

# Half the height of a digit, as a share of the font's size.
HALF_HEIGHT = 0.36


class Labels(Artist):
    """One-line texts of one look, each given as (x, y, text), with its middle at height y.

    Only an SVG aligns them, since it needs no widths for that.
    """

    zorder = 3

    def __init__(
        self,
        labels: Iterable[tuple[float, float, str]],
        align: str,
        *,
        colour: str = INK,
        size: float | None = None,
        degrees: float = 0,
    ) -> None:
        super().__init__()
        self._labels, self._align, self._colour = list(labels), align, colour
        self._font, self._degrees = FontProperties(size=size), degrees

    def draw(self, renderer: RendererBase) -> None:
        if not self._labels:
            return
        font, radians = self._font, np.radians(self._degrees)
        em = np.asarray(renderer.points_to_pixels(font.get_size_in_points()))
        anchors = self.get_transform().transform([label[:2] for label in self._labels])
        anchors += HALF_HEIGHT * em * np.array([np.sin(radians), -np.cos(radians)])
        # An SVG takes its anchor from this, and so stays aligned in a reader's own font.
        anchored = Text(ha=self._align, rotation=self._degrees, rotation_mode="anchor")
        context = renderer.new_gc()
        context.set_foreground(self._colour)
        for anchor, (*_, text) in zip(anchors, self._labels, strict=True):
            if not text.isascii():
                # Measuring warns of a missing glyph, which `save_figure` must hear of.
                measure_ems(text)
            x, y = anchor
            y = renderer.get_canvas_width_height()[1] - y if renderer.flipy() else y
            anchored.set_position(anchor)
            renderer.draw_text(context, x, y, text, font, self._degrees, mtext=anchored)
        context.restore()
