"""Read the rows of a study folder's tables from the database."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import chain
from operator import attrgetter
from typing import Any

from django.db.models import Q, QuerySet

from analysis.folder.dealings import list_dealing_rows
from analysis.folder.label_checks import list_sample_rows, name_alternatives
from analysis.folder.model_answers import export_model_answers
from analysis.folder.trials import IMPORTED_ROWS_KEY, TRIAL_COLUMNS, TRIALS, list_trial_rows
from analysis.methods.edits import list_override_image_rows
from analysis.methods.schema import (
    ANY_MODEL,
    AUTOMATIC,
    CORRECTED,
    NO,
    TABLE_SCHEMAS,
    UNKNOWN,
    YES,
    format_options,
)
from annotation.recruitment.models import (
    Answer,
    Comment,
    Consent,
    Participant,
    Questionnaire,
    format_pseudonym,
)
from annotation.recruitment.records import AnswerRecord, list_answer_records
from annotation.regions.proposals import PROPOSAL_COLUMNS, list_proposal_rows
from annotation.regions.sets import list_accepted_regions
from annotation.studies.arms import DIFFERENTIA_ARM, LABELS_ARM
from annotation.studies.models import Dealing, Study, Task
from annotation.task_types import load_task_type
from common.tables import ROW_BATCH_SIZE
from inference.models import Evaluation, Prediction
from inference.participants.models import ModelAnswer
from inference.participants.workload import CLASSIFICATION, read_shortlists

Row = Sequence[Any]
Rows = Iterable[Row]
# A table's name, its header and its rows.
ExportTable = tuple[str, Sequence[str], Rows]

TABLES_BY_TASK_KIND = {"walk": ("walks", "steps")}


def export_tables(study: Study, *, platform_ids: bool = False) -> Iterator[ExportTable]:
    """Yield each table of a study's folder. Answers are queried only as their rows are read."""
    columns: Sequence[str] = ("name", "category__name", "category__concept")
    yield _table("images", study.images.order_by("name").values_list(*columns).iterator())
    # This list is read once and limits every other table. Otherwise someone who finishes during
    # the export could be listed as counted with answers missing, or have answers but no row.
    participants = (
        Participant.objects.filter(population__study=study)
        .filter(Q(claim__isnull=False) | Q(arrived_at__isnull=False))
        .select_related("population", "claim")
        .order_by("pk")
    )
    extra = ["platform_id"] if platform_ids else []
    header: Sequence[str] = (*TABLE_SCHEMAS["participants"].columns, *extra)
    participant_rows = {
        participant.pk: _participant_row(participant, platform_ids)
        for participant in participants.iterator(ROW_BATCH_SIZE)
    }
    yield "participants", header, participant_rows.values()
    listed = set(participant_rows)
    if study.tasks.exists():
        yield TRIALS, TRIAL_COLUMNS, list_trial_rows(study, participant_rows)
    for name, header, rows in _export_form_tables(study):
        listed_rows = (
            (format_pseudonym(participant_id), *cells)
            for participant_id, *cells in rows
            if participant_id in listed
        )
        if first := next(listed_rows, None):
            yield name, header, chain([first], listed_rows)
    if study.kind == Study.Kind.WALK:
        yield from _export_walk_tables(study, listed)
    if study.imported:
        yield from _export_imported_tables(study, listed)
    for task in study.tasks.exclude(study__kind=Study.Kind.WALK).exclude(study__imported=True):
        yield _export_answer_table(study, task, listed)
    if study.kind == Study.Kind.LOCALISATION and study.region_set:
        yield "proposals", PROPOSAL_COLUMNS, list_proposal_rows(study)
    if study.checked_labels.exists():
        yield _table("checked_labels", list_sample_rows(study))
    yield from _export_shortlists(study, listed)
    if Dealing.objects.filter(slot__population__study=study).exists():
        yield _table("dealings", list_dealing_rows(study, listed))
    yield from _export_model_tables(study)
    yield from export_model_answers(study)
    if edits := [override.edit for override in study.overrides.all()]:
        columns = TABLE_SCHEMAS["overrides"].columns
        yield _table("overrides", map(attrgetter(*columns), edits))
    if any(edit.source or edit.parts for edit in edits):
        yield _table("override_images", list_override_image_rows(edits))


def _table(name: str, rows: Rows) -> ExportTable:
    return name, TABLE_SCHEMAS[name].columns, rows


def _participant_row(participant: Participant, platform_ids: bool) -> Row:
    population, role = participant.population.name, participant.role
    if participant.population.is_expert:
        # Experts are the reference for every population, and are no population themselves.
        population = ""
        role = "simulated expert" if role == Participant.Role.SIMULATED else "expert"
    row = participant.pseudonym, population, participant.status, role
    return (*row, participant.platform_id) if platform_ids else row


def _export_answer_table(study: Study, task: Task, listed: set[int]) -> ExportTable:
    task_type = load_task_type(task)
    header, rows = ("participant", "image", *task_type.columns), _answer_rows(task, listed)
    if study.kind == Study.Kind.CHECK:
        rows = name_alternatives(study, rows)
    elif study.source:
        new_labels = dict(study.source.labels.values_list("image__name", "text"))
        header, rows = (*header, "new_label"), ((*row, new_labels[row[1]]) for row in rows)
    return task_type.table_name or task.kind, header, rows


def _answer_rows(task: Task, listed: set[int]) -> Rows:
    task_type = load_task_type(task)
    for record in list_answer_records(task):
        if record.participant in listed and task_type.is_final(record.value):
            for cells in task_type.export_rows(record.history, record.milliseconds / 1000):
                yield format_pseudonym(record.participant), record.image, *cells


def _export_shortlists(study: Study, listed: set[int]) -> Iterator[ExportTable]:
    """Yield the options that were shown with each classification, if any had a short list."""
    rows = chain(_shortlist_rows(study, listed), _model_shortlist_rows(study))
    if first := next(rows, None):
        yield _table("shortlists", chain([first], rows))


def _shortlist_rows(study: Study, listed: set[int]) -> Iterator[Row]:
    for task in study.tasks.filter(kind=CLASSIFICATION):
        if not Answer.objects.filter(item__task=task, value__has_key="options").exists():
            continue
        for record in list_answer_records(task):
            if record.participant in listed and (options := record.value.get("options")):
                pseudonym, searched = (
                    format_pseudonym(record.participant),
                    record.value.get("searched"),
                )
                yield pseudonym, record.image, format_options(options), YES if searched else NO


def _model_shortlist_rows(study: Study) -> Iterator[Row]:
    """Yield the lists that models got, since they may be asked before any person is."""
    asked = ModelAnswer.objects.filter(participant__study=study, task=CLASSIFICATION)
    if images := set(asked.values_list("image__name", flat=True)):
        for image, options in sorted(read_shortlists(study).items()):
            if options and image in images:
                yield ANY_MODEL, image, format_options(options), NO


def _export_form_tables(study: Study) -> Iterator[ExportTable]:
    """Yield the questionnaire, consents and comments. Each row starts with a participant's key."""
    in_study = Q(participant__population__study=study)
    forms = Questionnaire.objects.filter(in_study).order_by("participant")
    replies = (
        (form.participant_id, question, answer)
        for form in forms.iterator()
        for question, answers in sorted(form.replies.items())
        for answer in answers
    )
    yield _table("questionnaire", replies)
    consents = Consent.objects.filter(in_study).order_by("participant")
    header = ("participant", "time", "text")
    yield "consent", header, consents.values_list("participant", "given_at", "text").iterator()
    comments = Comment.objects.filter(in_study)
    yield "comments", header, comments.values_list("participant", "received_at", "text").iterator()


def _export_imported_tables(study: Study, listed: set[int]) -> Iterator[ExportTable]:
    for task in study.tasks.all():
        for name in TABLES_BY_TASK_KIND.get(task.kind, (task.kind,)):
            yield _table(name, _imported_rows(task, name, listed))


def _imported_rows(task: Task, table: str, listed: set[int]) -> Rows:
    answers = Answer.objects.filter(item__task=task).order_by("pk")
    width = len(TABLE_SCHEMAS[table].columns) - 1
    for participant_id, value in answers.values_list("participant", "value").iterator():
        if participant_id in listed:
            for cells in value[IMPORTED_ROWS_KEY][table]:
                # An earlier version imported fewer columns.
                yield format_pseudonym(participant_id), *cells, *[""] * (width - len(cells))


def _export_walk_tables(study: Study, listed: set[int]) -> Iterator[ExportTable]:
    yield "hierarchy", *study.require_tree().to_rows()
    if study.region_set:
        yield _table("objects", _box_rows(study))
    if study.imported:
        return
    walk, *piles = study.tasks.all()
    yield _table("walks", map(_walk_row, _list_finished_walks(walk, listed)))
    yield _table("steps", _step_rows(walk, listed))
    for task in piles:
        pile_names = (
            (format_pseudonym(record.participant), record.value["concept"], record.value["label"])
            for record in _list_finished_walks(task, listed)
        )
        yield _table("piles", pile_names)


def _list_finished_walks(task: Task, listed: set[int]) -> Iterator[AnswerRecord]:
    return (r for r in list_answer_records(task) if r.participant in listed and r.value["concept"])


def _walk_row(record: AnswerRecord) -> Row:
    steps = record.value.get("steps")
    milliseconds = sum(step["milliseconds"] for step in steps) if steps else record.milliseconds
    pseudonym, arm = format_pseudonym(record.participant), DIFFERENTIA_ARM if steps else LABELS_ARM
    walk = pseudonym, record.image, record.value["concept"], record.object, arm, milliseconds / 1000
    return *walk, record.value.get("start", ""), record.value.get("proposed", "")


def _step_rows(task: Task, listed: set[int]) -> Rows:
    for record in _list_finished_walks(task, listed):
        walk = format_pseudonym(record.participant), record.image
        for number, step in enumerate(record.value.get("steps", ()), 1):
            seconds = step["milliseconds"] / 1000
            yield *walk, number, step["concept"], step["answer"], record.object, seconds


def _box_rows(study: Study) -> Rows:
    assert study.region_set is not None
    for region in list_accepted_regions(study.region_set).iterator():
        sides = (region.image.width, region.image.height) * 2
        shares = (round(edge / side, 5) for edge, side in zip(region.box, sides, strict=True))
        yield region.image.name, region.number, *shares, region.origin, region.score


def _export_model_tables(study: Study) -> Iterator[ExportTable]:
    # Read once, so that a model that finishes meanwhile is in all tables or in none.
    evaluations = list(study.evaluations.defer("heat_maps", "classes"))
    predictions = Prediction.objects.filter(evaluation__in=evaluations).order_by("evaluation", "pk")
    if not predictions.exists():
        return
    retargeted = {evaluation.model for evaluation in evaluations if evaluation.class_images}
    yield _table("predictions", _prediction_rows(predictions, retargeted))
    yield _table("probabilities", _probability_rows(predictions))
    tables: dict[str, list[Row]] = {
        "models": [
            (e.model, *provenance, e.trained_on)
            for e in evaluations
            if any(provenance := (e.network, e.origin, e.device, e.precision)) or e.trained_on
        ],
        "matches": [row for evaluation in evaluations for row in _match_rows(evaluation)],
        "prompts": [
            (e.model, label, prompt, e.template, e.language, e.population)
            for e in evaluations
            for label, prompt in sorted(e.prompts.items())
        ],
        "class_images": [
            (evaluation.model, label, image)
            for evaluation in evaluations
            for label, images in sorted(evaluation.class_images.items())
            for image in images
        ],
    }
    yield from (_table(name, rows) for name, rows in tables.items() if rows)


def _prediction_rows(predictions: QuerySet[Prediction], retargeted: set[str]) -> Rows:
    """Yield the predictions. The `retargeted` models answer in people's labels."""
    columns = ("evaluation__model", "image__name", "category__name", "guess", "guess_concept")
    for model, image, category, guess, concept in predictions.values_list(*columns).iterator():
        yield model, image, (guess if model in retargeted else category) or UNKNOWN, guess, concept


def _probability_rows(predictions: QuerySet[Prediction]) -> Rows:
    columns = ("evaluation__model", "image__name", "probabilities")
    for model, image, probabilities in predictions.values_list(*columns).iterator():
        for label, probability in sorted(probabilities.items()):
            yield model, image, label, float(f"{probability:.6g}")


def _match_rows(evaluation: Evaluation) -> Rows:
    """Yield the classes that count as each category. Corrections come last, in their order."""
    corrections = dict(evaluation.corrections)
    # All that an import may know is which categories have no class, and study.json says that.
    if not corrections and not any(evaluation.matches.values()):
        return
    for category in (*sorted(evaluation.matches.keys() - corrections.keys()), *corrections):
        source = CORRECTED if category in corrections else AUTOMATIC
        classes, words = evaluation.matches.get(category, ()), corrections.get(category, ())
        yield evaluation.model, category, ", ".join(classes), source, ", ".join(words)
