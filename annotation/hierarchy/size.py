"""How many concepts a hierarchy can have, whether edited here or read from a study folder."""

from annotation.hierarchy.tree import HierarchyError

MAX_CONCEPTS = 2000


def check_size(concepts: int) -> None:
    if concepts > MAX_CONCEPTS:
        raise HierarchyError(
            f"A hierarchy can have at most {MAX_CONCEPTS:,} concepts, and this would have "
            f"{concepts:,}. Take fewer."
        )
