"""Running a model over a folder of category folders, with no database."""

from dataclasses import dataclass
from pathlib import Path

from tqdm import tqdm

from annotation.datasets.layouts import PlacedFile, place_files
from annotation.datasets.naming import UNKNOWN, name_category
from annotation.datasets.sources import EXPECTED, SourceError, list_folder
from inference.availability import ModelError
from inference.opening import open_local
from inference.predicting import HELD_OUT_ONLY, guess_categories, match_network
from inference.sources import Source, find_digest

COLUMNS = ("model", "image", "label", "guess", "concept")
PROBABILITY_COLUMNS = ("model", "image", "label", "probability")


@dataclass(frozen=True)
class FolderPredictions:
    rows: list[tuple[str, ...]]
    probabilities: list[tuple[str, str, str, str]]
    right: int
    warnings: list[str]


def list_categorised(folder: Path) -> tuple[list[PlacedFile], dict[str, str]]:
    """The files, and each category folder's WordNet id, where its name gives one."""
    files = list(place_files(list_folder(folder)))
    folders = sorted({placed.folder for placed in files} - {""})
    if not folders:
        raise SourceError(f"{folder} has no category folders with files. {EXPECTED}")
    return files, {name: name_category(name)[1] for name in folders}


def evaluate_folder(folder: Path, model: str, *, exact: bool = False) -> FolderPredictions:
    every, categories = list_categorised(folder)
    network = open_local(model)
    matches, name, files = match_network(network, categories), network.name, every
    warnings = [
        f"{name} has no class for “{category}”, and so can't be right on its images."
        for category, classes in matches.items()
        if not classes
    ]
    if network.seen:
        files = [f for f in every if find_digest(Source(f.name, f.read)) not in network.seen]
    if not files:
        raise ModelError(f"{name} was trained on all of these images, so none can test it.")
    if len(files) < len(every):
        warnings.append(f"Left out {len(every) - len(files)} images that {name} was trained on.")
        name += HELD_OUT_ONLY
    sources = [Source(placed.name, placed.read) for placed in files]
    with tqdm(total=len(files), unit="image", disable=None) as bar:
        guesses, problems = guess_categories(
            network, matches, sources, lambda done: bar.update(done - bar.n), exact=exact
        )
    warnings += [f"Skipped {problem}." for problem in problems]
    if not guesses:
        raise SourceError(f"{folder} holds no picture that can be read. {warnings[-1]}")
    return FolderPredictions(
        [(name, files[g.index].name, g.category or UNKNOWN, g.name, g.concept) for g in guesses],
        [
            (name, files[guess.index].name, label, f"{probability:.6g}")
            for guess in guesses
            for label, probability in guess.probabilities.items()
        ],
        sum(guess.category == files[guess.index].folder for guess in guesses),
        warnings,
    )
