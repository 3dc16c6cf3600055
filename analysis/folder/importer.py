"""The job that imports a study folder as a closed study, which appears when it is whole."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict
from datetime import UTC, datetime
from pathlib import Path

from django.core.files.storage import default_storage
from django.utils import timezone

from analysis.erasure import collapse_whitespace, list_typed_names
from analysis.folder.choices import Choices, UnclearColumnsError
from analysis.folder.dealings import save_dealings
from analysis.folder.import_checks import check_importable
from analysis.folder.import_rows import (
    save_answers,
    save_hierarchy,
    save_objects,
    save_participants,
    save_predictions,
)
from analysis.folder.label_checks import save_sample
from analysis.folder.model_answers import save_model_answers
from analysis.folder.reader import FolderError, StudyFolder, open_study_folder, open_study_zip
from analysis.folder.texts import save_texts
from analysis.folder.trials import Timings, read_timings
from analysis.folder.upload import IMPORTED_CAVEATS_KEY, delete_upload, save_question
from analysis.follow_ups import IMPORTED_CHECKS_KEY
from analysis.methods.edits import Edit, read_edit_history
from analysis.methods.schema import TABLE_SCHEMAS
from analysis.methods.tables import StudyTables
from analysis.models import Override
from analysis.results import start_analysis
from annotation.datasets.images import ImageError
from annotation.datasets.importer import FILE_BATCH_SIZE
from annotation.datasets.models import Category, Dataset, Image
from annotation.datasets.storage import delete_image_files, store_image, store_placeholder
from annotation.recruitment.tallies import update_tally
from annotation.recruitment.texts import list_naming_tasks
from annotation.regions.models import RegionSet
from annotation.studies.categories import IMPORTED_SIZES_KEY
from annotation.studies.models import Protocol, Study
from common.bulk import create_in_steps, insert_in_steps, write_in_steps
from common.errors import UserError
from common.tables import batched
from jobs.models import Job
from jobs.queue import subject_key
from jobs.runner import Attempt
from jobs.staging import publish, staging


def import_study(
    attempt: Attempt,
    team_id: int,
    name: str,
    task: str = "",
    columns: dict[str, str] | None = None,
    ask: bool = False,
    **source: str,
) -> None:
    """Import a study folder as a closed study, and queue its analysis.

    `source` is a `path` on the server, or the stored `archive` of an upload and its `stem`.
    The other arguments are those of `start_study_import`.
    """
    attempt.report_progress("Reading the tables")
    with _open_source(Choices(task, columns or {}, needs_answers=True), ask, **source) as folder:
        check_importable(folder)
        timings = read_timings(folder.read_trials())
        name = collapse_whitespace(name or folder.name)[:200] or "Study"
        study = _make_study(team_id, name, folder)
        with _staging_dataset(attempt, study, folder) as images, staging(study, attempt):
            attempt.report_progress("Saving the answers")
            _save_rows(attempt, study, folder, images, timings)
            update_tally()
            with attempt.finishing():
                _publish_study(study, folder)
                Job.objects.filter(pk=attempt.job_id).update(subject=subject_key(study))
                start_analysis(study)


@contextmanager
def _open_source(
    choices: Choices, ask: bool, path: str = "", archive: str = "", stem: str = ""
) -> Iterator[StudyFolder]:
    """Open the folder or the uploaded zip.

    An upload holds participants' answers, so it is kept only where trying again could help.
    """
    if path:
        with open_study_folder(Path(path), choices) as folder:
            yield folder
        return
    if not default_storage.exists(archive):
        raise FolderError("The zip was not kept. Correct it, and upload it again.")
    try:
        with default_storage.open(archive) as file, open_study_zip(file, stem, choices) as folder:
            yield folder
    except UserError as error:
        if ask and isinstance(error, UnclearColumnsError):
            save_question(archive, error.question)
            raise UserError(error.question.problem) from None
        # The wrong column may have been chosen.
        if not (ask and choices.columns):
            delete_upload(archive)
        raise
    delete_upload(archive)


def _make_study(team_id: int, name: str, folder: StudyFolder) -> Study:
    tables, settings = folder.tables, folder.settings
    options = {key: vars(settings)[key] for key in ("method", "clusters", "cleaning", "reference")}
    checks = list(map(asdict, folder.label_checks))
    records = {IMPORTED_CHECKS_KEY: checks, IMPORTED_SIZES_KEY: tables.category_sizes}
    records[IMPORTED_CAVEATS_KEY] = list(folder.caveats)
    return Study(
        team_id=team_id,
        name=name,
        kind=_infer_kind(tables),
        state=Study.State.CLOSED,
        imported=True,
        launched_at=timezone.now(),
        seed=settings.seed,
        design=folder.design,
        plan={key: record for key, record in records.items() if record},
        analysis_settings={key: value for key, value in options.items() if value},
    )


def _save_rows(
    attempt: Attempt, study: Study, folder: StudyFolder, images: dict[str, Image], timings: Timings
) -> None:
    tables = folder.tables
    Protocol.objects.create(
        study=study,
        preregistration=asdict(folder.preregistration) if folder.preregistration else None,
        fieldwork=asdict(folder.fieldwork) if folder.fieldwork else None,
    )
    pairs = ((study.pk, image.pk) for image in images.values())
    insert_in_steps(Study.images.through, ("study_id", "image_id"), pairs, attempt.writing)
    pairs = ((study.pk, pk) for pk in {image.category_id for image in images.values()})
    insert_in_steps(Study.categories.through, ("study_id", "category_id"), pairs, attempt.writing)
    claims = save_participants(study, tables, folder.settings)
    regions = save_objects(attempt, study, tables, images)
    save_answers(attempt, study, tables, claims, images, regions, timings)
    save_dealings(tables, claims, images)
    save_sample(study, tables.checked_labels, images)
    if tables.category_names:
        list_naming_tasks(study).update(settings={"names": tables.category_names})
    save_predictions(study, folder, images)
    save_model_answers(study, tables, images)
    _save_edits(study, tables)


def _publish_study(study: Study, folder: StudyFolder) -> None:
    """Show the study and its dataset, and save what else its team gains by it."""
    if study.dataset:
        publish(study.dataset)
    publish(study)
    if study.region_set_id:
        RegionSet.with_hidden.filter(pk=study.region_set_id).update(hidden=False)
    if study.kind == Study.Kind.WALK:
        save_hierarchy(study, folder.tables)
    save_texts(study, folder.texts)


def _infer_kind(tables: StudyTables) -> Study.Kind:
    if len(tables.walks):
        return Study.Kind.WALK
    crt = ("grouping", "naming", "classification", "predictions", "probabilities")
    if any(len(getattr(tables, name)) for name in crt):
        return Study.Kind.CRT
    if len(tables.checking):
        return Study.Kind.CHECK
    return Study.Kind.PREFERENCE if len(tables.preference) else Study.Kind.PILOT


def _save_edits(study: Study, tables: StudyTables) -> None:
    edits = read_edit_history(tables)
    typed_names = list_typed_names(study) if edits else set()

    def save(part: list[Edit]) -> None:
        for edit in part:
            override = Override.from_edit(study, edit, typed_names)
            override.save()
            if edit.time:
                time = datetime.fromisoformat(edit.time)
                override.time = time.replace(tzinfo=time.tzinfo or UTC)
                override.save(update_fields=["time"])

    write_in_steps(edits, save, first=50)


@contextmanager
def _staging_dataset(
    attempt: Attempt, study: Study, folder: StudyFolder
) -> Iterator[dict[str, Image]]:
    """Give the study a hidden dataset, if the folder has images, and yield those by name."""
    if not (categories := _assign_categories(folder)):
        yield {}
        return
    lacks_pictures = not categories.keys() <= folder.pictures.keys()
    dataset = Dataset(team=study.team, name=study.name, ready=True, lacks_pictures=lacks_pictures)
    with staging(dataset, attempt):
        distinct = {category.name: category for _, category in sorted(categories.items())}
        for category in distinct.values():
            category.dataset = dataset
        create_in_steps(distinct.values(), attempt.writing)
        study.dataset = dataset
        yield _save_images(attempt, folder, categories)


def _save_images(
    attempt: Attempt, folder: StudyFolder, categories: dict[str, Category]
) -> dict[str, Image]:
    """Save the images a few at a time, since nothing would find a file that has no row."""
    images: dict[str, Image] = {}
    placeholder = None
    for names in batched(sorted(categories), FILE_BATCH_SIZE):
        try:
            for name in names:
                attempt.report_progress("Importing pictures", len(images), len(categories))
                if name in folder.pictures:
                    images[name] = _store_folder_image(folder, name, categories[name])
                else:
                    placeholder = placeholder or store_placeholder()
                    images[name] = _copy_placeholder(placeholder, name, categories[name])
            create_in_steps((images[name] for name in names), attempt.writing)
        except BaseException:
            delete_image_files(images[name] for name in names if name in images)
            raise
    return images


def _copy_placeholder(placeholder: Image, name: str, category: Category) -> Image:
    shared = {key: getattr(placeholder, key) for key in ("width", "height", "digest")}
    files = {"file": placeholder.file.name, "thumbnail": placeholder.thumbnail.name}
    return Image(name=name, dataset_id=category.dataset_id, category=category, **shared, **files)


def _store_folder_image(folder: StudyFolder, name: str, category: Category) -> Image:
    try:
        return store_image(folder.pictures[name](), name, category)
    except ImageError as error:
        raise FolderError(f"The picture of “{name}” is {error}. Replace or remove it.") from None


def _assign_categories(folder: StudyFolder) -> dict[str, Category]:
    """Return each image's category. An image that is not in images.csv gets an unnamed one."""
    categories, assigned = {"": Category(name="")}, dict[str, Category]()
    for name, schema in TABLE_SCHEMAS.items():
        for column in {"image", "image_a", "image_b"}.intersection(schema.columns):
            assigned |= dict.fromkeys(getattr(folder.tables, name)[column], categories[""])
    listed = folder.tables.images[["image", "category", "concept"]]
    for image, name, concept in listed.itertuples(index=False):
        assigned[image] = category = categories.setdefault(name, Category(name=name))
        if concept and category.concept not in ("", concept):
            raise FolderError(f"In images.csv, the category “{name}” has two concepts. Keep one.")
        category.concept = category.concept or concept
    return assigned
