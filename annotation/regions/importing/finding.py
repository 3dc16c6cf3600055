"""Which of a dataset's images a file means."""

import unicodedata
from collections import defaultdict
from collections.abc import Iterable
from itertools import takewhile
from pathlib import PurePosixPath

from annotation.datasets.models import Image
from annotation.regions.shapes import RegionError


class ImageFinder:
    def __init__(self, images: Iterable[Image]) -> None:
        self.by_name: dict[str, list[tuple[PurePosixPath, Image]]] = defaultdict(list)
        self.by_stem: dict[str, list[tuple[PurePosixPath, Image]]] = defaultdict(list)
        self.by_path: dict[str, Image] = {}
        self.folders: set[str] = set()
        for image in images:
            path = _tidy(image.name)
            self.by_path[image.name] = image
            self.by_name[path.name].append((path, image))
            self.by_stem[path.stem].append((path, image))
            self.folders.add(path.parent.name)

    def find(self, stated: str) -> Image:
        """The one whose path ends most like this. It may have been saved in another format."""
        if stated in self.by_path:
            return self.by_path[stated]
        path = _tidy(stated)
        named = self.by_name.get(path.name) or self.by_stem.get(path.name)
        fits = [(_count_shared(path, p), i) for p, i in named or self.by_stem.get(path.stem, [])]
        best = max((shared for shared, _ in fits), default=0)
        found = [image for shared, image in fits if shared == best]
        # cat/1.jpg is not dog/1.jpg, though JPEGImages/1.jpg may be.
        if not found or (not best and path.parent.name in self.folders):
            raise RegionError("The dataset has no such image.")
        if len(found) > 1:
            raise RegionError(
                f"{len(found)} images have that name, such as {found[0]} and {found[1]}. "
                "Put its folder before its name."
            )
        return found[0]


def _tidy(path: str) -> PurePosixPath:
    return PurePosixPath(unicodedata.normalize("NFC", path).replace("\\", "/").casefold())


def _count_shared(one: PurePosixPath, other: PurePosixPath) -> int:
    pairs = zip(reversed(one.parent.parts), reversed(other.parent.parts), strict=False)
    return len(list(takewhile(lambda pair: pair[0] == pair[1], pairs)))
