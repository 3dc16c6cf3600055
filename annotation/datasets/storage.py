"""Storing, serving and deleting the files of images, and deleting a dataset."""

import hashlib
import io
import uuid
from collections.abc import Iterable

from django.core.files.base import ContentFile
from django.core.files.storage import default_storage
from django.db.models.fields.files import FieldFile
from django.http import HttpResponse
from PIL import Image as PILImage
from PIL import ImageDraw

from accounts.audit import record_event
from accounts.models import User
from annotation.datasets.images import (
    FULL_SIDE,
    THUMBNAIL_SIDE,
    decode_with_size,
    encode_jpeg,
    encode_thumbnail,
)
from annotation.datasets.models import Category, Dataset, Image
from common.bulk import write_step
from common.errors import UserError
from jobs.models import OPEN_STATES
from jobs.queue import list_jobs
from jobs.staging import discard


def store_image(content: bytes, name: str, category: Category) -> Image:
    """Write the image's files, and return its row, not yet saved."""
    pixels, (width, height) = decode_with_size(io.BytesIO(content))
    key = uuid.uuid4()
    image = Image(
        dataset_id=category.dataset_id,
        category=category,
        key=key,
        name=name,
        width=width,
        height=height,
        digest=hashlib.sha256(content).hexdigest(),
    )
    stem = f"images/{key.hex[:2]}/{key.hex}"
    image.file.save(f"{stem}.jpg", ContentFile(encode_jpeg(pixels, FULL_SIDE)), save=False)
    image.thumbnail.save(f"{stem}-small.jpg", ContentFile(encode_thumbnail(pixels)), save=False)
    return image


def store_placeholder() -> Image:
    """Store the image that is shown in place of a missing file, and return its unsaved row.

    Copies of the row can share its files.
    """
    blank = PILImage.new("RGB", (THUMBNAIL_SIDE, THUMBNAIL_SIDE), "#e9e9ec")
    centre = (THUMBNAIL_SIDE // 2, THUMBNAIL_SIDE // 2)
    ImageDraw.Draw(blank).text(centre, "No picture", "#55555f", anchor="mm", font_size=44)
    image = store_image(encode_jpeg(blank, THUMBNAIL_SIDE), "", Category())
    image.digest = ""
    return image


def delete_image_files(images: Iterable[Image]) -> None:
    """Delete the stored files and thumbnails of these images."""
    for path in {file.name for image in images for file in (image.file, image.thumbnail)}:
        default_storage.delete(path or "")


def image_response(image: Image, *, small: bool) -> HttpResponse:
    """Return a response with the image's file, or with its thumbnail if `small`."""
    return jpeg_response(image.thumbnail if small else image.file)


def jpeg_response(stored: FieldFile) -> HttpResponse:
    """Return a response with a stored JPEG, which the browser may cache for a day."""
    # It is small enough that streaming it costs more than reading it whole.
    with stored.open("rb") as file:
        response = HttpResponse(file.read(), content_type="image/jpeg")
    response["Cache-Control"] = "private, max-age=86400, immutable"
    return response


def delete_dataset(dataset: Dataset, user: User | None) -> None:
    """Delete a dataset that no study uses, with its files and jobs, and log it.

    A job clears away a large one's rows and files.
    """
    with write_step():
        if not Dataset.objects.select_for_update().filter(pk=dataset.pk):
            return
        jobs = list_jobs(dataset)
        if job := jobs.filter(state__in=OPEN_STATES).first():
            work = f"the job “{job}”" if dataset.ready else "the import"
            raise UserError(f"Wait for {work} to end before you delete the dataset.")
        if Dataset.objects.filter(pk=dataset.pk, studies__isnull=False).exists():
            raise UserError("A study uses this dataset, so it can't be deleted.")
        archives = {job.arguments["archive"] for job in jobs if "archive" in job.arguments}
        record_event(dataset.team, user, "deleted", f"the dataset “{dataset}”")
        jobs.delete()
        discard(dataset)
    for archive in archives:
        delete_unused_archive(archive)


def delete_unused_archive(path: str) -> None:
    """Delete a stored upload, unless a dataset can still be read from it."""
    if not Dataset.objects.filter(source__archive=path).exists():
        default_storage.delete(path)
