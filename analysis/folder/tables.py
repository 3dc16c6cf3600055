"""Reading a study folder's tables."""

from collections.abc import Iterator
from pathlib import Path

import pandas as pd

from analysis.methods.tables import LAYOUTS, UNKNOWN, StudyTables, make_table
from annotation.spreadsheets.reading import MAX_BYTES, SUFFIXES, TableError, read_number, read_rows

MAX_CELL_LENGTH = 2000
# Elsewhere an empty cell means that there was no answer, but these rows would mean nothing.
IDS = ("participant", "image", "model", "question", "number")
KEYWORDS = ("status", "role", "choice", "action")
CHOICES = ("original", "transformed", "")


def find_table_files(folder: Path) -> dict[str, Path]:
    found: dict[str, Path] = {}
    for path in sorted(folder.iterdir()):
        name = path.stem.casefold().removesuffix(".csv")
        if name in LAYOUTS and path.suffix.casefold() in SUFFIXES and path.is_file():
            if name in found:
                raise TableError(f"Both {found[name].name} and {path.name} are there. Keep one.")
            found[name] = path
    return found


def read_tables(files: dict[str, Path]) -> StudyTables:
    tables = {name: _read_table(name, path) for name, path in files.items()}
    categories = tables["images"]["category"] if "images" in tables else pd.Series(dtype=str)
    if "images" in tables:
        tables["images"]["category"] = categories = _spell_alike(categories, categories)
    for name in ("classification", "predictions", "probabilities"):
        if name in tables:
            known = pd.concat([categories, pd.Series([UNKNOWN])])
            tables[name]["label"] = _spell_alike(tables[name]["label"], known)
    if "participants" in tables:
        populations = tables["participants"]["population"]
        tables["participants"]["population"] = _spell_alike(populations, populations)
    return StudyTables(**{name: make_table(name, table) for name, table in tables.items()})


def _spell_alike(labels: pd.Series, known: pd.Series) -> pd.Series:
    """A spreadsheet capitalises what is typed, so "Boat" is the category "boat"."""
    counts = known.value_counts().sort_index().sort_values(kind="stable")
    usual = {name.casefold(): name for name in counts.index}
    return labels.map({label: usual.get(label.casefold(), label) for label in labels.unique()})


def _read_table(name: str, path: Path) -> pd.DataFrame:
    if path.stat().st_size > MAX_BYTES:
        raise TableError(f"{path.name} is larger than the limit of {MAX_BYTES // 10**6} MB.")
    layout = LAYOUTS[name]
    lines, rows = [], []
    # Each distinct text is kept once, which halves the memory of a large table.
    texts: dict[str, str] = {}
    for line, cells in read_rows(path.name, path.read_bytes(), layout.required, layout.optional):
        lines.append(line)
        rows.append([texts.setdefault(cell, cell) for cell in map(str.strip, cells)])
    table = pd.DataFrame(rows, index=lines, columns=list(layout.columns), dtype=object)
    for column in table.columns.intersection(KEYWORDS):
        table[column] = table[column].str.casefold()
    for problem, wrong in _find_problems(table):
        if wrong.any():
            raise TableError(f"{path.name}, line {wrong.idxmax()}: {problem}.")
    for column in layout.numeric:
        table[column] = [read_number(path.name, n, column, c) for n, c in table[column].items()]
    if "probability" in table and (table["probability"] > 1 + 1e-6).any():
        line = (table["probability"] > 1 + 1e-6).idxmax()
        raise TableError(f"{path.name}, line {line}: a probability must lie between 0 and 1.")
    return _drop_repeats(path.name, table, layout.key)


def _find_problems(table: pd.DataFrame) -> Iterator[tuple[str, pd.Series]]:
    for column in table:
        if column in IDS:
            yield f"the {column} is empty", table[column] == ""
        too_long = table[column].map(len) > MAX_CELL_LENGTH
        yield f"the {column} has more than {MAX_CELL_LENGTH:,} characters", too_long
    if "choice" in table:
        yield "the choice must be “original” or “transformed”", ~table["choice"].isin(CHOICES)


def _drop_repeats(file: str, table: pd.DataFrame, key: tuple[str, ...]) -> pd.DataFrame:
    """A row given twice counts once. Two different answers to one question are ambiguous."""
    table = table.drop_duplicates()
    clashing = table.duplicated(list(key))
    if clashing.any():
        line = clashing.idxmax()
        subject = table.loc[line, list(key)]
        first = (table[list(key)] == subject).all(axis=1).idxmax()
        described = " and ".join(f"{column} “{value}”" for column, value in subject.items())
        raise TableError(f"{file}: lines {first} and {line} disagree on {described}. Keep one.")
    return table
