"""Which of a model's classes lie within each of a dataset's categories."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from annotation.lexicon import Lexicon


@dataclass(frozen=True)
class ModelClass:
    concept: str
    names: tuple[str, ...]


def match_classes(
    categories: Mapping[str, str], classes: Sequence[ModelClass], lexicon: Lexicon
) -> dict[str, list[int]]:
    """Map each category's name (given with its concept, if known) to indices of `classes`.

    A category is found by its WordNet id, else by a class of its name, else by the name's main
    sense. It covers the classes at and below that concept, as "bird" covers every bird. A class
    under two categories goes to the nearer one.
    """
    by_name: dict[str, list[tuple[int, str]]] = {}
    for model_class in classes:
        for rank, name in enumerate(model_class.names):
            by_name.setdefault(_squeeze(name), []).append((min(rank, 1), model_class.concept))
    owners: dict[str, str] = {}
    for category, concept in sorted(categories.items(), key=lambda pair: (not pair[1], pair[0])):
        for found in [concept] if concept else _find_concepts(category, by_name, lexicon):
            owners.setdefault(found, category)
    matches: dict[str, list[int]] = {category: [] for category in categories}
    for index, model_class in enumerate(classes):
        concept = model_class.concept
        if above := owners.keys() & {concept, *lexicon.ancestors(concept)}:
            nearest = min(above, key=lambda top: (lexicon.distance(concept, top) or 0, top))
            matches[owners[nearest]].append(index)
    return matches


def _find_concepts(
    category: str, by_name: Mapping[str, list[tuple[int, str]]], lexicon: Lexicon
) -> list[str]:
    main = [concept] if (concept := lexicon.find_main_concept(category)) else []
    named = by_name.get(_squeeze(category)) or by_name.get(
        _squeeze(lexicon.find_singular(category) or ""), []
    )
    # "Missile" is one class's own name, which outranks a class that has it as a second name.
    first = [concept for rank, concept in named if rank == 0]
    return first or [concept for _, concept in named] + main


def _squeeze(name: str) -> str:
    return re.sub(r"[\W_]", "", name.casefold())
