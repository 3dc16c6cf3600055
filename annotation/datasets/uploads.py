"""A folder chosen in the browser, which arrives as its files end to end and a list of them."""

import json
import tempfile
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager

from django.core.files import File

from annotation.datasets.sources import MAX_FILE_BYTES, MAX_FILES, SourceError, check_count

MAX_UPLOAD_BYTES = 10 * 10**9
TOO_LARGE = f"An upload can be at most {MAX_UPLOAD_BYTES // 10**9} GB. Leave some pictures out."
MAX_LISTING_BYTES = 200 * MAX_FILES


@contextmanager
def zip_uploaded_folder(listing: File, contents: File) -> Iterator[File]:
    """`listing` is JSON: `[[path, size], ...]`.

    One upload for each file would hold more temporary files open than a process may.
    """
    if listing.size > MAX_LISTING_BYTES:
        raise SourceError("The folder has too many files to list. Upload a zip of it.")
    try:
        entries = [(str(path), int(size)) for path, size in json.load(listing)]
    except (ValueError, TypeError, OverflowError, RecursionError):
        raise SourceError("The list of the folder's files is damaged. Choose it again.") from None
    check_count(len(entries))
    sizes = [size for _, size in entries]
    if sum(sizes) != contents.size or min(sizes, default=0) < 0:
        raise SourceError("The folder did not arrive whole. Choose it again.")
    if max(sizes, default=0) > MAX_FILE_BYTES:
        path, _ = max(entries, key=lambda entry: entry[1])
        raise SourceError(f"{path} is larger than {MAX_FILE_BYTES // 10**6} MB. Take it out.")
    with tempfile.TemporaryFile() as packed:
        with zipfile.ZipFile(packed, "w") as archive:
            for path, size in entries:
                archive.writestr(path, contents.read(size))
        yield File(packed, "folder.zip")
