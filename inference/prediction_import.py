"""Importing predictions that were made elsewhere, from a table."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from functools import partial
from pathlib import PurePosixPath

from django.core.files import File

from annotation.datasets.layouts import WORDNET_FOLDER_NAME
from annotation.datasets.models import Category
from annotation.studies.models import Study
from common.bulk import write_step
from common.sentinels import UNKNOWN
from common.tables import NA_VALUES, TableError, fold_text, parse_number_column, read_rows
from common.text import Warn
from inference.catalog import MAX_NAME_LENGTH
from inference.evaluation import replace_evaluation, require_launched, stage_evaluations
from inference.models import Evaluation, Prediction
from inference.participants.workload import read_shortlists
from inference.people_labels import find_answer_images
from inference.prediction import keep_likeliest

MAX_BYTES = 50 * 10**6
MAX_MODELS = 50
ROUNDING_TOLERANCE = 0.02

Probabilities = dict[str, float]


def import_predictions(study: Study, table: File | None) -> list[str]:
    """Replace the predictions of each model in the table, all or none, and return notes.

    With a column of probabilities an image may have a row for each label, and the likeliest stands.
    """
    require_launched(study)
    if table is None or table.size > MAX_BYTES:
        raise TableError(f"Choose a table of at most {MAX_BYTES // 10**6} MB.")
    notes: list[str] = []
    models, other_rows = _read_table(study, table.name or "The table", table.read(), notes.append)
    lists, categories = read_shortlists(study), _index_categories(study.categories.all())
    options = {pk: lists.get(name, ()) for pk, name in study.images.values_list("pk", "name")}
    by_category = partial(_make_category_prediction, categories, options)
    total = study.images.count()
    runs = []
    for model, images in models.items():
        tops = [_top_label(scores) for scores in images.values()]
        class_images = find_answer_images(study, [top for top in tops if top != UNKNOWN])
        make = _make_label_prediction if class_images else by_category
        rows = [make(image, scores) for image, scores in images.items()]
        if not class_images and not any(row.category for row in rows):
            raise TableError(
                f"None of the labels of {model}, such as “{rows[0].guess[:60]}”, is one of "
                "the study's categories. Use their names or their WordNet ids."
            )
        evaluation = Evaluation(study=study, model=model, matches={}, class_images=class_images)
        runs.append((evaluation, rows))
        notes.append(f"Imported {model} for {len(rows):,} of the study's {total:,} images.")
        if class_images:
            notes.append("It answers in people's labels, and is scored by their categories.")
        guesses = (row.guess for row in rows if not row.category and row.guess != UNKNOWN)
        outside = Counter(guess for guess in guesses if not class_images.get(guess))
        if others := [guess for guess, _ in outside.most_common()]:
            examples = ", ".join(f"“{guess[:40]}”" for guess in others[:5])
            more = f" and {len(others) - 5} more" if len(others) > 5 else ""
            notes.append(f"These count as outside the categories: {examples}{more}.")
    with stage_evaluations(runs), write_step():
        if ran := study.evaluations.filter(model__in=list(models)).exclude(network="").first():
            raise TableError(f"{ran} was run here. Give the imported model another name.")
        for evaluation, _ in runs:
            replace_evaluation(evaluation)
    if other_rows:
        notes.append(f"Rows about images that are not in the study were left out: {other_rows:,}.")
    return notes


def _read_table(
    study: Study, name: str, content: bytes, warn: Warn
) -> tuple[dict[str, dict[int, Probabilities]], int]:
    """Return each model's labels for each image, and the number of rows about other images."""
    images = dict(study.images.values_list("name", "pk"))
    paths = study.require_dataset().images.values_list("name", flat=True)
    files = Counter(PurePosixPath(path).name for path in paths)
    images |= {short: pk for path, pk in images.items() if files[short := path.split("/")[-1]] == 1}
    models: dict[str, dict[int, Probabilities]] = defaultdict(dict)
    other_rows = 0
    gaps = NA_VALUES - set(study.categories.values_list("name", flat=True))
    # A row given twice counts once.
    rows: dict[tuple[str, ...], int] = {}
    for line, row in read_rows(
        name, content, ("model", "image", "label"), ("probability",), warn=warn
    ):
        rows.setdefault(tuple(row), line)
    column = ((line, row[3]) for row, line in rows.items())
    numbers = parse_number_column(name, "probability", column)
    for (cells, line), probability in zip(rows.items(), numbers, strict=True):
        model, image, label = (cell.replace("\0", "").strip() for cell in cells[:3])
        where = f"{name}, line {line}"
        if label in gaps:
            continue
        if not label or not 0 < len(model) <= MAX_NAME_LENGTH:
            raise TableError(f"{where}: give a label, and a short name for the model.")
        if (pk := images.get(image.replace("\\", "/"))) is None:
            other_rows += 1
            continue
        scores = models[model].setdefault(pk, {})
        if scores and (label in scores or math.isnan(probability + sum(scores.values()))):
            raise TableError(f"{where}: {model} already has an answer for {image}.")
        scores[label] = probability
        if sum(scores.values()) > 1 + ROUNDING_TOLERANCE:
            raise TableError(f"{where}: the probabilities for {image} add up to more than 1.")
        if len(models) > MAX_MODELS:
            raise TableError(f"{name} has more than {MAX_MODELS} models. Import them in parts.")
    if not models:
        example = next(iter(images), "")
        raise TableError(f"{name} names none of the study's images. One is called “{example}”.")
    return models, other_rows


def _index_categories(categories: Iterable[Category]) -> dict[str, Category]:
    index: dict[str, Category] = {}
    for category in categories:
        index = {_fold(category.name): category, category.concept: category} | index
        index[category.name] = category
    return index


def _make_category_prediction(
    categories: dict[str, Category],
    options: Mapping[int, Iterable[str]],
    image: int,
    scores: Probabilities,
) -> Prediction:
    def find(label: str) -> Category | None:
        match = WORDNET_FOLDER_NAME.fullmatch(label)
        return categories.get(label) or categories.get(match[1] if match else _fold(label) or label)

    sums: dict[str, float] = defaultdict(float)
    for label, probability in scores.items():
        if (category := find(label)) and not math.isnan(probability):
            sums[category.name] += probability
    top = _top_label(scores)
    probabilities = keep_likeliest({name: min(1.0, p) for name, p in sums.items()}, options[image])
    return Prediction(image_id=image, category=find(top), guess=top, probabilities=probabilities)


def _make_label_prediction(image: int, scores: Probabilities) -> Prediction:
    stated = {label: min(1.0, share) for label, share in scores.items() if not math.isnan(share)}
    probabilities = keep_likeliest(stated)
    return Prediction(image_id=image, guess=_top_label(scores), probabilities=probabilities)


def _top_label(scores: Probabilities) -> str:
    return max(sorted(scores), key=lambda label: scores[label])


def _fold(label: str) -> str:
    return fold_text(label.replace("_", " "))
