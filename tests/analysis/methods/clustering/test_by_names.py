import pandas as pd
import pytest
from sklearn.metrics import adjusted_rand_score

from analysis.methods.clustering.by_names import cluster_by_names
from analysis.methods.clustering.inference import infer_categories
from analysis.methods.errors import AnalysisError
from benchmarks.simulation import CrowdBehaviour, make_cleaned_names, simulate_study
from tests.support.real_data import read_shared
from tests.support.sortings import list_clusters

both_methods = pytest.mark.parametrize("method", ["robust", "paper"])


def make_names(**answers):
    """Nobody names more than one image, so no two images were ever seen together."""
    rows = [
        (f"{image}{number}", image, name, {"couch": "sofa"}.get(name, name))
        for image, names in answers.items()
        for number, name in enumerate(names.split())
    ]
    return pd.DataFrame(rows, columns=["participant", "image", "cleaned", "meaning"])


def cluster(names, method="robust"):
    return cluster_by_names(names, method=method, seed=0)


@both_methods
def test_equal_names_join_images_that_nobody_saw_together(method):
    names = make_names(a="cat " * 4, b="cat " * 3, c="dog " * 4, d="dog " * 5)
    assert list_clusters(cluster(names, method)) == "ab cd"


def test_only_the_robust_method_counts_synonyms_together():
    names = make_names(a="sofa " * 4, b="couch " * 4, c="dog " * 4, d="dog " * 4)
    assert list_clusters(cluster(names)) == "ab cd"
    assert list_clusters(cluster(names, "paper")) == "cd a b"


@both_methods
def test_not_knowing_is_no_name(method):
    names = make_names(a="unknown unknown cat", b="unknown unknown dog", c="unknown")
    clustering = cluster(names, method)
    assert list_clusters(clustering) == "a b"
    assert "Nobody could name 1 of the images" in clustering.caveats[-1]
    with pytest.raises(AnalysisError, match="Nobody has named"):
        cluster(make_names(a="unknown"), method)


def test_rival_names_give_the_planted_concepts_even_in_fixed_batches():
    study = simulate_study(dealing="fixed")
    names = make_cleaned_names(study.tables)
    clustering = cluster(names)
    assert adjusted_rand_score(study.planted, clustering.assignment) > 0.95
    assert cluster(names.sample(frac=1, random_state=0)).assignment.equals(clustering.assignment)
    assert clustering.caveats == ()


@pytest.mark.parametrize(
    "called",
    [["dog"] * 30 + [f"kind {n}" for n in range(30, 130)], [f"name {n % 6}" for n in range(1000)]],
    ids=["breeds among others", "six names for all"],
)
def test_many_categories_that_everybody_gives_one_name_are_merged(called):
    rows = [(f"{n}{side}", f"kind {n}", name) for n, name in enumerate(called) for side in "ab"]
    images = pd.DataFrame(rows, columns=["image", "category", "meaning"])
    names = images.merge(pd.DataFrame({"participant": list("uvwxyz")}), how="cross")
    for listed in images[["image", "category"]], None:
        result = infer_categories(listed, None, names.drop(columns="category"))
        assert adjusted_rand_score(images["meaning"], result.assignment[images["image"]]) == 1
        if listed is not None:
            assert min(merge.confidence for merge in result.changes) > 0.9


def test_random_names_are_called_no_better_than_chance():
    clustering = cluster(
        make_cleaned_names(simulate_study(crowd=CrowdBehaviour(careless=1)).tables)
    )
    assert "no better than chance" in clustering.caveats[0]


@pytest.mark.realdata
def test_manynames_clusters_follow_the_commonest_names_and_join_rivals():
    names = read_shared("data/manynames/naming.csv")
    typed = names["label"].str.lower().str.strip()
    clustering = cluster(names.assign(cleaned=typed, meaning=typed)).assignment
    commonest = typed.groupby(names["image"]).agg(lambda values: values.mode()[0])
    agreement = adjusted_rand_score(commonest, clustering[commonest.index])
    print(f"ARI with the commonest names: {agreement:.3f}")
    assert agreement > 0.75
    home = clustering.groupby(commonest).agg(lambda values: values.mode()[0])
    assert home["plane"] == home["airplane"] != home["train"]
