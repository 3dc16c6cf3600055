"""Files that the dashboard and the API both send."""

import tempfile
from collections.abc import Callable, Iterable, Sequence
from functools import partial
from pathlib import PurePosixPath
from typing import IO

from django.core.files.storage import default_storage
from django.http import FileResponse, Http404, HttpResponse
from django.shortcuts import get_object_or_404
from django.utils.http import content_disposition_header
from django.utils.text import slugify

from analysis.folder.exporting import write_study_zip
from analysis.models import Result
from annotation.regions.models import RegionSet
from annotation.spreadsheets.writing import format_csv
from annotation.studies.models import Study


def name_download(study: Study | RegionSet, ending: str) -> str:
    return f"{slugify(study.name)[:80] or 'study'}{ending}"


def send_study_folder(study: Study, *, platform_ids: bool = False) -> FileResponse:
    write = partial(write_study_zip, study, platform_ids=platform_ids)
    return send_zip(name_download(study, ".zip"), write)


def send_zip(name: str, write: Callable[[IO[bytes]], None]) -> FileResponse:
    # The response closes the file, which removes it.
    packed = tempfile.TemporaryFile()  # noqa: SIM115
    write(packed)
    packed.seek(0)
    return FileResponse(packed, as_attachment=True, filename=name)


def send_result_file(study: Study, version: int, name: str) -> FileResponse:
    result: Result = get_object_or_404(study.results, version=version)
    if name not in result.files:
        raise Http404("This result has no such file.")
    stored = default_storage.open(f"{result.folder}/{name}")
    return FileResponse(stored, as_attachment=True, filename=PurePosixPath(name).name)


def send_csv(name: str, header: Sequence[str], rows: Iterable[Sequence[object]]) -> HttpResponse:
    disposition = content_disposition_header(True, name) or ""
    return HttpResponse(
        format_csv(header, rows),
        content_type="text/csv; charset=utf-8",
        headers={"Content-Disposition": disposition},
    )
