"""Reading a whole study folder."""

import json
import tempfile
import zipfile
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field, fields
from pathlib import Path

from accounts.errors import UserError
from analysis.folder.tables import find_table_files, read_tables
from analysis.methods.layouts import FORMAT
from analysis.methods.settings import Settings
from analysis.methods.tables import StudyTables
from annotation.datasets.pictures import PictureError
from annotation.datasets.sources import SourceFile, index_files, list_archive, list_folder

Pictures = Mapping[str, Callable[[], bytes]]


class FolderError(UserError):
    pass


@dataclass(frozen=True, eq=False)
class StudyFolder:
    """`unmatched` lists, for each model, the categories that it has no class for."""

    name: str
    tables: StudyTables
    settings: Settings = field(default_factory=Settings)
    design: dict = field(default_factory=dict)
    unmatched: dict[str, list[str]] = field(default_factory=dict)
    pictures: Pictures = field(default_factory=dict)


@contextmanager
def open_study_folder(path: Path) -> Iterator[StudyFolder]:
    """Open a folder, or the zip of one that the site exports."""
    if path.is_dir():
        yield read_study_folder(path)
        return
    if not zipfile.is_zipfile(path):
        raise FolderError(
            f"{path} is a file. Give the folder that holds the study's tables, or a zip of it."
            if path.exists()
            else f"There is no folder {path}."
        )
    with tempfile.TemporaryDirectory() as scratch, zipfile.ZipFile(path) as archive:
        folder = Path(scratch, path.stem)
        folder.mkdir()
        for file in list_archive(archive):
            if ".." not in file.path.parts:
                _unpack(file, folder / file.path)
        inside = list(folder.iterdir())
        yield read_study_folder(inside[0] if len(inside) == 1 and inside[0].is_dir() else folder)


def _unpack(file: SourceFile, target: Path) -> None:
    target.parent.mkdir(parents=True, exist_ok=True)
    try:
        target.write_bytes(file.read() if file.size else b"")
    except PictureError as error:
        raise FolderError(f"In the zip, {file.path} is {error}.") from None


def read_study_folder(folder: Path) -> StudyFolder:
    files = find_table_files(folder)
    if not files:
        raise FolderError(
            f"{folder.resolve().name} holds none of a study's tables, such as grouping.csv, "
            "naming.csv, classification.csv, predictions.csv or walks.csv."
        )
    described = _read_description(folder / "study.json")
    described.setdefault("name", folder.resolve().name)
    return StudyFolder(
        **described,
        tables=read_tables(files),
        pictures=_find_pictures(folder / "images"),
    )


def _read_description(path: Path) -> dict:
    if not path.exists():
        return {}
    try:
        study = json.loads(path.read_bytes(), parse_constant=lambda not_a_number: None)
    except ValueError as error:
        raise FolderError(f"study.json is not valid JSON: {error}.") from None
    kinds = {"format": int, "name": str, "settings": dict, "design": dict, "unmatched": dict}
    if not isinstance(study, dict):
        raise FolderError("study.json must hold one object, in braces.")
    for key, kind in kinds.items():
        if key in study and not isinstance(study[key], kind):
            raise FolderError(f"In study.json, “{key}” has the wrong kind of value.")
    for names in study.get("unmatched", {}).values():
        if not isinstance(names, list) or not all(isinstance(name, str) for name in names):
            raise FolderError("In study.json, “unmatched” must list categories for each model.")
    if study.get("format", FORMAT) > FORMAT:
        raise FolderError(f"This folder has format {study['format']}. Upgrade crtstudy to read it.")
    given = study.get("settings", {}) | study
    settings = Settings(**{f.name: given[f.name] for f in fields(Settings) if f.name in given})
    described = {key: study[key] for key in ("name", "design", "unmatched") if key in study}
    return described | {"settings": settings}


def _find_pictures(folder: Path) -> Pictures:
    files = list_folder(folder) if folder.is_dir() else []
    return {name: file.read for name, file in index_files(files).items()}
