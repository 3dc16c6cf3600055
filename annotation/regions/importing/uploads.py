"""Making a set of regions from uploaded files."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from pathlib import PurePosixPath

from django.core.files import File

from annotation.datasets.models import Dataset, Image
from annotation.datasets.pictures import PictureError
from annotation.datasets.sources import SourceError, SourceFile, open_archive
from annotation.regions.importing.coco import read_coco
from annotation.regions.importing.entries import Entry, read_words
from annotation.regions.importing.finding import ImageFinder
from annotation.regions.importing.fitting import fit_entry
from annotation.regions.importing.voc import read_voc
from annotation.regions.models import RegionSet
from annotation.regions.sets import MarkedImage, create_region_set
from annotation.regions.shapes import RegionError

MAX_BYTES = 50 * 10**6
MAX_REGIONS = 100_000
CAUSES_QUOTED = 3

Report = list[dict[str, str]]


def import_regions(dataset: Dataset, name: str, uploads: Sequence[File]) -> RegionSet:
    """Each upload is COCO, VOC or a zip of them. The set's `report` has what was left out."""
    if not dataset.ready:
        raise RegionError(f"{dataset} has not finished importing.")
    report: Report = []
    finder, described = ImageFinder(dataset.images.order_by("name")), defaultdict(list)
    for entry in _read_uploads(uploads, report):
        try:
            described[finder.find(entry.path)].append(entry)
        except RegionError as error:
            _note(report, "skipped", entry.path, error)
    count = sum(len(entry.regions) for entries in described.values() for entry in entries)
    if count > MAX_REGIONS:
        raise RegionError(f"That is {count:,} regions, and the limit is {MAX_REGIONS:,}.")
    marked = [m for image, entries in described.items() if (m := _mark(image, entries, report))]
    if not marked:
        causes = "".join(f" {note['name']}: {note['cause']}" for note in report[:CAUSES_QUOTED])
        more = f" And {rest:,} more." if (rest := len(report) - CAUSES_QUOTED) > 0 else ""
        raise RegionError(f"Nothing was imported.{causes or ' The files name no image.'}{more}")
    return create_region_set(dataset, name, marked, report=report)


def _mark(image: Image, entries: Sequence[Entry], report: Report) -> MarkedImage | None:
    try:
        if any((e.size, e.regions) != (entries[0].size, entries[0].regions) for e in entries):
            paths = " and ".join(entry.path for entry in entries[:2])
            raise RegionError(f"It is described twice, and not alike: as {paths}.")
        marks, change = fit_entry(entries[0], image)
    except RegionError as error:
        _note(report, "skipped", image.name, error)
        return None
    if change:
        _note(report, "changed", image.name, change)
    return MarkedImage(image, marks)


def _read_uploads(uploads: Sequence[File], report: Report) -> Iterator[Entry]:
    with ExitStack() as archives:
        listed = [file for upload in uploads for file in _list_files(upload, archives)]
        files = [file for file in listed if file.path.suffix.lower() in (".json", ".xml")]
        if not files:
            raise RegionError("There is no COCO file (.json) or VOC file (.xml) among those.")
        if sum(file.size for file in files) > MAX_BYTES:
            raise RegionError(
                f"The files hold more than {MAX_BYTES // 10**6} MB of regions. "
                "Export only those of this dataset's images."
            )
        for file in files:
            try:
                if file.path.suffix.lower() == ".json":
                    yield from read_coco(file.read())
                else:
                    yield read_voc(file.read(), file.path.stem)
            except RegionError as error:
                _note(report, "skipped", str(file.path), error)
            except PictureError as error:
                _note(report, "skipped", str(file.path), f"It is {error}.")


def _list_files(upload: File, archives: ExitStack) -> list[SourceFile]:
    path = PurePosixPath(PurePosixPath(read_words(upload.name)).name)
    if path.suffix.lower() != ".zip":
        return [SourceFile(path, upload.size, upload.read)]
    try:
        return list(archives.enter_context(open_archive(upload)))
    except SourceError as error:
        raise RegionError(f"{path}: {error}") from None


def _note(report: Report, outcome: str, name: str, cause: object) -> None:
    report.append({"outcome": outcome, "name": name, "cause": str(cause)})
