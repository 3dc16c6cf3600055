"""Evaluating and training on a folder of category folders, with no database."""

import hashlib
import json
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import asdict, astuple, dataclass, fields, replace
from pathlib import Path
from typing import Any

from tqdm import tqdm

from annotation.datasets.layouts import CategorisedFile, parse_category_name
from annotation.datasets.readings import FOLDERS, Survey
from annotation.datasets.sources import LAYOUT_HINT, SourceError, list_folder
from common.formatting import format_percent
from common.sentinels import UNKNOWN
from common.tables import TableError, format_csv, read_rows
from common.text import Warn, ignore
from inference.catalog import require_cnn_extra
from inference.errors import ModelError
from inference.folder_splits import split_folder
from inference.metrics import EpochMetrics, HoldoutResult
from inference.model_config import ModelConfig
from inference.participants.workload import collect_shortlists
from inference.prediction import (
    HELD_OUT_SUFFIX,
    TopPrediction,
    match_network_classes,
    match_own_classes,
    predict_categories,
)
from inference.provenance import exclude_trained, find_class_images, reencoded_digest
from inference.recipes import TrainingConfig
from inference.registry import load_local
from inference.sources import ImageSource, file_digest
from inference.splits import DataSplit

STUDY_FOLDER_SIGNS = (
    *("study.json", "model_replies.csv", "images.csv"),
    *("grouping.csv", "naming.csv", "classification.csv", "walks.csv"),
)
PREDICTION_COLUMNS = ("model", "image", "label", "guess", "concept")
PROBABILITY_COLUMNS = ("model", "image", "label", "probability")
CLASS_COLUMNS = ("model", "label", "image")
CHECKPOINT_FILE, HISTORY_FILE = "checkpoint", "history.csv"


@dataclass(frozen=True)
class FolderPredictions:
    """The rows of a model's tables for a folder of images.

    A model that answers in people's labels has `class_images`, and no count of `right` ones.
    """

    rows: list[tuple[str, str, str, str, str]]
    probabilities: list[tuple[str, str, str, str]]
    right: int | None
    class_images: list[tuple[str, str, str]]
    warnings: list[str]


class FolderCheckpointStore:
    """Keeps a training's checkpoint and history in its output folder.

    A checkpoint is a line of JSON, which identifies the training, and then the trainer's state.
    """

    def __init__(
        self, out: Path, split: DataSplit, training: TrainingConfig, log: Callable[[str], None]
    ) -> None:
        self._out, self._log, self._logged_epochs = out, log, 0
        examples = [(example.digest, example.label) for example in split.training]
        self._key = hashlib.sha256(json.dumps([asdict(training), examples]).encode()).hexdigest()

    def log_history(self, history: Sequence[EpochMetrics]) -> None:
        """Write history.csv, and log the epochs that are new."""
        header = ["epoch", *(field.name for field in fields(EpochMetrics))]
        rows = [(number, *astuple(epoch)) for number, epoch in enumerate(history, 1)]
        (self._out / HISTORY_FILE).write_text(format_csv(header, rows), encoding="utf-8")
        for number, epoch in enumerate(history[self._logged_epochs :], self._logged_epochs + 1):
            accuracy = format_percent(epoch.held_out_accuracy)
            self._log(f"Epoch {number}: loss {epoch.loss:.3f}, held out {accuracy}")
        self._logged_epochs = len(history)

    def save(self, history: Sequence[EpochMetrics], checkpoint: bytes) -> None:
        """Replace the checkpoint atomically."""
        head = json.dumps({"key": self._key, "history": [asdict(epoch) for epoch in history]})
        partial = self._out / f"{CHECKPOINT_FILE}.partial"
        partial.write_bytes(head.encode() + b"\n" + checkpoint)
        partial.replace(self._out / CHECKPOINT_FILE)

    def load(self) -> tuple[list[EpochMetrics], bytes] | None:
        """Return the last checkpoint, if any. Refuse that of another training."""
        path = self._out / CHECKPOINT_FILE
        if not path.exists():
            return None
        head, _, state = path.read_bytes().partition(b"\n")
        if self._key.encode() not in head:
            raise ModelError(
                f"{path} is of a training with other pictures or settings. Delete it, or choose "
                "another folder with --out."
            )
        history = [EpochMetrics(**epoch) for epoch in json.loads(head)["history"]]
        self._logged_epochs = len(history)
        self._log(f"Going on after epoch {len(history)}")
        return history, state


def read_shortlists_beside(table: Path) -> dict[str, tuple[str, ...]]:
    """Return people's options for each image, if the table's folder has a shortlists.csv."""
    if not (path := table.with_name("shortlists.csv")).exists():
        return {}
    rows = read_columns(path, ("image", "options"))
    try:
        return collect_shortlists(
            (image, map(str, json.loads(cell))) for image, cell in rows if cell
        )
    except (ValueError, TypeError):
        raise TableError(
            f'{path.name}: write the options as a list, like ["lemon", "lime"].'
        ) from None


def write_predictions(
    predictions: FolderPredictions, out: Path, probabilities: Path | None
) -> Path:
    """Write the tables that `analyze` reads, and return the path of class_images.csv.

    In a study folder other models' rows stay, since some may have been paid for.
    """
    model = predictions.rows[0][0]
    for table, columns, rows in (
        (out, PREDICTION_COLUMNS, predictions.rows),
        (probabilities, PROBABILITY_COLUMNS, predictions.probabilities),
    ):
        if table and any(table.with_name(name).exists() for name in STUDY_FOLDER_SIGNS):
            replace_model_rows(table, columns, model, rows)
        elif table:
            table.write_text(format_csv(columns, rows), encoding="utf-8")
    path = out.with_name("class_images.csv")
    replace_model_rows(path, CLASS_COLUMNS, model, predictions.class_images)
    return path


def replace_model_rows(
    path: Path, columns: Sequence[str], model: str, rows: Sequence[Sequence[str]]
) -> None:
    """Write a model's rows of a table. Other models' stay: their predictions may lie beside it."""
    earlier = read_columns(path, columns[:3], columns[3:]) if path.exists() else []
    others = [row for row in earlier if row[0] != model]
    if rows or len(others) < len(earlier):
        path.write_text(format_csv(columns, [*others, *rows]), encoding="utf-8")


def evaluate_folder(
    folder: Path, model: str, shortlists: Mapping[str, Iterable[str]], *, exact: bool = False
) -> FolderPredictions:
    """Classify a folder's images, less any that the model was trained on.

    `shortlists` has people's options, by the name of each image that had any.
    """
    warnings: list[str] = []
    all_files, categories = list_category_files(folder, warnings.append)
    network = load_local(model)
    name, config, trained = network.name, network.config, set(network.config.training_digests)
    identities = [(f.name, f.folder, _known_digest(f, config, trained)) for f in all_files]
    classes = find_class_images(config, identities)
    matches = match_own_classes(network) if classes else match_network_classes(network, categories)
    warnings += [network.gpu_problem] if network.gpu_problem else []
    warnings += [
        f"{name} has no class for “{category}”, and so can't be right on its images."
        for category, indices in matches.items()
        if not indices
    ]
    files = exclude_trained(all_files, identities, config, name, _make_source)
    if excluded := len(all_files) - len(files):
        warnings.append(f"Left out {excluded} images that {name} was trained on.")
        name += HELD_OUT_SUFFIX
    sources = [_make_source(file) for file in files]
    with tqdm(total=len(files), unit="image", disable=None) as bar:
        tops, problems = predict_categories(
            network,
            matches,
            sources,
            lambda done: bar.update(done - bar.n),
            exact=exact,
            shortlists=[shortlists.get(file.name, ()) for file in files],
        )
    return tabulate_predictions(folder, name, files, tops, problems, classes, warnings)


def tabulate_predictions(
    folder: Path,
    name: str,
    files: Sequence[CategorisedFile],
    tops: Sequence[TopPrediction],
    problems: Sequence[str],
    classes: Mapping[str, Sequence[str]],
    warnings: Sequence[str],
) -> FolderPredictions:
    """Return the rows of a model's predictions. `classes` has the images of people's labels."""
    warnings = [*warnings, *(f"Skipped {problem}." for problem in problems)]
    if not tops:
        raise SourceError(f"{folder} holds no picture that can be read. {warnings[-1]}")
    rows, probabilities = [], []
    for top in tops:
        image = files[top.index].name
        rows.append((name, image, top.category or UNKNOWN, top.name, top.concept))
        probabilities += [(name, image, c, f"{p:.6g}") for c, p in top.probabilities.items()]
    right = None if classes else sum(top.category == files[top.index].folder for top in tops)
    class_rows = [(name, label, image) for label, images in classes.items() for image in images]
    return FolderPredictions(rows, probabilities, right, class_rows, warnings)


def train_on_folder(
    folder: Path,
    out: Path,
    training: TrainingConfig,
    log: Callable[[str], None],
    labels: Path | None = None,
    simulated: bool = False,
) -> HoldoutResult:
    """Train a model on a folder, or on a table of its labels, and write it to `out`."""
    require_cnn_extra()
    from inference.engine.fit import fit

    files, concepts = list_category_files(folder, log)
    split = split_folder(folder, files, concepts, labels, training.seed, log)
    split = replace(split, simulated=split.simulated or simulated)
    split.validate()
    out.mkdir(parents=True, exist_ok=True)
    with tqdm(unit="image", disable=None, leave=False) as bar:

        def progress(step: str, done: int, total: int) -> None:
            bar.total, bar.desc = total, step
            bar.update(done - bar.n)

        def log_below_bar(line: str) -> None:
            bar.clear()
            log(line)

        store = FolderCheckpointStore(out, split, training, log_below_bar)
        result = fit(out.resolve().name, split, training, store, progress)
    for name, content in result.files.items():
        (out / name).write_bytes(content)
    (out / CHECKPOINT_FILE).unlink(missing_ok=True)
    return result.holdout


def list_category_files(
    folder: Path, warn: Warn = ignore
) -> tuple[list[CategorisedFile], dict[str, str]]:
    """Return the files, and each category's WordNet id where its name or its table gives one."""
    survey = Survey(list_folder(folder))
    # Beside category folders, a relabelled dataset's table has the new labels, not the categories.
    reading = survey.choose(FOLDERS if survey.has_category_folders else "")
    for note in (*survey.notes, f"Categories: {reading.title}.") if reading.tables else ():
        warn(note)
    # Training reads from a metadata.csv who gave each label.
    used = {path for path in reading.tables if path.name != "metadata.csv"}
    files = [survey.categorise(file, reading) for file in survey.files if file.path not in used]
    concepts = {file.folder: file.concept for file in files if file.folder}
    if not concepts:
        raise SourceError(f"{folder} has no category folders with files. {LAYOUT_HINT}")
    return files, {
        name: concepts[name] or parse_category_name(name)[1] for name in sorted(concepts)
    }


def _make_source(file: CategorisedFile) -> ImageSource:
    return ImageSource(file.name, file.read)


def _known_digest(file: CategorisedFile, config: ModelConfig, trained: set[str]) -> str:
    """Return the digest by which the model may know the file: its own, or that of a copy of it."""
    source = _make_source(file)
    digest = file_digest(source) if trained else ""
    return reencoded_digest(source) if config.saw_copies and digest not in trained else digest


def read_columns(
    path: Path, required: Sequence[str], optional: Sequence[str] = (), warn: Warn = ignore
) -> list[Any]:
    return [
        row for _, row in read_rows(path.name, path.read_bytes(), required, optional, warn=warn)
    ]


def is_named(label: str) -> bool:
    """Return False for what `analyze` writes where people found no name, such as `unnamed 2`."""
    return label.rstrip("0123456789 ") not in (UNKNOWN, "unnamed") and bool(label.strip())
