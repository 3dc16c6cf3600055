"""Render a report as self-contained HTML, with its figures and tables as files too."""

import io
import pickle
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache
from typing import Any

from django.conf import settings
from django.template import Context, Engine
from django.utils.html import format_html_join
from django.utils.safestring import SafeString, mark_safe
from django.utils.text import camel_case_to_spaces
from PIL import Image, ImageDraw, ImageOps

from analysis.folder.reader import ImageReaders, StudyFolder
from analysis.methods.pipeline import Findings
from analysis.report.blocks import (
    Block,
    Box,
    BulletList,
    Caveats,
    Details,
    Figure,
    Gallery,
    Part,
    Section,
    Side,
    SideBySide,
    Table,
)
from analysis.report.cards import ChangeCard
from analysis.report.figures.style import SavedFigure, save_figure
from analysis.report.files import WHOLE_LINK, format_data_url, unique_file_stem
from analysis.report.outline import CHANGES, FINDINGS, SIMILARITY, outline_report
from analysis.report.pdf import estimate_pdf_size
from analysis.report.tables import format_cells, format_table_csv, format_table_latex
from annotation.datasets.images import ImageError, decode_image, encode_jpeg
from common.formatting import quote

# In pixels: a whole picture with a caption, and the squares of a change and of a gallery.
THUMBNAIL_SIDE, CARD_SIDE, TILE_SIDE = 176, 112, 84
ROWS_SHOWN = 100
# Downloads are embedded, so that a report can be sent alone, up to these sizes: each, and in all.
MAX_EMBEDDED_FILE, MAX_EMBEDDED_FILES = 300_000, 2_000_000
ROWS_UNSCROLLED = 20
STYLESHEETS = ("tokens.css", "report.css")
MEDIA_TYPES = {"svg": "image/svg+xml", "csv": "text/csv", "tex": "text/x-tex"}
CROP_MARGIN = 0.06


@dataclass(frozen=True)
class RenderedReport:
    """A report's page, the body of it that the dashboard shows, its summary and its files.

    The `pdfs` are paths of files that are yet to be drawn, and the page only links to them.
    """

    page: str
    body: str
    summary: list[str]
    files: dict[str, bytes]
    pdfs: list[str]
    tables: dict[str, Table]


@dataclass(frozen=True)
class _Download:
    """A link to the file at `path`, with the file itself as a `data_url` where it is embedded."""

    path: str
    data_url: str = ""

    @property
    def name(self) -> str:
        return self.path.rpartition("/")[2]


def render_report(study: StudyFolder, findings: Findings) -> RenderedReport:
    """Render the report of a study's findings, and draw its figures."""
    simulated, participants = findings.inputs.simulated_participants, findings.everyone.participants
    renderer = _Renderer(study.pictures, simulated > 0)
    outline = outline_report(study, findings)
    parts = [(part.population, renderer.render_sections(part)) for part in outline]
    # The dashboard has pages of its own for these.
    statistics = [
        (population, [row for row in sections if row[0].title not in (CHANGES, SIMILARITY)])
        for population, sections in parts
    ]
    people = {"simulated": simulated, "participants": participants}
    whole, body = (
        _render_template("report/body.html", people | {"parts": p}) for p in (parts, statistics)
    )
    css = "".join((settings.ASSETS / "static/css" / name).read_text() for name in STYLESHEETS)
    # The page is sent on alone, where a link to a file beside it would lead nowhere.
    absent, dagger = renderer.absent, r'<span title="\1">\2 †</span>'
    alone = WHOLE_LINK.sub(
        lambda link: link.expand(dagger) if link[1] in absent else link[0], whole
    )
    context = {"name": study.name, "findings": findings, "has_absent_files": bool(absent)}
    context |= {"body": mark_safe(alone), "css": mark_safe(css)}
    page = _render_template("report/page.html", context)
    summary = _list_summary(outline)
    if simulated:
        summary.insert(0, "These findings rest on simulated answers.")
    return RenderedReport(page, body, summary, renderer.files, renderer.pdfs, renderer.tables)


class _Renderer:
    """Renders blocks as HTML, and collects their figures and tables in `files`."""

    def __init__(self, pictures: ImageReaders, simulated: bool) -> None:
        self.files: dict[str, bytes] = {}
        self.pdfs: list[str] = []
        self.tables: dict[str, Table] = {}
        self.absent: set[str] = set()
        self._embedded_bytes = 0
        self._pictures = pictures
        self._simulated = simulated
        self._taken: dict[str, set[str]] = {"figures": set(), "tables": set()}
        self._embed_picture = cache(self._read_picture)
        self._saved_figures: dict[bytes, SavedFigure] = {}

    def render_sections(self, part: Part) -> list[tuple[Section, SafeString]]:
        """Return each section with its HTML. The population goes into its files' names."""
        return [(s, self._render_all(s.blocks, part.population)) for s in part.sections]

    def _render_all(self, blocks: Sequence[Block], population: str) -> SafeString:
        return format_html_join("", "{}", ([self._render(block, population)] for block in blocks))

    def _render(self, block: Block, population: str) -> SafeString:
        context: dict[str, object] = {}
        match block:
            case Figure(draw=draw):
                # A model's confusion matrix before the transform is the same in each population.
                if (key := pickle.dumps(draw)) not in self._saved_figures:
                    self._saved_figures[key] = save_figure(draw, simulated=self._simulated)
                svg, has_fonts = self._saved_figures[key]
                downloads = self._add_files("figures", population, block.name, {"svg": svg})
                if has_fonts:
                    downloads["pdf"] = self._add_pdf(downloads["svg"].path)
                context["downloads"] = downloads
                context["source"] = format_data_url(svg, MEDIA_TYPES["svg"])
            case ChangeCard(sides=sides):
                context["sides"] = [
                    (side, [(n, self._embed_picture(n, None, (), CARD_SIDE)) for n in side.images])
                    for side in sides
                ]
            case Table():
                if self._simulated:
                    block = replace(block, caption=f"{block.caption} (Simulated answers.)")
                texts = {"csv": format_table_csv(block), "tex": format_table_latex(block)}
                contents = {suffix: text.encode() for suffix, text in texts.items()}
                downloads = self._add_files("tables", population, block.name, contents)
                self.tables[downloads["csv"].path] = block
                context["downloads"] = downloads
                context["rows"] = format_cells(block, ROWS_SHOWN)
                context["scrolls"] = len(block.rows) > ROWS_UNSCROLLED
            case Gallery(pictures=pictures):
                size = THUMBNAIL_SIDE if any(p.caption for p in pictures) else TILE_SIDE
                sources = [self._embed_picture(p.image, p.crop, p.outlines, size) for p in pictures]
                partners = [
                    p.partner and self._embed_picture(p.partner, None, (), size) for p in pictures
                ]
                context["pictures"] = list(zip(pictures, sources, partners, strict=True))
                context["pictured"] = any(sources)
            case Details(blocks=blocks) | SideBySide(blocks=blocks) | Side(blocks=blocks):
                context["html"] = self._render_all(blocks, population)
        template = camel_case_to_spaces(type(block).__name__).replace(" ", "_")
        return _render_template(f"report/blocks/{template}.html", context | {"content": block})

    def _add_files(
        self, folder: str, population: str, name: str, contents: dict[str, bytes]
    ) -> dict[str, _Download]:
        """Keep a figure's or a table's files, and return a download link for each."""
        prefix = "simulated" if self._simulated else ""
        stem = unique_file_stem(f"{prefix} {population} {name}", self._taken[folder])
        downloads = {}
        for suffix, content in contents.items():
            self.files[path := f"{folder}/{stem}.{suffix}"] = content
            fits = self._reserve(path, len(content))
            url = format_data_url(content, MEDIA_TYPES[suffix]) if fits else ""
            downloads[suffix] = _Download(path, url)
        return downloads

    def _add_pdf(self, svg: str) -> _Download:
        """Note that the SVG at this path has a PDF, and return its download link."""
        self.pdfs.append(path := f"{svg.removesuffix('.svg')}.pdf")
        self._reserve(path, estimate_pdf_size(self.files[svg]))
        return _Download(path)

    def _reserve(self, path: str, size: int) -> bool:
        """Take room for a file inside the report, and return whether there was any."""
        if size > min(MAX_EMBEDDED_FILE, MAX_EMBEDDED_FILES - self._embedded_bytes):
            self.absent.add(path)
            return False
        self._embedded_bytes += size
        return True

    def _read_picture(
        self, image: str, crop: Box | None, outlines: tuple[Box, ...], side: int
    ) -> str:
        """Return a thumbnail as a data URL, or "" if the image can't be shown."""
        if not (read := self._pictures.get(image.replace("\\", "/"))):
            return ""
        try:
            picture = decode_image(io.BytesIO(read()), None if crop or outlines else side)
        except ImageError:
            return ""
        framed = _crop_and_outline(picture, crop, outlines)
        if side < THUMBNAIL_SIDE:
            framed = ImageOps.fit(framed, (side, side))
        return format_data_url(encode_jpeg(framed, side, 68), "image/jpeg")


def _render_template(name: str, context: Mapping[str, object]) -> SafeString:
    return _load_engine().get_template(name).render(Context(dict(context)))


@cache
def _load_engine() -> Engine:
    """Return the site's templates without its apps' tags, which import most of the site."""
    site: dict[str, Any] = settings.TEMPLATES[0]
    return Engine(dirs=site["DIRS"], loaders=site["OPTIONS"]["loaders"])


def _list_summary(parts: Sequence[Part]) -> list[str]:
    """Return the findings, then every caveat once, prefixed with its population and section."""
    opening = (section for section in parts[0].sections if section.title == FINDINGS)
    lines = {point: point for s in opening for point in _find_points(s.blocks, BulletList)}
    for part in parts:
        for section in part.sections:
            places = [f"Population {quote(part.population)}"] if part.population else []
            if section.title not in (FINDINGS, CHANGES):
                places.append(quote(section.title))
            for caveat in _find_points(section.blocks, Caveats):
                lines.setdefault(caveat, f"{', '.join(places)}: {caveat}" if places else caveat)
    return list(lines.values())


def _find_points(blocks: Sequence[Block], kind: type[BulletList | Caveats]) -> Iterator[str]:
    for block in blocks:
        if isinstance(block, kind):
            yield from block.points
        elif isinstance(block, Details):
            yield from _find_points(block.blocks, kind)


def _crop_and_outline(
    picture: Image.Image, crop: Box | None, outlines: Sequence[Box]
) -> Image.Image:
    width, height = picture.size
    if outlines:
        picture, line = picture.copy(), max(round(max(width, height) / 160), 1)
        draw = ImageDraw.Draw(picture)
        # Yellow between black can be seen on any ground.
        for colour, inset, thickness in (("black", 0, 4 * line), ("#ffd60a", line, 2 * line)):
            for left, top, right, bottom in outlines:
                x, y = left * width + inset, top * height + inset
                corner = max(right * width - inset, x), max(bottom * height - inset, y)
                draw.rectangle((x, y, *corner), outline=colour, width=thickness)
    if crop is None:
        return picture
    left, top, right, bottom = crop
    margin = max(CROP_MARGIN * max((right - left) * width, (bottom - top) * height), 1)
    top_left = max(left * width - margin, 0), max(top * height - margin, 0)
    bottom_right = min(right * width + margin, width), min(bottom * height + margin, height)
    return picture.crop((*top_left, *bottom_right))
