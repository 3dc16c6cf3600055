"""Importing a folder or a zip of category folders, as a job."""

import uuid
import zipfile
from collections.abc import Sequence
from pathlib import Path

from django.core.files import File
from django.core.files.storage import default_storage
from django.db import transaction

from accounts.models import Team
from annotation.datasets.models import Category, Dataset, SkippedFile
from annotation.datasets.naming import name_category
from annotation.datasets.pictures import PictureError
from annotation.datasets.sources import (
    EXPECTED,
    SourceError,
    SourceFile,
    list_archive,
    list_folder,
    place_files,
)
from annotation.datasets.storing import store_image
from jobs.queueing import start_job
from jobs.running import Attempt


def start_folder_import(team: Team, name: str, folder: Path) -> Dataset:
    """Import a folder that the workers can see."""
    if not folder.is_dir():
        raise SourceError(f"There is no folder {folder}.")
    return _start_import(team, name, folder=str(folder.resolve()))


def start_zip_import(team: Team, name: str, upload: File) -> Dataset:
    try:
        with zipfile.ZipFile(upload) as archive:
            list_archive(archive)
    except zipfile.BadZipFile:
        raise SourceError("That file is not a zip, or it was cut short.") from None
    stored = default_storage.save(f"uploads/{uuid.uuid4().hex}.zip", upload)
    return _start_import(team, name, archive=stored)


@transaction.atomic
def _start_import(team: Team, name: str, **source: str) -> Dataset:
    dataset = Dataset.objects.create(team=team, name=name)
    start_job("import_dataset", dataset, f"Import {name}", dataset_id=dataset.pk, **source)
    return dataset


def import_dataset(attempt: Attempt, dataset_id: int, folder: str = "", archive: str = "") -> None:
    dataset = Dataset.objects.get(pk=dataset_id)
    attempt.report("Listing the files")
    if folder:
        _import_files(attempt, dataset, list_folder(Path(folder)), "folder")
    else:
        with default_storage.open(archive) as stored, zipfile.ZipFile(stored) as opened:
            _import_files(attempt, dataset, list_archive(opened), "zip")
        default_storage.delete(archive)


def _import_files(
    attempt: Attempt, dataset: Dataset, files: Sequence[SourceFile], source: str
) -> None:
    if not files:
        raise SourceError(f"The {source} is empty. {EXPECTED}")
    # What an interrupted attempt had imported stays.
    imported = set(dataset.images.values_list("name", flat=True))
    categories = {category.name.casefold(): category for category in dataset.categories.all()}
    seen, skipped = set(), []
    for number, placed in enumerate(place_files(files)):
        attempt.report("Importing pictures", number, len(files))
        try:
            if placed.name in seen:
                raise PictureError("a second file with the same path")
            seen.add(placed.name)
            if placed.name in imported:
                continue
            category = _find_category(dataset, categories, *name_category(placed.folder))
            image = store_image(placed.read(), placed.name, category)
        except PictureError as error:
            skipped.append(SkippedFile(dataset=dataset, name=placed.name, reason=str(error)))
            continue
        with attempt.writing():
            category.save()
            image.save()
    if not dataset.images.exists():
        raise SourceError(
            f"No picture could be imported: {skipped[0].name} is {skipped[0].reason}"
            f"{f', and {len(skipped) - 1} more were skipped' if len(skipped) > 1 else ''}. "
            + EXPECTED
        )
    with attempt.finishing():
        SkippedFile.objects.bulk_create(skipped)
        Dataset.objects.filter(pk=dataset.pk).update(ready=True)


def _find_category(
    dataset: Dataset, known: dict[str, Category], name: str, concept: str
) -> Category:
    """`train/Cat` and `val/cat` are one category; ImageNet's two cranes are not."""
    namesake = known.get(name.casefold())
    if namesake and concept and namesake.concept not in ("", concept):
        name = f"{name} ({concept})"
    return known.setdefault(name.casefold(), Category(dataset=dataset, name=name, concept=concept))
