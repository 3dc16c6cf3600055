"""Reading a table as people save it: CSV or TSV in any usual dialect, or a workbook."""

import csv
import io
import math
import unicodedata
import zipfile
import zlib
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from itertools import islice

import charset_normalizer

from accounts.errors import UserError
from annotation.spreadsheets.writing import unprotect

SUFFIXES = (".csv", ".tsv", ".xlsx")
MAX_BYTES = 500 * 10**6
HEADER_SEARCH_ROWS = 30

Row = tuple[int, list[str]]


class TableError(UserError):
    pass


def read_rows(
    name: str, content: bytes, required: Sequence[str], optional: Sequence[str] = ()
) -> Iterator[Row]:
    """Yield each row's line number and its cells, in the order of `required` + `optional`."""
    if not content.strip():
        raise TableError(f"{name} is empty. It needs at least the header {','.join(required)}.")
    rows, header = _find_header(name, content, required)
    columns = (*required, *optional)
    if twice := [column for column in columns if header.count(column) > 1]:
        raise TableError(f"{name} has two columns called “{twice[0]}”. Keep one.")
    width = len(header)
    places = [header.index(column) if column in header else width for column in columns]
    for line, cells in rows:
        if any(cell.strip() for cell in cells[width:]):
            raise TableError(
                f"{name}, line {line}: more cells than the header has columns. "
                "Put quotes around any text that contains the separator."
            )
        cells = cells[:width] + [""] * (width + 1 - min(width, len(cells)))
        chosen = [unprotect(cells[place]) for place in places]
        first = chosen[0].strip().lstrip("\ufeff").casefold()
        # Files that were joined end to end repeat their header.
        if any(map(str.strip, chosen)) and not (
            first == required[0] and set(required) <= set(_tidy_header(cells))
        ):
            yield line, chosen


def read_number(name: str, line: int, column: str, cell: str) -> float:
    """A decimal comma is read as a point, and an empty cell as NaN."""
    text = unicodedata.normalize("NFKC", cell).strip().replace(",", ".")
    if text.casefold() in ("", "na", "n/a", "nan", "null", "-"):
        return math.nan
    try:
        number = float(text[:-1]) / 100 if text.endswith("%") else float(text)
    except ValueError:
        number = math.nan
    if not 0 <= number < math.inf:
        raise TableError(
            f"{name}, line {line}: {column} is “{cell[:40]}”, but must be a plain number of 0 "
            "or more, such as 1.5."
        )
    return number


def _find_header(
    name: str, content: bytes, required: Sequence[str]
) -> tuple[Iterator[Row], list[str]]:
    """The header is the first row, under any title and with any separator, to name the columns."""
    closest: list[str] = []
    for rows in _list_readings(name, content):
        for _, cells in islice(rows, HEADER_SEARCH_ROWS):
            header = _tidy_header(cells)
            if set(required) <= set(header):
                return rows, header
            if len(set(required) & set(header)) > len(set(required) & set(closest)):
                closest = header
    missing = " or ".join(f"“{column}”" for column in required if column not in closest)
    found = f" Its header has: {', '.join(filter(None, closest))[:200]}." if closest else ""
    raise TableError(f"{name} has no column {missing}. It needs {', '.join(required)}.{found}")


def _tidy_header(cells: Iterable[str]) -> list[str]:
    return [cell.strip().strip('\ufeff"').casefold() for cell in cells]


def _list_readings(name: str, content: bytes) -> Iterable[Iterator[Row]]:
    if name.casefold().endswith(".xlsx"):
        return _read_sheets(name, content)
    encodings = ["utf_8", "utf_16", "cp1252"]
    readings = charset_normalizer.from_bytes(content, cp_isolation=encodings, threshold=1)
    # Left to choose, it takes some valid UTF-8 in mixed scripts for Windows-1252.
    decoded = next((r for r in readings if "utf_8" in r.could_be_from_charset), readings.best())
    if decoded is None:
        raise TableError(f"{name} is not text that can be read. Save it as “CSV UTF-8”.")
    text = unicodedata.normalize("NFC", str(decoded))
    return (_read_delimited(name, text, delimiter) for delimiter in ",;\t|")


def _read_delimited(name: str, text: str, delimiter: str) -> Iterator[Row]:
    read = partial(csv.reader, delimiter=delimiter, skipinitialspace=True)
    stream = io.StringIO(text, newline="")
    reader, line, start = read(stream), 1, 0
    try:
        for cells in reader:
            if reader.line_num > line:
                # A quote that never closes would otherwise swallow the rows after it unnoticed.
                next(read(io.StringIO(text[start : stream.tell()], newline=""), strict=True))
            yield line, cells
            line, start = reader.line_num + 1, stream.tell()
    except csv.Error as error:
        raise TableError(f"{name}, line {line}: {error}. Is a quote left open?") from None


def _read_sheets(name: str, content: bytes) -> Iterator[Iterator[Row]]:
    import openpyxl

    with _refusing_damage(name):
        workbook = openpyxl.load_workbook(io.BytesIO(content), read_only=True, data_only=True)
    for sheet in workbook.worksheets:
        # Some programs record too small a size, and the rows beyond it would be lost.
        sheet.reset_dimensions()
        yield _read_sheet(name, sheet.iter_rows(values_only=True))


def _read_sheet(name: str, rows: Iterable[Sequence[object]]) -> Iterator[Row]:
    with _refusing_damage(name):
        for line, cells in enumerate(rows, 1):
            yield line, [unicodedata.normalize("NFC", "" if c is None else str(c)) for c in cells]


@contextmanager
def _refusing_damage(name: str) -> Iterator[None]:
    try:
        yield
    # SyntaxError is what XML parsers raise.
    except (zipfile.BadZipFile, zlib.error, KeyError, ValueError, SyntaxError, OSError):
        raise TableError(f"{name} is not an Excel workbook. Save it again, or as CSV.") from None
