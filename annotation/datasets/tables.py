"""Pictures whose categories are in a table beside them, and not in their folders' names."""

import os
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import PurePosixPath

from annotation.datasets.layouts import PlacedFile, place_files
from annotation.datasets.sources import (
    Listing,
    SourceFile,
    index_files,
    list_within,
    tidy_path,
)
from annotation.lexicon.lexicon import CONCEPT_ID
from annotation.spreadsheets.reading import (
    SUFFIXES,
    MissingColumnError,
    TableError,
    fold_text,
    read_rows,
)

# Any other table may be somebody's answers or predictions, and must not overrule the folders.
TRUSTED = ("images", "metadata")
ALIASES = {
    **dict.fromkeys(["file_name", "filename", "file name", "file", "path"], "image"),
    **dict.fromkeys(["label", "class"], "category"),
}


@dataclass(frozen=True)
class Entry:
    line: int
    category: str
    concept: str


def categorise_files(files: Collection[SourceFile]) -> Collection[PlacedFile]:
    """By the tables that list them, or else by their folders."""
    tables = [file for file in files if file.path.suffix.casefold() in SUFFIXES]
    by_folder = place_files(files)
    listings = _read_listings([table for table in tables if table.path.stem.casefold() in TRUSTED])
    if not listings and len({placed.folder for placed in by_folder} - {""}) < 2:
        listings = _read_listings(tables)
    if not listings:
        return Listing(lambda: map(_explain_unused, by_folder))
    files = list(files)
    root = PurePosixPath(os.path.commonpath([file.path.parent for file in files]))
    placed = [
        one
        for table, entries in listings.items()
        for one in _place_listed(table, entries, files, root)
    ]
    read = {table.path for table in listings}
    used = {one.file.load for one in placed} | {f.load for f in files if f.path in read}
    unlisted = f"not listed in {next(iter(listings)).path.name}"
    return placed + [
        PlacedFile(file, str(file.path), "", problem=unlisted)
        for file in list_within(files, root)
        if file.load not in used and file.path.name.casefold() != "readme.md"
    ]


def _explain_unused(placed: PlacedFile) -> PlacedFile:
    path = placed.file.path
    if path.suffix.casefold() not in SUFFIXES:
        return placed
    if path.stem.casefold() in TRUSTED:
        return replace(placed, problem="a table without the columns image and category")
    return replace(placed, problem="a table that was not taken for images.csv")


def _read_listings(tables: Sequence[SourceFile]) -> dict[SourceFile, dict[str, Entry]]:
    """At most one in each folder. A table without the two columns is about something else."""
    listings: dict[SourceFile, dict[str, Entry]] = {}
    for table in tables:
        try:
            entries = _read_entries(table)
        except MissingColumnError:
            continue
        if rival := next((t for t in listings if t.path.parent == table.path.parent), None):
            raise TableError(f"Both {rival.path} and {table.path} give categories. Keep one.")
        listings[table] = entries
    return listings


def _read_entries(table: SourceFile) -> dict[str, Entry]:
    name, entries = str(table.path), dict[str, Entry]()
    rows = read_rows(name, table.read_table(), ("image", "category"), ("concept",), ALIASES)
    for line, cells in rows:
        image, category, concept = (" ".join(cell.replace("\0", " ").split()) for cell in cells)
        if not image:
            raise TableError(f"{name}, line {line}: the image is empty.")
        if concept and not CONCEPT_ID.fullmatch(concept := concept.casefold()):
            # In the metadata.csv of exported objects, it is a hierarchy's own id.
            if table.path.stem.casefold() != "metadata":
                raise TableError(
                    f"{name}, line {line}: the concept “{concept[:40]}” is no WordNet id, "
                    "such as n02115913. Correct it, or leave it empty."
                )
            concept = ""
        path = str(tidy_path(cells[0].replace("\0", "").strip().replace("\\", "/")))
        first = entries.setdefault(path, Entry(line, category, concept))
        if fold_text(first.category) != fold_text(category):
            raise TableError(f"{name}: lines {first.line} and {line} disagree on {path}. Keep one.")
    return entries


def _place_listed(
    table: SourceFile, entries: dict[str, Entry], files: Sequence[SourceFile], root: PurePosixPath
) -> Iterator[PlacedFile]:
    beside = list_within(files, table.path.parent)
    index = index_files(list_within(beside, "images")) | index_files(beside)
    for image, entry in entries.items():
        where, problem = f"on line {entry.line} of {table.path.name}", ""
        if image not in index:
            problem = f"{where}, but no single file has that name"
        elif not entry.category:
            problem = f"{where} with no category"
        name = str(table.path.parent.relative_to(root) / image)
        yield PlacedFile(index.get(image, table), name, entry.category, entry.concept, problem)
