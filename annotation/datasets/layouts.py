"""The category folder that each file lies in."""

import re
from collections.abc import Collection
from dataclasses import dataclass

from annotation.datasets.pictures import PictureError
from annotation.datasets.sources import Listing, SourceFile

MAX_NAME_LENGTH = 500
SPLIT = re.compile(
    r"(?<![a-z])(train(ing)?|val(id(ation)?)?|test(ing)?|dev|eval(uation)?|pred)(?![a-z])"
)
# Within a split, such a folder holds categories or pictures, and is no category itself.
CONTAINERS = frozenset({"images", "imgs", "img", "pictures", "photos"})
# A folder of nothing else, such as one of annotations, has no say in where the categories are.
DOCUMENTS = frozenset({".txt", ".md", ".pdf", ".csv", ".tsv", ".xlsx", ".json", ".xml", ".mat"})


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


def place_files(files: Collection[SourceFile]) -> Listing[PlacedFile]:
    """A file's category is its top folder, once wrappers and `train/`, `val/` are set aside."""
    parents = {f.path.parts[:-1] for f in files if f.path.suffix.casefold() not in DOCUMENTS}
    wrappers: list[str] = []
    while True:
        depth = len(wrappers)
        tops = {parent[depth] for parent in parents if len(parent) > depth}
        if len(tops) != 1 or all(len(parent) <= depth + 1 for parent in parents):
            break
        wrappers += tops
    divided = _are_splits(tops)

    def place(file: SourceFile) -> PlacedFile:
        if file.path.parts[:-1][:depth] != tuple(wrappers):
            return PlacedFile(file, str(file.path), "")
        folders = file.path.parts[depth:-1]
        name = "/".join((*folders, file.path.name)).strip()
        if folders and (divided or (len(folders) > 1 and SPLIT.fullmatch(folders[0].casefold()))):
            folders = _look_into_split(folders)
        return PlacedFile(file, name, folders[0] if folders else "")

    return Listing(lambda: map(place, files))


def _are_splits(folders: set[str]) -> bool:
    """They differ only by a split's word: seg_train and seg_test, but not two kinds of train."""
    rests = {SPLIT.subn("", folder.casefold()) for folder in folders}
    return len(folders) > 1 and len(rests) == 1 and rests.pop()[1] == 1


def _look_into_split(folders: tuple[str, ...]) -> tuple[str, ...]:
    split, inner = folders[0], folders[1:]
    # Unzipping doubles a folder. With no folder below it, train/train is a category.
    if len(inner) > 1 and inner[0] == split:
        inner = inner[1:]
    return inner[1:] if inner and inner[0].casefold() in CONTAINERS else inner
