"""Saving the classificationist's edits, and undoing them.

Typed text is no change of its own. Undoing restores a shape, and keeps what was typed since.
"""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace
from itertools import count

from django.conf import settings
from django.db import transaction

from annotation.hierarchy import editing
from annotation.hierarchy.concepts import list_optional_columns, tidy
from annotation.hierarchy.lifecycle import lock_hierarchy, store_tree
from annotation.hierarchy.models import Change, Hierarchy
from annotation.hierarchy.tree import Concept, HierarchyError, Tree

UNDO_DEPTH = 50
# Each edit that needs only a concept, with what it is called afterwards.
EDITS: dict[str, tuple[Callable[[Tree, str], Tree], str]] = {
    "prune": (editing.prune, "Removed “{}”"),
    "prune-below": (editing.prune_below, "Removed all below “{}”"),
    "skip": (editing.skip, "Skipped the level “{}”"),
    "make-root": (editing.make_root, "Made “{}” the root"),
    "earlier": (lambda tree, id: editing.shift(tree, id, -1), "Put “{}” earlier"),
    "later": (lambda tree, id: editing.shift(tree, id, 1), "Put “{}” later"),
}


def list_languages() -> dict[str, str]:
    """The names of the languages that a hierarchy can be translated into, by their codes."""
    others = (pair for pair in settings.LANGUAGES if pair[0] != settings.LANGUAGE_CODE)
    return {code: name.partition(" (")[0] for code, name in others}


def make_ids(last: int = 0) -> Iterator[str]:
    return (f"c{number}" for number in count(last + 1))


@transaction.atomic
def change_tree(hierarchy: Hierarchy, id: str, edit: Callable[[Tree], Tree], said: str) -> Change:
    """`said` describes the edit, with {} for the label of the concept that it is about."""
    before = lock_hierarchy(hierarchy)
    description = said.format(before[id].label)
    store_tree(hierarchy, edit(before))
    changes = hierarchy.changes
    changes.filter(undone=True).delete()
    old = list(changes.reverse().values_list("pk", flat=True)[UNDO_DEPTH - 1 :])
    changes.filter(pk__in=old).delete()
    return changes.create(description=description, concepts=before.to_json())


def apply_edit(hierarchy: Hierarchy, id: str, name: str, parent: str = "") -> Change:
    if name == "move":
        return change_tree(hierarchy, id, lambda tree: editing.move(tree, id, parent), "Moved “{}”")
    if name not in EDITS:
        raise HierarchyError("There is no such edit. Load the page again.")
    edit, said = EDITS[name]
    return change_tree(hierarchy, id, lambda tree: edit(tree, id), said)


def add_concept(hierarchy: Hierarchy, id: str, label: str, *, above: bool = False) -> str:
    """Add a kind of the concept, or a level above it. Returns the new concept's id."""
    if not tidy(label):
        raise HierarchyError("Type a label for the new concept.")

    def add(tree: Tree) -> Tree:
        new = Concept(next(make_ids(hierarchy.last_id)), id, tidy(label))
        return editing.add_above(tree, id, new) if above else editing.put(tree, new)

    change_tree(hierarchy, id, add, f"Added a concept {'above' if above else 'below'} “{{}}”")
    return f"c{hierarchy.last_id}"


@transaction.atomic
def rewrite_concept(hierarchy: Hierarchy, id: str, texts: Mapping[str, str]) -> None:
    """`texts` has some of hierarchy.csv's columns. The rest may be a colleague's, and stay."""
    tree = lock_hierarchy(hierarchy)
    concept, languages = tree[id], sorted({*list_languages(), *tree.languages})
    columns = ("label", "differentia", *list_optional_columns(languages))
    row = dict(zip(("concept", "parent", *columns), concept.to_row(languages), strict=True))
    row |= {column: texts[column] for column in columns if column in texts}
    # Someone who has emptied the label to type another must not lose the other fields.
    row["label"] = tidy(row["label"]) or concept.label
    rewritten = replace(Concept.from_row(row), examples=concept.examples)
    store_tree(hierarchy, editing.put(tree, rewritten))


def find_change(hierarchy: Hierarchy, *, undone: bool) -> Change | None:
    """The change that would be undone next, or the undone one that would be made again."""
    changes = hierarchy.changes.filter(undone=undone).defer("concepts")
    return changes.first() if undone else changes.last()


@transaction.atomic
def revert_change(hierarchy: Hierarchy, pk: int) -> Change:
    """Undo or redo it. Naming it keeps a stale page from undoing a colleague's later work."""
    now = lock_hierarchy(hierarchy)
    change = hierarchy.changes.filter(pk=pk).first()
    if change is None or change != find_change(hierarchy, undone=change.undone):
        raise HierarchyError("The hierarchy has changed since. Look at it, then try again.")
    restored = (
        replace(now[then.id], parent=then.parent, examples=then.examples)
        if then.id in now
        else then
        for then in Tree.from_json(change.concepts)
    )
    store_tree(hierarchy, Tree(restored))
    change.concepts, change.undone = now.to_json(), not change.undone
    change.save()
    return change
