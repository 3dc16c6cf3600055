"""Example pictures: keeping their files, and sending them to a browser."""

from typing import IO

from django.core.files.base import ContentFile
from django.http import FileResponse

from annotation.datasets.models import Image
from annotation.datasets.pictures import THUMBNAIL_SIDE, encode_picture, open_picture
from annotation.datasets.storing import send_stored
from annotation.hierarchy.models import Example, Hierarchy

# An example is shown beside a question, and a participant may load many.
SIDE = 1024


def store_example(hierarchy: Hierarchy, content: IO[bytes], source: Image | None = None) -> Example:
    picture = open_picture(content)
    example = Example(hierarchy=hierarchy, source=source)
    stem = f"examples/{example.key.hex}"
    example.file.save(f"{stem}.jpg", ContentFile(encode_picture(picture, SIDE)), save=False)
    small = encode_picture(picture, THUMBNAIL_SIDE, quality=82)
    example.thumbnail.save(f"{stem}-small.jpg", ContentFile(small))
    return example


def send_example(example: Example, *, small: bool) -> FileResponse:
    return send_stored(example.thumbnail if small else example.file)
