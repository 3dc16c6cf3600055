"""Keeping an image's files, and sending them to a browser."""

import hashlib
import io
import uuid
from collections.abc import Iterable

from django.core.files.base import ContentFile
from django.core.files.storage import default_storage
from django.db.models.fields.files import FieldFile
from django.http import FileResponse
from PIL import Image as Picture
from PIL import ImageDraw

from annotation.datasets.models import Category, Image
from annotation.datasets.pictures import FULL_SIDE, THUMBNAIL_SIDE, encode_picture, open_picture


def store_image(content: bytes, name: str, category: Category) -> Image:
    """Write the image's files, and return its row, not yet saved."""
    picture = open_picture(io.BytesIO(content))
    key = uuid.uuid4()
    image = Image(
        dataset_id=category.dataset_id,
        category=category,
        key=key,
        name=name,
        width=picture.width,
        height=picture.height,
        digest=hashlib.sha256(content).hexdigest(),
    )
    stem = f"images/{key.hex[:2]}/{key.hex}"
    image.file.save(f"{stem}.jpg", ContentFile(encode_picture(picture, FULL_SIDE)), save=False)
    small = encode_picture(picture, THUMBNAIL_SIDE, quality=82)
    image.thumbnail.save(f"{stem}-small.jpg", ContentFile(small), save=False)
    return image


def store_blank() -> Image:
    """What is shown in place of a picture that is missing. Its copies can share its files."""
    blank = Picture.new("RGB", (THUMBNAIL_SIDE, THUMBNAIL_SIDE), "#e9e9ec")
    centre = (THUMBNAIL_SIDE // 2, THUMBNAIL_SIDE // 2)
    ImageDraw.Draw(blank).text(centre, "No picture", "#55555f", anchor="mm", font_size=44)
    image = store_image(encode_picture(blank, THUMBNAIL_SIDE), "", Category())
    image.digest = ""
    return image


def delete_files(images: Iterable[Image]) -> None:
    for path in {file.name for image in images for file in (image.file, image.thumbnail)}:
        default_storage.delete(path or "")


def send_image(image: Image, *, small: bool) -> FileResponse:
    return send_stored(image.thumbnail if small else image.file)


def send_stored(stored: FieldFile) -> FileResponse:
    response = FileResponse(stored.open("rb"), content_type="image/jpeg")
    response["Cache-Control"] = "private, max-age=86400, immutable"
    return response
