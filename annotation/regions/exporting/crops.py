"""One folder of crops for each concept, and `metadata.csv`."""

import io
import json
import re
import shutil
import tempfile
import unicodedata
import zipfile
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, count
from typing import IO

from annotation.datasets.pictures import FULL_SIDE, encode_picture
from annotation.regions.exporting.objects import LabelledObject, group_by_image, name_image
from annotation.regions.pictures import find_pixels, open_image
from annotation.spreadsheets.writing import write_csv

METADATA = "metadata.csv"
COLUMNS = (
    *("file_name", "label", "concept", "path", "path_labels", "support"),
    *("image", "object", "left", "top", "right", "bottom"),
)
MAX_FOLDER_BYTES = 120
# Windows can make no folder of these names.
DEVICE = re.compile(r"(?i)(con|prn|aux|nul|com\d|lpt\d) *(\.|$)")


def write_crops(objects: Iterable[LabelledObject], target: IO[bytes]) -> None:
    """The table's coordinates are those of the upright original."""
    with (
        zipfile.ZipFile(target, "w") as archive,
        tempfile.TemporaryFile("w+", encoding="utf-8", newline="") as table,
    ):
        write_csv(table, COLUMNS, _add_crops(archive, objects))
        table.seek(0)
        entry = archive.open(METADATA, "w", force_zip64=True)
        with io.TextIOWrapper(entry, encoding="utf-8", newline="") as file:
            shutil.copyfileobj(table, file)


def _add_crops(
    archive: zipfile.ZipFile, objects: Iterable[LabelledObject]
) -> Iterator[Sequence[object]]:
    folders: dict[str, str] = {}
    taken = {METADATA}
    for image, theirs in group_by_image(objects):
        picture = open_image(image)
        for place, found in enumerate(theirs, 1):
            if found.concept not in folders:
                folders[found.concept] = _name_folder(found.label, taken)
            path = f"{folders[found.concept]}/{name_image(image)}-{place}.jpg"
            crop = picture.crop(find_pixels(found.fit(picture.size), picture.size))
            archive.writestr(path, encode_picture(crop, FULL_SIDE, quality=95))
            paths = (json.dumps(p, ensure_ascii=False) for p in (found.path_ids, found.path_labels))
            number = found.region.number if found.region else None
            box = found.fit((image.width, image.height)).box
            yield path, found.label, found.concept, *paths, found.support, image.name, number, *box


def _name_folder(label: str, taken: set[str]) -> str:
    """Two concepts never share a folder, even on a disk that ignores case."""
    printable = "".join(c if c.isprintable() else " " for c in unicodedata.normalize("NFC", label))
    name = " ".join(re.sub(r'[<>:"/\\|?*]', " ", printable).split())
    # A leading sign would be quoted in the table, where the path would then find no file.
    name = name.encode()[:MAX_FOLDER_BYTES].decode(errors="ignore").lstrip(". =+-@'").rstrip(". ")
    name = f"_{name}" if DEVICE.match(name) else name or "unnamed"
    choices = chain([name], (f"{name} ({number})" for number in count(2)))
    free = next(choice for choice in choices if choice.casefold() not in taken)
    taken.add(free.casefold())
    return free
