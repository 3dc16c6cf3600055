"""Example pictures: attaching them to concepts, and sending them to a browser."""

import io
from collections.abc import Sequence
from dataclasses import replace
from itertools import zip_longest

from django.core.files.base import ContentFile, File
from django.http import FileResponse

from annotation.datasets.models import Image
from annotation.datasets.pictures import THUMBNAIL_SIDE, PictureError, encode_picture, open_picture
from annotation.datasets.sources import MAX_FILE_BYTES
from annotation.datasets.storing import send_stored
from annotation.hierarchy.changes import change_tree
from annotation.hierarchy.editing import put
from annotation.hierarchy.limits import MAX_EXAMPLES
from annotation.hierarchy.models import Change, Example, Hierarchy
from annotation.hierarchy.tree import HierarchyError, Tree

# An example is shown beside a question, and a participant may load many.
SIDE = 1024


def attach_examples(
    hierarchy: Hierarchy, id: str, images: Sequence[Image] = (), uploads: Sequence[File] = ()
) -> None:
    """Add pictures of the team's datasets, and uploaded ones: all of them or none."""
    room = MAX_EXAMPLES - len(hierarchy.tree[id].examples)
    if not images and not uploads:
        raise HierarchyError("Choose at least one picture.")
    if len(images) + len(uploads) > room:
        raise HierarchyError(
            f"A concept can have {MAX_EXAMPLES} example pictures, so there is room for {room} more."
        )
    pictures = [_read(image.file, image.name) for image in images]
    pictures += [_read(upload, upload.name or "") for upload in uploads]
    keys = [str(_store(hierarchy, *pair).key) for pair in zip_longest(pictures, images)]

    def attach(tree: Tree) -> Tree:
        return put(tree, replace(tree[id], examples=(*tree[id].examples, *keys)))

    change_tree(hierarchy, id, attach, "Added pictures to “{}”")


def detach_example(hierarchy: Hierarchy, id: str, key: str) -> Change:
    def detach(tree: Tree) -> Tree:
        kept = tuple(other for other in tree[id].examples if other != key)
        return put(tree, replace(tree[id], examples=kept))

    return change_tree(hierarchy, id, detach, "Removed a picture from “{}”")


def send_example(example: Example, *, small: bool) -> FileResponse:
    return send_stored(example.thumbnail if small else example.file)


def _read(file: File, name: str) -> tuple[bytes, bytes]:
    if file.size > MAX_FILE_BYTES:
        raise HierarchyError(f"{name} is larger than {MAX_FILE_BYTES // 10**6} MB.")
    try:
        with file.open("rb") as content:
            picture = open_picture(io.BytesIO(content.read()))
    except PictureError as error:
        raise HierarchyError(f"{name} is {error}. No picture was added.") from None
    return encode_picture(picture, SIDE), encode_picture(picture, THUMBNAIL_SIDE, quality=82)


def _store(hierarchy: Hierarchy, encoded: tuple[bytes, bytes], source: Image | None) -> Example:
    example = Example(hierarchy=hierarchy, source=source)
    example.file.save(f"examples/{example.key.hex}.jpg", ContentFile(encoded[0]), save=False)
    example.thumbnail.save(f"examples/{example.key.hex}-small.jpg", ContentFile(encoded[1]))
    return example
