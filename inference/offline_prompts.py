"""Evaluating an open-vocabulary model on a folder of category folders, with no database."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from tqdm import tqdm

from annotation.datasets.layouts import CategorisedFile, parse_category_name
from common.tables import NA_VALUES, TableError, fold_text
from common.text import Warn, clean_line
from inference.embeddings.compute import embed_files
from inference.embeddings.store import Embeddings
from inference.hub import require_capability
from inference.offline import (
    FolderPredictions,
    evaluate_folder,
    is_named,
    list_category_files,
    read_columns,
    replace_model_rows,
    tabulate_predictions,
)
from inference.prompts import (
    PEOPLE_LABELS_SUFFIX,
    clean_template,
    default_template,
    fill_template,
    make_prompt_refusal,
    word_categories,
    word_labels,
)
from inference.sources import ImageSource
from inference.zero_shot import embed_exactly, make_weights, predict_labels


class PromptRow(NamedTuple):
    """A row of prompts.csv."""

    model: str
    label: str
    prompt: str
    template: str


def evaluate_any_model(
    folder: Path,
    model: str,
    shortlists: Mapping[str, Iterable[str]],
    *,
    exact: bool = False,
    template: str = "",
    names: Path | None = None,
    labels: Path | None = None,
) -> tuple[FolderPredictions, list[PromptRow]]:
    """Classify a folder's images, and return the prompts too if the model takes any.

    It is asked by the folders' names, by a table of other `names`, or by people's `labels`.
    `shortlists` has people's options, by the name of each image that had any.
    """
    info = None if Path(model).exists() else require_capability(model, "classify")
    if info is None or info.kind != "open-vocabulary":
        if template or names or labels:
            raise make_prompt_refusal(model)
        return evaluate_folder(folder, model, shortlists, exact=exact), []
    template = clean_template(template) or default_template("")
    warnings: list[str] = []
    files, concepts = list_category_files(folder, warnings.append)
    name, words, classes = info.name, word_categories(concepts), {}
    if names:
        name = f"{name} (names in {names.stem})"
        words = words | _read_names(names, concepts, warnings.append)
    elif labels:
        classes = _read_label_images(labels, files, warnings.append)
        name, words = name + PEOPLE_LABELS_SUFFIX, word_labels(classes, words)
    prompts = fill_template(template, words)
    weights = make_weights(info.name, prompts)
    embeddings = _embed(info.name, files, exact)
    options = [shortlists.get(file.name, ()) for file in files]
    tops = predict_labels(list(prompts), weights, embeddings, options)
    from inference.engine.devices import find_gpu_problem

    warnings += filter(None, [find_gpu_problem()])
    predictions = tabulate_predictions(
        folder, name, files, tops, embeddings.skipped, classes, warnings
    )
    return predictions, [PromptRow(name, *pair, template) for pair in prompts.items()]


def write_prompts(out: Path, model: str, prompts: Sequence[PromptRow]) -> Path:
    """Write a model's rows of the prompts.csv beside its predictions, and return that path."""
    path = out.with_name("prompts.csv")
    replace_model_rows(path, PromptRow._fields, model, prompts)
    return path


def _embed(model: str, files: Sequence[CategorisedFile], exact: bool) -> Embeddings:
    sources = [ImageSource(file.name, file.read) for file in files]
    with tqdm(total=len(files), unit="image", disable=None) as bar:
        if exact:
            return embed_exactly(model, sources, lambda done: bar.update(done - bar.n))
        return embed_files(model, sources, lambda step, done, total: bar.update(done - bar.n))


def _read_names(table: Path, concepts: Mapping[str, str], warn: Warn) -> dict[str, str]:
    """Return the name that the table gives each folder, which it may call as a dataset would."""
    folders = {fold_text(parse_category_name(folder)[0]): folder for folder in concepts}
    folders |= {fold_text(folder): folder for folder in concepts}
    names: dict[str, str] = {}
    for category, cell in read_columns(table, ("category", "name"), warn=warn):
        if not (name := clean_line(cell)) or name in NA_VALUES:
            continue
        where = f"{table.name} names “{category[:100]}”"
        if not (folder := category if category in concepts else folders.get(fold_text(category))):
            raise TableError(f"{where}, which is no category's folder.")
        if names.setdefault(folder, name) != name:
            raise TableError(f"{where} twice, and not alike. Keep one row.")
    return names


def _read_label_images(
    table: Path, files: Sequence[CategorisedFile], warn: Warn
) -> dict[str, list[str]]:
    """Return the images that have each of people's labels, by path or else by file name."""
    labels, images = dict(read_columns(table, ("image", "label"), warn=warn)), defaultdict(list)
    for file in files:
        if is_named(label := labels.get(file.name, labels.get(file.file.path.name, ""))):
            images[label].append(file.name)
    if not images:
        raise TableError(f"{table.name} gives none of these pictures a label.")
    return dict(images)
