"""Running a pretrained model over a folder of category folders, with no database."""

import io
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from PIL import Image
from tqdm import tqdm

from annotation.datasets.naming import UNKNOWN, name_category
from annotation.datasets.pictures import PictureError, open_picture
from annotation.datasets.sources import EXPECTED, PlacedFile, SourceError, list_folder, place_files
from inference.predicting import Predictor

COLUMNS = ("model", "image", "label", "guess", "concept")


@dataclass(frozen=True)
class FolderPredictions:
    rows: list[tuple[str, ...]]
    right: int
    warnings: list[str]


def evaluate_folder(folder: Path, model: str) -> FolderPredictions:
    files = place_files(list_folder(folder))
    folders = sorted({placed.folder for placed in files} - {""})
    if not folders:
        raise SourceError(f"{folder} has no category folders with files. {EXPECTED}")
    predictor = Predictor(model, {name: name_category(name)[1] for name in folders})
    name = predictor.network.name
    warnings = [
        f"{name} has no class for “{category}”, and so can't be right on its images."
        for category, classes in predictor.matches.items()
        if not classes
    ]

    def read_pictures() -> Iterator[tuple[PlacedFile, Image.Image]]:
        for placed in tqdm(files, unit="image", disable=None):
            try:
                yield placed, open_picture(io.BytesIO(placed.read()))
            except PictureError as error:
                warnings.append(f"Skipped {placed.name}: {error}.")

    guesses = list(predictor.guess(read_pictures()))
    if not guesses:
        raise SourceError(f"{folder} holds no picture that can be read. {warnings[-1]}")
    return FolderPredictions(
        [
            (name, g.key.name, g.category or UNKNOWN, g.top_class.names[0], g.top_class.concept)
            for g in guesses
        ],
        sum(guess.category == guess.key.folder for guess in guesses),
        warnings,
    )
