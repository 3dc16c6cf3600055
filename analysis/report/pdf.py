"""A figure's PDF, which is made from its SVG when it is asked for. Free of matplotlib."""

import re
from collections.abc import Callable
from functools import cache
from importlib.util import find_spec
from pathlib import Path, PurePosixPath
from typing import TYPE_CHECKING

from analysis.report.files import format_data_url

if TYPE_CHECKING:
    import typst

_PDF_LINK = re.compile(rb'href="(figures/([\w-]+\.pdf))"(\s+download="[^"]*")?')
# One page of the drawing's size. Without a date, a figure gives the same bytes each time.
_DOCUMENT = b"""
#set document(date: none)
#set page(width: auto, height: auto, margin: 0pt)
#image(bytes(sys.inputs.svg), format: "svg")
"""


def draw_pdf(path: str, read: Callable[[str], bytes]) -> bytes:
    """Return the PDF at a result's `path`, from the SVG beside it, which `read` returns."""
    return convert_to_pdf(read(str(PurePosixPath(path).with_suffix(".svg"))))


def convert_to_pdf(svg: bytes) -> bytes:
    """Return an SVG as a vector PDF, with its text as text in embedded TrueType fonts."""
    import typst

    inputs = {"svg": svg.decode()}
    return typst.compile(_DOCUMENT, font_paths=_load_fonts(), sys_inputs=inputs, pdf_tags=False)


def estimate_pdf_size(svg: bytes) -> int:
    """Return a little more than the bytes that an SVG's PDF usually has."""
    return 20_000 + len(svg) // 4


def embed_pdfs(page: bytes, read: Callable[[str], bytes]) -> bytes:
    """Return a report with the PDFs that it links to inside it, so that it can be sent alone."""

    def embed(link: re.Match[bytes]) -> bytes:
        url = format_data_url(read(link[1].decode()), "application/pdf")
        return f'href="{url}" download="{link[2].decode()}"'.encode()

    return _PDF_LINK.sub(embed, page)


@cache
def _load_fonts() -> "typst.Fonts":
    """Return this machine's fonts and matplotlib's, in which the figures were laid out."""
    import typst

    # Importing matplotlib to ask would load NumPy into a web worker.
    spec = find_spec("matplotlib")
    assert spec and spec.origin
    folder = Path(spec.origin).parent / "mpl-data/fonts/ttf"
    return typst.Fonts(include_embedded_fonts=False, font_paths=[folder])
