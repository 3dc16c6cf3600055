"""How many objects each concept of a hierarchy gets, and how long their walks are."""

from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple

from django.db.models import Count

from annotation.hierarchy.category_concepts import match_categories
from annotation.hierarchy.lint import Remark
from annotation.hierarchy.models import Hierarchy
from annotation.hierarchy.tree import THE_REST, Concept, Tree
from annotation.hierarchy.walk import WalkLength, average_walks, find_start


class PlacedCategory(NamedTuple):
    """A category of a hierarchy's dataset: its id, its concept's id and its number of images."""

    pk: int
    concept: str
    images: int


@dataclass(frozen=True)
class ExpectedLengths:
    """The mean walk for an object, with a screen for all siblings and in the paper's way."""

    from_root: WalkLength
    from_label: WalkLength
    paper: WalkLength


@dataclass(frozen=True)
class Traffic:
    """Where objects' walks end, and the share of them that passes through each concept.

    `is_assumed` is true if no dataset says so, and each leaf is taken to be equally common.
    """

    ends: Mapping[str, int]
    shares: Mapping[str, float]
    is_assumed: bool

    def sort_concepts(self, concepts: Iterable[Concept]) -> list[Concept]:
        """Return the concepts, the most travelled first."""
        return sorted(concepts, key=lambda concept: -self.shares[concept.id])

    def sort_remarks(self, remarks: Iterable[Remark]) -> list[Remark]:
        """Return the remarks with those on the most travelled concepts first."""
        return sorted(remarks, key=lambda remark: -self.shares[remark.concept.id])


def place_categories(hierarchy: Hierarchy) -> list[PlacedCategory]:
    """Return those of the dataset's categories that have images, and a concept in the hierarchy."""
    if not hierarchy.dataset:
        return []
    counted = hierarchy.dataset.categories.annotate(size=Count("images")).filter(size__gt=0)
    rows = list(counted.values_list("pk", "name", "concept", "size"))
    concepts = match_categories(hierarchy.tree, {name: synset for _, name, synset, _ in rows})
    return [PlacedCategory(pk, concepts[name], n) for pk, name, _, n in rows if name in concepts]


def measure_traffic(hierarchy: Hierarchy) -> Traffic:
    """Return a hierarchy's traffic, if each image of its dataset is one rightly labelled object."""
    tree, ends = hierarchy.tree, Counter[str]()
    for category in place_categories(hierarchy):
        ends[category.concept] += category.images
    is_assumed = not ends
    if is_assumed:
        ends.update(concept.id for concept in tree if not tree.children(concept.id))
    passing = ends.copy()
    for concept in reversed(list(tree)):
        if concept.parent is not None:
            passing[concept.parent] += passing[concept.id]
    total = ends.total()
    return Traffic(ends, {concept.id: passing[concept.id] / total for concept in tree}, is_assumed)


def measure_lengths(tree: Tree, traffic: Traffic) -> ExpectedLengths:
    """Return how long an object's walk is, on average, for someone who makes no mistake."""
    shape = tuple((concept.id, concept.parent, concept.is_rest) for concept in tree)
    return _measure_shape(shape, tuple(traffic.ends.items()))


def list_needing_attention(
    tree: Tree, remarks: Iterable[Remark], traffic: Traffic
) -> list[Concept]:
    """Return the concepts that have a warning, the most travelled first."""
    warned = {remark.concept.id for remark in remarks if remark.is_warning}
    return traffic.sort_concepts(concept for concept in tree if concept.id in warned)


@lru_cache(16)
def _measure_shape(
    shape: tuple[tuple[str, str | None, bool], ...], ends: tuple[tuple[str, int], ...]
) -> ExpectedLengths:
    """Measure a tree without its texts, so that typing one measures nothing again."""
    concepts = (Concept(id, parent, id, THE_REST * is_rest) for id, parent, is_rest in shape)
    tree = Tree(concepts, absences_last=False)
    unhelped = {(end, ""): count for end, count in ends}
    helped = {(end, find_start(tree, end)): count for end, count in ends}
    return ExpectedLengths(
        average_walks(tree, unhelped, siblings=True),
        average_walks(tree, helped, siblings=True),
        average_walks(tree, unhelped),
    )
