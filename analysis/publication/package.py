"""What is sent with a paper: the data with the result that they give, and tables as workbooks."""

import csv
import io
import re
from collections.abc import Iterator, Sequence
from pathlib import PurePosixPath

from django.template.loader import render_to_string

from analysis.folder.export import PRIVATE_TABLES, export_data_files
from analysis.folder.export_rows import export_tables
from analysis.models import Result
from analysis.publication.codebook import CODEBOOK_COLUMNS, CODEBOOK_FILE, describe_study_tables
from analysis.publication.methods import METHODS_FILE
from analysis.publication.pseudonyms import list_result_files, name_researchers
from analysis.publication.sentences import describe_recruitment
from analysis.results import assess_freshness, count_removed_participants
from annotation.designs.fieldwork import read_fieldwork
from annotation.designs.preregistration import read_preregistration
from annotation.studies.models import Study
from common.errors import UserError
from common.files import ZipMember
from common.tables import unescape_formula
from common.version import VERSION
from common.workbooks import Sheet

METHODS_TITLE = re.compile(r"^[A-Z][a-z ]{,40}$", re.MULTILINE)
# Excel keeps so many digits of a whole number.
MAX_DIGITS = 15


def read_methods(result: Result) -> str:
    """Return a version's methods section. One from before there were any has none."""
    return result.read_file(METHODS_FILE).decode() if METHODS_FILE in result.files else ""


def explain_outdated(study: Study) -> str:
    """Return why the latest result is not that of the study as it is now, or "" if it is."""
    freshness = assess_freshness(study)
    if (result := freshness.latest) is None:
        return "The study has not been analysed yet."
    if freshness.new_participants or count_removed_participants(result):
        return "Who counts has changed since the last analysis."
    if freshness.new_edits or freshness.new_models or freshness.removed_models:
        return "The edits or the models have changed since the last analysis."
    if not (methods := read_methods(result)):
        return "The last analysis was made by an earlier version of crtstudy."
    fieldwork = None if result.simulated else read_fieldwork(study)
    sentences = describe_recruitment(fieldwork) if fieldwork and result.participants else ()
    if not all(sentence in methods for sentence in sentences):
        return "The pay or the platform has changed since the last analysis."
    return ""


def pack_publication(study: Study) -> tuple[Result, Iterator[ZipMember]]:
    """Return the latest result, and the files from which a reader can check it.

    An outdated result is refused, since the tables would not give its figures.
    """
    if reason := explain_outdated(study):
        raise UserError(f"{reason} Analyse it, so that the data and the figures agree.")
    result = study.results.all()[0]
    return result, _list_package_files(result)


def list_study_sheets(study: Study, only: str = "") -> Iterator[Sheet]:
    """Yield the study folder's tables, or `only` one, and then their codebook."""
    headers = {}
    for name, header, rows in export_tables(study):
        if only in ("", name):
            headers[name] = header
            yield name, header, rows
    yield "codebook", CODEBOOK_COLUMNS, describe_study_tables(study, headers)


def list_result_sheets(result: Result) -> Iterator[Sheet]:
    """Yield a version's own tables, its populations', the report's, and then the codebook."""
    paths = [PurePosixPath(name) for name in result.files if name.endswith(".csv")]
    for path in sorted(
        paths, key=lambda p: (p.name == CODEBOOK_FILE, p.parent, p.stem != "labels")
    ):
        text = result.read_file(str(path)).decode()
        header, *rows = (list(map(unescape_formula, row)) for row in csv.reader(io.StringIO(text)))
        title = {"tables": f"report {path.stem.removeprefix('simulated-')}", "": path.stem}.get(
            path.parent.name, f"{path.stem} {path.parent.name}"
        )
        columns = map(_restore_numbers, zip(*rows, strict=True))
        yield title, header, zip(*columns, strict=True)


def _list_package_files(result: Result) -> Iterator[ZipMember]:
    study = result.study
    context = {"result": result, "version": VERSION, "planned": read_preregistration(study)}
    yield "README.txt", render_to_string("exports/publication.txt", context)
    pseudonyms = name_researchers(study)
    yield from export_data_files(study, omit=PRIVATE_TABLES, authors=pseudonyms)
    for name, content in list_result_files(result, pseudonyms):
        yield f"result/{name}", content


def _restore_numbers(cells: Sequence[str]) -> Sequence[object]:
    """Return a column as numbers if each would be written as it is, which 007 and 1e5 are not."""
    numbers: list[float | None] = []
    for cell in cells:
        is_whole = cell.removeprefix("-").isdecimal() and len(cell) <= MAX_DIGITS
        try:
            numbers.append(int(cell) if is_whole else float(cell) if cell else None)
        except ValueError:
            return cells
        if cell and (str(numbers[-1]) != cell or not cell[-1].isdigit()):
            return cells
    return numbers
