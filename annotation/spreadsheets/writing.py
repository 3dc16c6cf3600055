"""CSV in which typed text stays text when a spreadsheet opens it."""

import csv
import io
import re
from collections.abc import Iterable, Sequence
from typing import IO

# Apostrophes already there get one more, so that the reader can undo exactly what was done.
_FORMULA = re.compile(r"'*\s*[=+\-@]")


def protect(cell: object) -> object:
    if not isinstance(cell, str):
        return cell
    # The csv module would leave a lone carriage return unquoted, where it ends the row.
    cell = cell.replace("\r\n", "\n").replace("\r", "\n")
    return f"'{cell}" if _FORMULA.match(cell) else cell


def unprotect(cell: str) -> str:
    return cell[1:] if cell.startswith("'") and _FORMULA.match(cell) else cell


def write_csv(file: IO[str], header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    writer = csv.writer(file, lineterminator="\n")
    if header:
        writer.writerow(map(protect, header))
    writer.writerows(map(protect, row) for row in rows)


def format_csv(header: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    text = io.StringIO()
    write_csv(text, header, rows)
    return text.getvalue()
