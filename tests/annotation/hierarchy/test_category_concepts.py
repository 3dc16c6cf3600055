from annotation.hierarchy.category_concepts import match_categories
from annotation.hierarchy.tree import Concept, Tree

BIRD, CRANE_BIRD, ROBIN, CRANE_MACHINE = "n01503061", "n02012849", "n01558993", "n03126707"


def test_a_category_is_matched_by_id_name_or_ancestor_and_never_by_a_guess():
    tree = Tree(
        [
            Concept("1", None, "thing"),
            Concept("2", "1", "bird", wordnet=BIRD),
            Concept("3", "1", "crane", wordnet=CRANE_MACHINE, synonyms=("tower crane",)),
            Concept("4", "1", "bat"),
            Concept("5", "2", "Bat"),
        ]
    )
    categories = {"hoist": CRANE_MACHINE, "Tower_Crane": "", "robin": ROBIN, "crane": CRANE_BIRD}
    matches = match_categories(tree, categories | {"bat": "", "spoon": ""})
    assert matches == {"hoist": "3", "Tower_Crane": "3", "robin": "2", "crane": "2"}
