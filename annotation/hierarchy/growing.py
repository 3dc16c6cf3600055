"""Cutting concepts from WordNet: a synset's subtree, to a depth."""

from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass, replace

from annotation.hierarchy.changes import change_tree, make_ids
from annotation.hierarchy.drafting import draft_differentia
from annotation.hierarchy.editing import put
from annotation.hierarchy.models import Change, Hierarchy
from annotation.hierarchy.size import MAX_CONCEPTS, check_size
from annotation.hierarchy.tree import Concept, HierarchyError, Tree
from annotation.hierarchy.wording import Names
from annotation.lexicon.synsets import Synset, find_synset


@dataclass(frozen=True)
class Branch:
    synset: Synset
    parent: str | None
    depth: int


def list_levels(top: Synset) -> list[list[Branch]]:
    """The subtree level by level, ending with the first that takes it past the limit.

    A synset with two parents stands once, under the one that is met first.
    """
    levels, seen = [[Branch(top, None, 0)]], {top.id}
    while len(seen) <= MAX_CONCEPTS:
        level = []
        for above in levels[-1]:
            fresh = [child for child in above.synset.children if child.id not in seen]
            seen.update(child.id for child in fresh)
            level += [Branch(child, above.synset.id, len(levels)) for child in fresh]
        if not level:
            break
        levels.append(level)
    return levels


def list_branches(top: Synset, depth: int) -> list[Branch]:
    """Each synset before its hyponyms."""
    flat = [branch for level in list_levels(top)[: depth + 1] for branch in level]
    check_size(len(flat))
    branches = {branch.synset.id: branch for branch in flat}
    outline = Tree(Concept(id, branch.parent, id) for id, branch in branches.items())
    return [branches[concept.id] for concept in outline]


def take_subtree(top: Synset, depth: int, keep: Collection[str] | None = None) -> Tree:
    """With `keep`, only the top and those synsets; the levels between them are skipped."""
    branches = list_branches(top, depth)
    kept = {top.id, *(keep if keep is not None else (b.synset.id for b in branches))}
    return Tree(draft_concepts(_convert(branches, kept, None, {}, make_ids())))


def graft_subtree(
    hierarchy: Hierarchy, id: str, top: Synset, depth: int, keep: Collection[str]
) -> Change:
    """Add synsets below a concept. One that the hierarchy has stays, and takes its new kinds."""
    branches = list_branches(top, depth)

    def graft(tree: Tree) -> Tree:
        held = {concept.wordnet: concept.id for concept in (*tree, tree[id])}
        added = _convert(branches, {top.id, *keep}, id, held, make_ids(hierarchy.last_id))
        if not added:
            raise HierarchyError("Tick at least one concept that the hierarchy doesn't have yet.")
        return put(tree, *draft_concepts(added, tree))

    return change_tree(hierarchy, id, graft, "Added concepts from WordNet below “{}”")


def make_concept(id: str, parent: str | None, synset: Synset, names: Iterable[str] = ()) -> Concept:
    """`names` go before WordNet's own, and the first of all is the label."""
    distinct: dict[str, str] = {}
    for name in (*names, *synset.lemmas):
        distinct.setdefault(name.casefold(), name)
    label, *synonyms = distinct.values()
    return Concept(id, parent, label, wordnet=synset.id, synonyms=tuple(synonyms))


def draft_concepts(concepts: list[Concept], others: Iterable[Concept] = ()) -> list[Concept]:
    """Give a differentia to each concept that has a synset."""
    labels = Names(concept.label for concept in (*concepts, *others))
    return [
        replace(concept, differentia=draft_differentia(synset, labels))
        if (synset := find_synset(concept.wordnet))
        else concept
        for concept in concepts
    ]


def _convert(
    branches: list[Branch],
    keep: Collection[str],
    parent: str | None,
    held: dict[str, str],
    ids: Iterator[str],
) -> list[Concept]:
    # For each synset, the concept that its hyponyms go under.
    places: dict[str | None, str | None] = {None: parent}
    concepts = []
    for branch in branches:
        synset = branch.synset
        places[synset.id] = held.get(synset.id, places[branch.parent])
        if synset.id in keep and synset.id not in held:
            concepts.append(make_concept(next(ids), places[branch.parent], synset))
            places[synset.id] = concepts[-1].id
    return concepts
