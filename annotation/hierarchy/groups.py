"""A dataset's categories under a few broad kinds (CRT paper, Figure 6)."""

from collections.abc import Mapping
from dataclasses import dataclass

from annotation.hierarchy.covering import cover_categories, match_categories
from annotation.hierarchy.tree import Concept

# A kind that holds more of the categories than both of these is divided, if WordNet allows.
FEW, LARGEST_SHARE = 3, 1 / 3


@dataclass(frozen=True)
class Group:
    """`is_rest` where the kind has further categories, in narrower groups. No `kind`: unknown."""

    kind: str
    categories: list[str]
    is_rest: bool = False


def group_categories(categories: Mapping[str, str]) -> list[Group]:
    """Each name stands once, by its likeliest sense. The largest group comes first."""
    senses = {match.name: next(iter(match.senses), None) for match in match_categories(categories)}
    unknown = [Group("", [name for name, sense in senses.items() if sense is None])]
    known = {name: sense for name, sense in senses.items() if sense}
    if not known:
        return [group for group in unknown if group.categories]
    tree = cover_categories(known)

    def list_names(concept: Concept) -> list[str]:
        below = {kind.wordnet for kind in tree.subtree(concept.id)}
        return [name for name, sense in known.items() if sense.id in below]

    groups, waiting = [], [tree.root]
    for concept in waiting:
        names, parts = list_names(concept), []
        if len(names) > max(FEW, LARGEST_SHARE * len(known)):
            parts = [child for child in tree.children(concept.id) if len(list_names(child)) > 1]
        waiting += parts
        taken = {name for part in parts for name in list_names(part)}
        groups.append(Group(concept.label, [n for n in names if n not in taken], bool(parts)))
    groups.sort(key=lambda group: (group.is_rest, -len(group.categories), group.kind))
    return [group for group in (*groups, *unknown) if group.categories]
