import pandas as pd
import pytest

from analysis.methods.transform import derive_transform, label_images


def derive(rows, method="robust"):
    """A row is an image's category, its cluster, and the name that it was given, if any."""
    table = pd.DataFrame(rows, columns=["category", "cluster", "cleaned"])
    table["image"] = [f"{number:02}" for number in table.index]
    names = table[table["cleaned"] != ""].assign(meaning=lambda named: named["cleaned"])
    labels = label_images(table.set_index("image")["cluster"], table, names, method)
    return labels["label"].tolist(), derive_transform(labels, names.assign(participant="1"), method)


def test_finds_the_operations_of_the_papers_table_3():
    _, transform = derive(
        [
            ("dunlin", 1, "bird"),
            ("jacamar", 2, "bird"),
            ("dhole", 3, "fox"),
            ("library", 4, "book"),
            *[("library", 5, "library")] * 3,
        ]
    )
    assert [(m.label, m.categories) for m in transform.merges] == [("bird", ("dunlin", "jacamar"))]
    assert [(r.category, r.label) for r in transform.renames] == [("dhole", "fox")]
    (library,) = transform.separations
    assert (library.labels, library.shares) == (("library", "book"), (0.75, 0.25))


@pytest.mark.parametrize(
    ("method", "expected"), [("robust", ["unnamed 1", "unnamed 2"]), ("paper", ["unknown"] * 2)]
)
def test_only_the_paper_joins_clusters_that_nobody_could_name(method, expected):
    labels, transform = derive([("bolete", 1, "unknown"), ("library", 2, "unknown")], method)
    assert (labels, transform.renames) == (expected, ())


def test_without_names_a_cluster_is_called_after_its_categories_and_is_no_rename():
    labels, transform = derive([("cat", 1, ""), ("dog", 1, ""), ("fox", 2, ""), ("fox", 3, "")])
    assert (labels, transform.renames) == (["cat + dog", "cat + dog", "fox 1", "fox 2"], ())


def test_another_spelling_is_no_rename():
    assert derive([("Hot_Dog", 1, "hot dog")])[1].renames == ()


def test_a_typed_name_that_adds_a_number_is_a_rename():
    _, transform = derive([("boeing", 1, "boeing 747"), ("cat", 2, "cat")])
    assert [(r.category, r.label) for r in transform.renames] == [("boeing", "boeing 747")]
