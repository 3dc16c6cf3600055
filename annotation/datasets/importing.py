"""Importing a folder or a zip of pictures, as a job."""

import uuid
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
    list_folder,
    open_archive,
)
from annotation.datasets.storing import store_image
from annotation.datasets.tables import categorise_files
from jobs.queueing import start_job
from jobs.running import Attempt


def start_folder_import(team: Team, name: str, folder: Path) -> Dataset:
    """Import a folder that the workers can see."""
    if not folder.is_dir():
        raise SourceError(f"There is no folder {folder}.")
    return _start_import(team, name, folder=str(folder.resolve()))


def start_zip_import(team: Team, name: str, upload: File) -> Dataset:
    return _start_import(team, name, archive=store_upload(upload))


def store_upload(upload: File) -> str:
    """Refuse at once what is no zip or is past a limit, and keep the rest for a job."""
    with open_archive(upload):
        pass
    return default_storage.save(f"uploads/{uuid.uuid4().hex}.zip", upload)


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
        with default_storage.open(archive) as stored, open_archive(stored) as files:
            _import_files(attempt, dataset, files, "zip")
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
    categorised = categorise_files(files)
    for number, placed in enumerate(categorised):
        attempt.report("Importing pictures", number, len(categorised))
        try:
            if placed.name in seen:
                raise PictureError("a second file with the same path")
            seen.add(placed.name)
            if placed.name in imported:
                continue
            content, (name, concept) = placed.read(), name_category(placed.folder)
            category = _find_category(dataset, categories, name, placed.concept or concept)
            image = store_image(content, placed.name, category)
        except PictureError as error:
            skipped.append(SkippedFile(dataset=dataset, name=placed.name, reason=str(error)))
            continue
        with attempt.writing():
            category.save()
            image.save()
    if not dataset.images.exists():
        if not skipped:
            raise SourceError(f"The {source} holds a table, but no picture. {EXPECTED}")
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
    category = known.setdefault(name.casefold(), Category(dataset=dataset, name=name))
    category.concept = category.concept or concept
    return category
