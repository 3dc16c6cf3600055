"""The concept at which a walk should end for each of a dataset's categories."""

from collections import defaultdict
from collections.abc import Mapping

from annotation.hierarchy.tree import Tree
from annotation.lexicon.wordnet import find_synset, has_wordnet
from common.text import fold_name


def match_categories(tree: Tree, categories: Mapping[str, str]) -> dict[str, str]:
    """Return each category's concept, given its WordNet id, which may be empty, by its name.

    That is the one concept with its id, label or synonym, or else the deepest that WordNet puts
    above it. A category is left out if it has none, or if its name could mean several.
    """
    synsets, labels, synonyms = (defaultdict[str, list[str]](list) for _ in range(3))
    for concept in tree:
        if concept.wordnet:
            synsets[concept.wordnet].append(concept.id)
        labels[fold_name(concept.label)].append(concept.id)
        for synonym in set(map(fold_name, concept.synonyms)):
            synonyms[synonym].append(concept.id)

    def match(name: str, synset: str) -> str:
        named = labels.get(fold_name(name)) or synonyms.get(fold_name(name), [])
        if same := synsets.get(synset):
            return _only(same) or _only([concept for concept in named if concept in same])
        above = [id for ancestor in _list_ancestors(synset) for id in synsets.get(ancestor, ())]
        genus = max(sorted(above), key=lambda id: len(tree.path(id)), default="")
        # The crane that is a bird is not the concept of that name among the machines.
        named = [id for id in named if not genus or tree[genus] in tree.path(id)]
        return _only(named) or genus or (name if name in tree and not named else "")

    matches = {name: match(name, synset) for name, synset in categories.items()}
    return {name: concept for name, concept in matches.items() if concept}


def _only(concepts: list[str]) -> str:
    return concepts[0] if len(concepts) == 1 else ""


def _list_ancestors(id: str) -> frozenset[str]:
    synset = find_synset(id) if id and has_wordnet() else None
    return synset.ancestors if synset else frozenset()
