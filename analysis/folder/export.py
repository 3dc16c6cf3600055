"""Export a study from the database as a study folder: its tables, study.json and pictures."""

import json
from collections.abc import Callable, Collection, Iterator, Mapping
from dataclasses import asdict
from functools import partial
from pathlib import Path
from typing import Any

from django.db.models import QuerySet

from analysis.folder.export_rows import export_tables
from analysis.folder.texts import export_texts
from analysis.folder.trials import TRIALS
from analysis.folder.upload import list_import_caveats
from analysis.follow_ups import list_checks
from analysis.methods.schema import FORMAT_VERSION
from analysis.methods.settings import AnalysisSettings
from analysis.publication.codebook import CODEBOOK_COLUMNS, CODEBOOK_FILE, describe_study_tables
from analysis.publication.methods import METHODS_FILE, format_localisation_methods
from analysis.publication.script import SCRIPT_FILE, read_script
from annotation.designs.fieldwork import read_fieldwork
from annotation.designs.preregistration import PREREGISTRATION_FILE, read_preregistration
from annotation.recruitment.questionnaire import list_question_kinds, list_rating_scales
from annotation.recruitment.texts import read_category_names
from annotation.studies.categories import count_sampled_categories
from annotation.studies.models import Study
from common.files import ZipMember, read_stored, safe_image_path
from common.tables import stream_csv

# What people wrote to the researchers, and when they signed: not for a public archive.
PRIVATE_TABLES = ("consent", "comments")


def export_study_files(study: Study, *, platform_ids: bool = False) -> Iterator[ZipMember]:
    """Yield the path and content of each file of a study's folder, for a zip.

    People go by pseudonyms, unless `platform_ids` adds their ids on the recruiting platform.
    """
    yield from export_data_files(study, platform_ids=platform_ids)
    for name, stored_path in _list_stored_images(study, "file").iterator():
        path = safe_image_path(name)
        # With both a.png and a.png.jpg, one picture would otherwise be taken for the other.
        if path != name and study.images.filter(name=path).exists():
            path = path.removesuffix(".jpg")
        yield f"images/{path}", read_stored(stored_path)


def export_data_files(
    study: Study,
    *,
    platform_ids: bool = False,
    omit: Collection[str] = (),
    authors: Mapping[str, str] | None = None,
) -> Iterator[ZipMember]:
    """Yield a study's folder without its pictures, and without the tables to `omit`.

    `authors` has what to write in place of each username.
    """
    headers = {}
    for name, header, rows in export_tables(study, platform_ids=platform_ids):
        if name == "overrides" and authors is not None:
            at = header.index("author")
            rows = [(*row[:at], authors.get(row[at], ""), *row[at + 1 :]) for row in rows]
        if name not in omit:
            headers[name] = header
            yield f"{name}.csv", stream_csv(header, rows)
    yield "study.json", _format_study_json(study)
    yield CODEBOOK_FILE, stream_csv(CODEBOOK_COLUMNS, describe_study_tables(study, headers))
    yield SCRIPT_FILE, read_script()
    if preregistration := read_preregistration(study):
        yield PREREGISTRATION_FILE, preregistration.text.encode()
    if methods := format_localisation_methods(study):
        yield METHODS_FILE, methods.encode()


def write_study_tables(study: Study, folder: Path, *, platform_ids: bool = False) -> None:
    """Write what an analysis reads into `folder`: `study.json`, and the tables but for trials."""
    for name, header, rows in export_tables(study, platform_ids=platform_ids):
        if name != TRIALS:
            with (folder / f"{name}.csv").open("wb") as file:
                file.writelines(stream_csv(header, rows))
    (folder / "study.json").write_bytes(_format_study_json(study))


def get_image_readers(study: Study, size: str) -> dict[str, Callable[[], bytes]]:
    """Return, by image name, a function that reads the image's `file` or `thumbnail`."""
    return {name: partial(read_stored, path) for name, path in _list_stored_images(study, size)}


def _format_study_json(study: Study) -> bytes:
    study_json = {
        "format": FORMAT_VERSION,
        "name": study.name,
        "seed": study.seed,
        # Always with the method, since an exported walk without one was labelled by the majority.
        "settings": {"method": AnalysisSettings.method} | study.analysis_settings,
        "languages": dict(study.populations.values_list("name", "language")),
        "question_kinds": list_question_kinds(study),
        "design": study.design or {},
        "unmatched": {
            evaluation.model: evaluation.unmatched
            for evaluation in study.evaluations.only("study", "model", "matches")
        },
    }
    if scales := list_rating_scales(study):
        study_json["rating_scales"] = scales
    study_json |= export_texts(study)
    languages = sorted(set(study.populations.values_list("language", flat=True)))
    if names := {code: own for code in languages if (own := read_category_names(study, code))}:
        study_json["category_names"] = names
    if sizes := count_sampled_categories(study):
        study_json["category_sizes"] = sizes
    if caveats := list_import_caveats(study):
        study_json["caveats"] = caveats
    if checks := list_checks(study):
        study_json["label_checks"] = list(map(asdict, checks))
    if study.launched_at:
        records = {
            "fieldwork": read_fieldwork(study),
            "preregistration": read_preregistration(study),
        }
        study_json |= {key: asdict(record) for key, record in records.items() if record}
    return f"{json.dumps(study_json, indent=2, ensure_ascii=False)}\n".encode()


def _list_stored_images(study: Study, size: str) -> QuerySet[Any, tuple[str, str]]:
    return study.images.exclude(digest="").order_by("name").values_list("name", size)
