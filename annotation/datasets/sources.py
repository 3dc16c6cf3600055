"""The files of a folder or a zip, and the category folder that each lies in."""

import unicodedata
import zipfile
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path, PurePosixPath
from typing import IO

import charset_normalizer

from accounts.errors import UserError
from annotation.datasets.pictures import PictureError
from annotation.spreadsheets.reading import ZIP_ERRORS, check_size

MAX_FILES = 500_000
MAX_FILE_BYTES = 200 * 10**6
MAX_NAME_LENGTH = 500
MAX_UNPACKED_BYTES = 50 * 10**9
SPLITS = frozenset({"train", "training", "val", "valid", "validation", "test", "testing"})
CLUTTER = frozenset({"__macosx", "thumbs.db", "desktop.ini"})
UTF8_FLAG = 0x800
EXPECTED = (
    "Put each category's pictures in a folder of their own, named after the category, "
    "or list them in an images.csv with the columns image and category."
)


class SourceError(UserError):
    pass


@dataclass(frozen=True)
class SourceFile:
    path: PurePosixPath
    size: int
    load: Callable[[], bytes]

    def read(self) -> bytes:
        if self.size > MAX_FILE_BYTES:
            raise PictureError(f"larger than {MAX_FILE_BYTES // 10**6} MB")
        if not self.size:
            raise PictureError("an empty file")
        try:
            return self.load()
        except ZIP_ERRORS as error:
            raise PictureError(f"unreadable ({getattr(error, 'strerror', '') or error})") from None

    def read_table(self) -> bytes:
        check_size(self.path.name, self.size)
        try:
            return self.load()
        except ZIP_ERRORS as error:
            raise SourceError(f"{self.path} can't be read: {error}.") from None


@dataclass(frozen=True)
class PlacedFile:
    """`name` is the path below any wrapping folders; `folder` is empty outside every category.

    A table can give a `concept`, or a `problem` for which the file is skipped.
    """

    file: SourceFile
    name: str
    folder: str
    concept: str = ""
    problem: str = ""

    def read(self) -> bytes:
        if self.problem or not self.folder:
            raise PictureError(self.problem or "not in a category's folder")
        if len(self.name) > MAX_NAME_LENGTH:
            raise PictureError(f"under a path of more than {MAX_NAME_LENGTH} characters")
        return self.file.read()


def list_folder(folder: Path) -> list[SourceFile]:
    if not folder.is_dir():
        raise SourceError(f"There is no folder {folder}.")
    # The second pattern follows category folders that are links, which "**" doesn't.
    paths = {path for pattern in ("*", "*/**/*") for path in folder.glob(pattern)}
    return _keep_wanted(
        SourceFile(
            tidy_path(path.relative_to(folder).as_posix()), path.stat().st_size, path.read_bytes
        )
        for path in paths
        if path.is_file()
    )


@contextmanager
def open_archive(packed: IO[bytes]) -> Iterator[list[SourceFile]]:
    try:
        archive = zipfile.ZipFile(packed)
    except (*ZIP_ERRORS, ValueError):
        raise SourceError("That file is not a zip, or it was cut short.") from None
    with archive:
        yield list_archive(archive)


def list_archive(archive: zipfile.ZipFile) -> list[SourceFile]:
    """Members are read by name and never unpacked, so a zip can write nowhere."""
    members = [m for m in archive.infolist() if m.filename and not m.is_dir()]
    if any(member.flag_bits & 1 for member in members):
        raise SourceError("The zip is protected by a password. Zip the folder again without one.")
    if sum(member.file_size for member in members) > MAX_UNPACKED_BYTES:
        raise SourceError(f"The zip unpacks to more than {MAX_UNPACKED_BYTES // 10**9} GB.")
    # macOS writes UTF-8 names without saying so, and Windows writes its DOS code page.
    raw = {m: m.filename.encode("cp437") for m in members if not m.flag_bits & UTF8_FLAG}
    guess = charset_normalizer.from_bytes(
        b"\n".join(raw.values()), cp_isolation=["utf_8", "cp850"], threshold=1
    ).best()
    names = {m: name.decode(guess.encoding) for m, name in raw.items()} if guess else {}
    return _keep_wanted(
        SourceFile(
            tidy_path(names.get(member, member.filename).replace("\\", "/")),
            member.file_size,
            partial(_read_member, archive, member),
        )
        for member in members
    )


def _read_member(archive: zipfile.ZipFile, member: zipfile.ZipInfo) -> bytes:
    # Without a size, a member that claims to be small would be unpacked whole before it failed.
    with archive.open(member) as file:
        return file.read(member.file_size)


def list_within(files: Iterable[SourceFile], folder: str | PurePosixPath) -> list[SourceFile]:
    """Those below a folder, with their paths from there."""
    inside = (file for file in files if file.path.parent.is_relative_to(folder))
    return [replace(file, path=file.path.relative_to(folder)) for file in inside]


def place_files(files: Sequence[SourceFile]) -> list[PlacedFile]:
    """A file's category is its top folder, once wrappers and `train/`, `val/` are set aside."""
    parents = {file.path.parent.parts for file in files}
    depth = 0
    while len({parent[depth] for parent in parents if len(parent) > depth}) == 1 and any(
        len(parent) > depth + 1 for parent in parents
    ):
        depth += 1
    placed = []
    for file in files:
        folders = file.path.parent.parts[depth:]
        name = "/".join((*folders, file.path.name)).strip()
        if len(folders) > 1 and folders[0].casefold() in SPLITS:
            folders = folders[1:]
        placed.append(PlacedFile(file, name, folders[0] if folders else ""))
    return placed


def index_files(files: Sequence[SourceFile]) -> dict[str, SourceFile]:
    """Each file under its path and, where no other shares them, the shorter ways to name it."""
    index: dict[str, SourceFile] = {}
    # From the loosest to the most exact, which wins.
    for spell in (
        lambda path: path.stem,
        lambda path: path.name,
        lambda path: f"images/{path}",
        lambda path: str(path.with_name(path.stem)),
        str,
    ):
        uses = Counter(spell(file.path) for file in files)
        index |= {name: file for file in files if uses[name := spell(file.path)] == 1}
    return index


def tidy_path(path: str) -> PurePosixPath:
    # A name in a broken encoding can be listed, but neither stored nor printed.
    printable = "".join(c if c.isprintable() else " " if c.isspace() else "?" for c in path)
    return PurePosixPath(unicodedata.normalize("NFC", printable).lstrip("/"))


def _keep_wanted(files: Iterable[SourceFile]) -> list[SourceFile]:
    wanted = [
        file
        for file in files
        if file.path.name
        and not any(
            part.casefold() in CLUTTER or (part.startswith(".") and part != "..")
            for part in file.path.parts
        )
    ]
    if len(wanted) > MAX_FILES:
        raise SourceError(f"There are {len(wanted):,} files, and the limit is {MAX_FILES:,}.")
    return sorted(wanted, key=lambda file: file.path)
