"""A network's predictions, in terms of a dataset's categories."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from heapq import nlargest
from typing import TYPE_CHECKING

from annotation.lexicon import load_lexicon
from inference.class_matching import correct_matches, match_classes
from inference.errors import ModelError
from inference.sources import ImageSource

if TYPE_CHECKING:
    from inference.engine.network import Network

TOP_K = 25
HELD_OUT_SUFFIX = " (held-out images only)"

ClassMatches = dict[str, list[int]]


@dataclass(frozen=True)
class TopPrediction:
    """An image's top class, and the probabilities of its likeliest categories.

    `category` is None where the top class lies in none. Shards store these fields by name.
    """

    index: int
    category: str | None
    name: str
    concept: str
    probabilities: dict[str, float]


def keep_likeliest(shares: Mapping[str, float], options: Iterable[str] = ()) -> dict[str, float]:
    """Return the highest probabilities, in order, and the highest among a short list's `options`.

    That option is the model's answer to the question that people had, however low it ranks.
    """
    kept = nlargest(TOP_K, shares, key=shares.__getitem__)
    if offered := [name for name in sorted(options) if name in shares]:
        kept.append(max(offered, key=shares.__getitem__))
    return {name: shares[name] for name in kept}


def match_network_classes(
    network: "Network",
    categories: Mapping[str, str],
    corrections: Mapping[str, list[str]] | None = None,
) -> ClassMatches:
    """Return the indices of a network's classes within each category.

    `categories` maps names to WordNet ids, which may be empty.
    """
    if not network.classes:
        raise ModelError(
            f"{network.name} has no named classes, so its guesses can't be matched to "
            "categories. Choose a model whose name ends in “in1k”, or train its last layer."
        )
    lexicon = load_lexicon()
    matches = match_classes(categories, network.classes, lexicon)
    matches = correct_matches(matches, corrections or {}, network.classes, lexicon)
    if not any(matches.values()):
        raise ModelError(
            f"None of the categories is among the classes of {network.name}, so it could never "
            "be right. Name the folders in English or by their WordNet ids, or train a model."
        )
    return matches


def match_own_classes(network: "Network") -> ClassMatches:
    """Return matches in which each class counts as itself, for a model in people's labels."""
    matches: ClassMatches = {}
    for index, model_class in enumerate(network.classes):
        matches.setdefault(model_class.name, []).append(index)
    return matches


def predict_categories(
    network: "Network",
    matches: ClassMatches,
    sources: Sequence[ImageSource],
    progress: Callable[[int], object],
    *,
    exact: bool = False,
    shortlists: Sequence[Iterable[str]] = (),
) -> tuple[list[TopPrediction], list[str]]:
    """Return each picture's prediction, and what is wrong with each that got none.

    `progress` is told how many are done. `shortlists` has people's options for each source.
    """
    # Web workers import this module, and would each pay 10 MB for NumPy.
    import numpy as np

    names: list[str] = sorted(name for name, indices in matches.items() if indices)
    owners = np.full(len(network.classes), len(names))
    for number, name in enumerate(names):
        owners[matches[name]] = number
    predictions: list[TopPrediction] = []
    problems: list[str] = []
    for batch in network.classify(sources, exact=exact):
        problems += [f"{sources[index].name}: {why}" for index, why in batch.problems.items()]
        for position, index in enumerate(batch.indices):
            row = batch.values[position]
            sums = np.bincount(owners, row, len(names) + 1)[:-1].clip(0, 1)
            owner, top = owners[row.argmax()], network.classes[row.argmax()]
            category = names[owner] if owner < len(names) else None
            shares = dict(zip(names, sums.tolist(), strict=True))
            probabilities = keep_likeliest(shares, shortlists[index] if shortlists else ())
            predictions.append(TopPrediction(index, category, top.name, top.concept, probabilities))
        progress(len(predictions) + len(problems))
    return sorted(predictions, key=lambda prediction: prediction.index), problems
