"""Downloads that the dashboard and the API both send.

A function that takes the user writes the export into the team's log, so its callers don't.
"""

from collections.abc import Iterable, Iterator, Sequence
from pathlib import PurePosixPath

from anyascii import anyascii
from django.http import FileResponse, Http404, HttpResponse, HttpResponseBase, StreamingHttpResponse
from django.shortcuts import get_object_or_404
from django.utils.http import content_disposition_header
from django.utils.text import slugify

from accounts.audit import record_event
from accounts.models import User
from analysis.derived_datasets import list_filename_tags
from analysis.erasure import scrub_if_due
from analysis.folder.export import export_study_files
from analysis.folder.export_rows import export_tables
from analysis.models import Result
from analysis.object_exports import (
    OBJECT_FORMATS,
    pack_objects,
    pack_region_set,
    pack_walk_dataset,
)
from analysis.publication.codebook import (
    CODEBOOK_COLUMNS,
    describe_other_tables,
    describe_study_tables,
)
from analysis.publication.package import list_result_sheets, list_study_sheets, pack_publication
from analysis.relabelled.paths import FOLDERS, ORIGINAL, TABLES
from analysis.relabelled.stored import RelabelledDataset
from analysis.results import count_pending_edits, require_current_files
from analysis.reviews import load_basis
from annotation.designs.preregistration import PREREGISTRATION_FILE, read_preregistration
from annotation.hierarchy.formats import export_tree, format_skos, pack_hierarchy
from annotation.hierarchy.models import Hierarchy
from annotation.recruitment.models import Participant
from annotation.regions.models import RegionSet
from annotation.reviewing import pay_lists
from annotation.reviewing.models import PayList
from annotation.reviewing.payments import PAYMENT_COLUMNS, list_payment_rows
from annotation.studies.models import LabelSet, Population, Study
from common.errors import UserError
from common.files import ZipMember, stream_zip
from common.tables import format_csv, stream_csv, stream_json_lines
from common.workbooks import WORKBOOK_CONTENT_TYPE, stream_workbook
from inference.experiments.ablation import format_ablation_csv
from inference.models import Experiment, SavedModel
from inference.saved_models import model_archive_members

CSV_CONTENT_TYPE = "text/csv; charset=utf-8"
TABLE_FORMATS = {
    "csv": CSV_CONTENT_TYPE,
    "jsonl": "application/x-ndjson",
    "xlsx": WORKBOOK_CONTENT_TYPE,
}
# These mean something only beside another table, so they are offered in the study folder alone.
SUPPORTING_TABLES = ("override_images", "models", "matches", "class_images", "prompts")
ALL_PAYMENTS = "payments"
LAYOUT_WORDS = {FOLDERS: "dataset", ORIGINAL: "dataset-original-paths", TABLES: "labels"}


def download_filename(study: Study | RegionSet, suffix: str) -> str:
    """Return a file name: the slug of the study's name, followed by `suffix`."""
    return f"{_slugify(study.name, 80) or 'study'}{suffix}"


def population_filename(population: Population, *words: object) -> str:
    """Return a CSV file's name, with the population's id, since two slugs can be the same."""
    parts = (_slugify(population.name, 40), population.pk, *words)
    return download_filename(population.study, "".join(f"-{p}" for p in parts if p) + ".csv")


def send_study_folder(
    user: User, study: Study, *, platform_ids: bool = False
) -> StreamingHttpResponse:
    """Send the study folder as a zip, which `analyze` reads."""
    description = "the study folder with platform ids" if platform_ids else "the study folder"
    log_export(user, study, description)
    scrub_if_due(study)
    members = export_study_files(study, platform_ids=platform_ids)
    return _send_zip(download_filename(study, ".zip"), members)


def list_table_names(study: Study) -> list[str]:
    """Return the names of the study's tables that can be downloaded singly."""
    return [name for name, _, _ in export_tables(study) if name not in SUPPORTING_TABLES]


def send_table(user: User, study: Study, table: str, file_format: str) -> StreamingHttpResponse:
    """Send one table of the study folder. `file_format` is a key of TABLE_FORMATS."""
    scrub_if_due(study)
    exported = next((listed for listed in export_tables(study) if listed[0] == table), None)
    if exported is None or file_format not in TABLE_FORMATS:
        raise Http404("This study has no such table.")
    log_export(user, study, f"{table}.{file_format}")
    if file_format == "xlsx":
        content = stream_workbook(list_study_sheets(study, only=table))
    else:
        content = (stream_csv if file_format == "csv" else stream_json_lines)(*exported[1:])
    name = download_filename(study, f"-{table}{_tag_simulated(study)}.{file_format}")
    return _send_stream(name, content, TABLE_FORMATS[file_format])


def send_workbook(user: User, study: Study, version: int | None) -> StreamingHttpResponse:
    """Send all the study's tables for Excel or, given a `version`, all those of that result."""
    scrub_if_due(study)
    if version is None:
        sheets, name = list_study_sheets(study), f"-tables{_tag_simulated(study)}.xlsx"
        name = download_filename(study, name)
    else:
        result = get_object_or_404(study.results, version=version)
        require_current_files(result)
        sheets = list_result_sheets(result)
        name = _version_filename(result, [], result.last_edit, "result.xlsx")
    log_export(user, study, name)
    return _send_stream(name, stream_workbook(sheets), WORKBOOK_CONTENT_TYPE)


def send_publication(user: User, study: Study) -> StreamingHttpResponse:
    """Send the data, the R script and the latest result as a zip for reviewers and archives."""
    scrub_if_due(study)
    result, members = pack_publication(study)
    log_export(user, study, f"the data and code ({result})")
    return _send_zip(_version_filename(result, [], result.last_edit, "data-and-code.zip"), members)


def send_preregistration(user: User, study: Study) -> HttpResponse:
    """Send the preregistration, as frozen or as a draft's stands."""
    if (planned := read_preregistration(study)) is None:
        raise Http404("This study has no preregistration.")
    log_export(user, study, "the preregistration")
    name = download_filename(study, f"-{'draft-' * (not planned.frozen_at)}{PREREGISTRATION_FILE}")
    return _send_text(name, planned.text, "text/plain; charset=utf-8")


def send_codebook(study: Study) -> HttpResponse:
    """Send the codebook of the study's tables, and of every other export."""
    headers = {name: header for name, header, _ in export_tables(study)}
    entries = [*describe_study_tables(study, headers), *describe_other_tables()]
    return send_csv(download_filename(study, "-codebook.csv"), CODEBOOK_COLUMNS, entries)


def send_retargeted_dataset(
    user: User, label_set: LabelSet, layout: str = FOLDERS, *, keep_unplaced: bool = False
) -> StreamingHttpResponse:
    """Send the whole dataset with its new labels, in one of LAYOUTS, or else a walk's objects.

    It is refused until a separated category's other pictures are placed, unless `keep_unplaced`.
    """
    study, words = label_set.study, LAYOUT_WORDS[layout]
    if layout != TABLES:
        _require_pictures(label_set)
    scrub_if_due(study)
    if study.is_crt:
        dataset = RelabelledDataset(label_set)
        if not keep_unplaced:
            dataset.require_placed()
        elif dataset.count_unembedded():
            words += "-unplaced"
        members = dataset.pack(layout)
    elif layout == FOLDERS:
        require_current_files(Result.for_label_set(label_set))
        members = pack_walk_dataset(label_set)
    else:
        raise UserError(f"A walk study's dataset has only the layout “{FOLDERS}”.")
    log_export(user, study, f"the relabelled dataset ({label_set}, {layout})")
    return _send_zip(_label_set_filename(label_set, f"{words}.zip"), members)


def send_objects(user: User, label_set: LabelSet, file_format: str) -> StreamingHttpResponse:
    """Send a walk study's labelled objects as a zip. `file_format` is one of OBJECT_FORMATS."""
    _require_pictures(label_set)
    tags = list_filename_tags(Result.for_label_set(label_set))
    description = ", ".join([f"{label_set.study}: {label_set}", *tags])
    if file_format not in OBJECT_FORMATS or not label_set.labels.exclude(concept="").exists():
        raise Http404("These labels have no such export.")
    require_current_files(Result.for_label_set(label_set))
    log_export(user, label_set.study, f"the objects ({file_format}, {label_set})")
    members = pack_objects(label_set, file_format, description)
    return _send_zip(_label_set_filename(label_set, f"{file_format}.zip"), members)


def send_region_set(
    user: User, region_set: RegionSet, file_format: str = "coco"
) -> StreamingHttpResponse:
    """Send a region set as a zip in the format "coco" or "yolo"."""
    log_export(user, region_set, "the regions")
    suffix = f"-v{region_set.version}-{file_format}{'-simulated' * region_set.simulated}.zip"
    members = pack_region_set(region_set, file_format)
    return _send_zip(download_filename(region_set, suffix), members)


def send_result_file(user: User, study: Study, version: int, name: str) -> FileResponse:
    """Send one of the files that a version of the result lists."""
    scrub_if_due(study)
    result: Result = get_object_or_404(study.results, version=version)
    if name not in result.files:
        raise Http404("This result has no such file.")
    require_current_files(result)
    log_export(user, study, f"{name} ({result})")
    file = result.open_file(name)
    return FileResponse(file, as_attachment=True, filename=_result_filename(result, name))


def send_results_json(user: User, result: Result) -> HttpResponse:
    """Send a version's results.json as the body of the response, and not as an attachment."""
    scrub_if_due(result.study)
    log_export(user, result.study, f"{Result.JSON} ({result})")
    return HttpResponse(result.read_file(Result.JSON), "application/json")


def send_hierarchy(
    user: User, hierarchy: Hierarchy, version: int | None, file_format: str
) -> HttpResponseBase:
    """Send a frozen version, or else the working copy, as "zip", "csv" or "ttl" (SKOS)."""
    frozen = None if version is None else get_object_or_404(hierarchy.versions, number=version)
    tree, ending = export_tree(hierarchy, frozen, user), f"-v{version}" if frozen else ""
    name = f"{_slugify(hierarchy.name, 80) or 'hierarchy'}{ending}.{file_format}"
    if file_format == "zip":
        return _send_zip(name, pack_hierarchy(hierarchy, tree))
    if file_format == "csv":
        return send_csv(name, *tree.to_rows())
    return _send_text(name, format_skos(hierarchy, tree, version), "text/turtle; charset=utf-8")


def send_model(user: User, saved: SavedModel) -> StreamingHttpResponse:
    """Send a model's weights, config and card as a zip."""
    if not saved.folder:
        raise Http404("This model has no weights to download.")
    record_event(saved.team, user, "exported", f"the model {saved}")
    name = f"{saved.name}.zip"
    if saved.label_set:
        name = _label_set_filename(saved.label_set, name)
    return _send_zip(name, model_archive_members(saved))


def send_experiment_table(user: User, experiment: Experiment) -> HttpResponse:
    """Send an ablation's figures so far, or an extension's labels, as CSV."""
    is_ablation, labels = experiment.kind == Experiment.Kind.ABLATION, experiment.label_set
    if not (table := format_ablation_csv(experiment) if is_ablation else experiment.table):
        raise Http404("This experiment has no table.")
    name = _label_set_filename(labels, "ablation.csv" if is_ablation else "labels.csv")
    log_export(user, labels.study, name)
    return _send_text(name, table)


def send_pay_list(user: User, pay_list: PayList) -> HttpResponse:
    """Send a pay list. A platform reads it as it is pasted in, so it has no header."""
    population, lines = pay_list.population, pay_lists.export_pay_list(user, pay_list)
    words = (pay_list.kind, "by", pay_list.by, "list", pay_list.number)
    return send_csv(population_filename(population, *words), (), lines)


def send_due_payments(user: User, population: Population, kind: str, by: str) -> HttpResponse:
    """Send the lines that the next pay list would have, without creating it."""
    by = by or pay_lists.default_identifier(population)
    lines = pay_lists.preview_due(population, kind, by)
    pay_lists.log_pay_event(user, "exported", f"the {kind}", population)
    return send_csv(population_filename(population, kind, "by", by, "due"), (), lines)


def send_all_payments(user: User, population: Population, file_format: str = "csv") -> HttpResponse:
    """Send a table of everyone who came, with their outcome and pay."""
    pay_lists.log_pay_event(user, "exported", f"the {ALL_PAYMENTS}", population)
    name = population_filename(population, ALL_PAYMENTS)
    return send_rows(name, PAYMENT_COLUMNS, list_payment_rows(population), file_format)


def log_export(user: User, subject: Study | RegionSet, description: str) -> None:
    """Write into the team's log that the user took this out of a study or a region set."""
    record_event(subject.team, user, "exported", f"{description} of {subject.name}")


def send_csv(name: str, header: Sequence[str], rows: Iterable[Sequence[object]]) -> HttpResponse:
    """Send rows as a CSV attachment."""
    return _send_text(name, format_csv(header, rows))


def send_rows(
    name: str, header: Sequence[str], rows: Iterable[Sequence[object]], file_format: str
) -> HttpResponse:
    """Send rows as the CSV file `name` or, if `file_format` is "xlsx", as a workbook."""
    if file_format != "xlsx":
        return send_csv(name, header, rows)
    stem = name.removesuffix(".csv")
    workbook = stream_workbook([(stem, header, rows)])
    return HttpResponse(
        workbook, WORKBOOK_CONTENT_TYPE, headers=_attachment_headers(f"{stem}.xlsx")
    )


def _send_text(name: str, text: str, content_type: str = CSV_CONTENT_TYPE) -> HttpResponse:
    return HttpResponse(text, content_type, headers=_attachment_headers(name))


def _send_zip(name: str, members: Iterable[ZipMember]) -> StreamingHttpResponse:
    return _send_stream(name, stream_zip(members), "application/zip")


def _send_stream(name: str, content: Iterator[bytes], content_type: str) -> StreamingHttpResponse:
    # Without the second header, nginx would hold the first bytes back.
    headers = _attachment_headers(name) | {"X-Accel-Buffering": "no"}
    return StreamingHttpResponse(content, content_type=content_type, headers=headers)


def _attachment_headers(name: str) -> dict[str, str]:
    return {"Content-Disposition": content_disposition_header(True, name) or ""}


def _tag_simulated(study: Study) -> str:
    participants = Participant.objects.filter(population__study=study)
    return "-simulated" * participants.filter(role=Participant.Role.SIMULATED).exists()


def _require_pictures(label_set: LabelSet) -> None:
    if label_set.study.require_dataset().lacks_pictures:
        raise Http404("This study was imported without its pictures.")


def _label_set_filename(label_set: LabelSet, name: str) -> str:
    population = _name_population(label_set.study, label_set.population)
    edit = load_basis(label_set).last_edit
    words = [population, label_set.variant]
    return _version_filename(Result.for_label_set(label_set), words, edit, name)


def _result_filename(result: Result, name: str) -> str:
    """Return the name of a result's file. One that is in no population's folder is everyone's."""
    top, *rest = PurePosixPath(name).parts
    population = rest[0] if top == "populations" else _name_population(result.study, "")
    return _version_filename(result, [population], result.last_edit, PurePosixPath(name).name)


def _version_filename(result: Result, words: Sequence[str], edit: int, name: str) -> str:
    """Return a name such as `birds-berlin-v3-e12-labels-simulated.csv`, where 12 is the last edit.

    Edits change a version, so its number alone would not tell two downloads apart.
    """
    stem, _, extension = name.rpartition(".")
    tags = [tag for tag in list_filename_tags(result) if tag not in stem]
    if edit == result.last_edit and count_pending_edits(result):
        tags.append("outdated")
    words = [*words, f"v{result.version}", f"e{edit}" * bool(edit), stem, *tags]
    return download_filename(result.study, f"-{'-'.join(filter(None, words))}.{extension}")


def _name_population(study: Study, name: str) -> str:
    """Return a population's word in a file name, with its id if another's would be the same."""
    ids = dict(study.crowd.values_list("name", "pk"))
    if not name:
        return (_slugify(next(iter(ids)), 40) if len(ids) == 1 else "") or "everyone"
    slug, others = _slugify(name, 40), {_slugify(other, 40) for other in ids.keys() - {name}}
    return f"{slug}-{ids.get(name, '')}".strip("-") if slug in {"", "everyone", *others} else slug


def _slugify(name: str, length: int) -> str:
    """Return a name in ASCII, so that one in any script tells its files apart on any system."""
    return slugify(anyascii(name))[:length]
