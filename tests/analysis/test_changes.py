"""The changes, their confidences and the open questions, in a result's files."""

import pandas as pd

from analysis.methods.change_evidence import propose_labels
from analysis.methods.changes import LabelChange
from analysis.methods.proposed_changes import CONFIDENCE_NOTE
from tests.support.folders import analyze, answer_letters, sort_letters


def run(tmp_path, *sortings, names="", options=(), **tables):
    if names:
        tables["naming"] = answer_letters(*[names] * len(sortings))
    return analyze(
        sort_letters(tmp_path / "study", *sortings, **tables), tmp_path / "out", *options
    )


def test_each_change_has_one_confidence_in_every_file(tmp_path):
    result = run(tmp_path, *["abcd ef"] * 8, names="pet pet pet pet vixen vixen")
    transform, table = result.results["transform"], result.read("changes.csv")
    assert table[["kind", "status", "category", "label"]].to_numpy().tolist() == [
        ["merge", "made", "cat", "pet"],
        ["merge", "made", "dog", "pet"],
        ["rename", "made", "fox", "vixen"],
    ]
    merge, rename = transform["merges"][0]["confidence"], transform["renames"][0]["confidence"]
    assert pd.to_numeric(table["confidence"]).tolist() == [merge, merge, rename]
    assert 0.95 < merge < 1 and 0.95 < rename < 1
    assert pd.to_numeric(result.read("labels.csv")["confidence"]).between(0.95, 1).all()
    assert (transform["open"], transform["settled"]) == ([], ["cat", "dog", "fox"])
    assert "% confidence" in result.text and "settle 3 of 3 categories" in result.text
    assert CONFIDENCE_NOTE in result.text


def test_an_unsure_merge_names_its_least_sure_category():
    rows = [(n, n, 1, "pet", False, p) for n, p in (("cat", 0.99), ("dog", 0.7), ("fox", 0.98))]
    columns = ["image", "category", "cluster", "label", "stand_in", "confidence"]
    merge = LabelChange("merge", ("cat", "dog", "fox"), ("pet",), 3, 0.7)
    answers = pd.DataFrame(columns=["participant", "image", "group", "cleaned", "meaning"])
    labels = pd.DataFrame(rows, columns=columns)
    proposed = propose_labels(labels, [merge], answers, answers, "robust", is_chance=False)
    assert proposed.changes[0].evidence.endswith("The least sure to belong is “dog”.")


def test_an_unsettled_merge_is_listed_and_not_made(tmp_path):
    result = run(tmp_path, *["abcd ef"] * 3, *["ab cd ef"] * 4)
    labels, table = result.read("labels.csv"), result.read("changes.csv")
    assert labels["label"].tolist() == labels["category"].tolist()
    assert set(table["status"]) == {"open"} and set(table["category"]) == {"cat", "dog"}
    assert "Do 2 images of dog belong with cat?" in result.text


def test_clusters_with_one_name_keep_the_datasets_labels(tmp_path):
    result = run(tmp_path, *["ab cd ef"] * 12, names="pet pet pet pet fox fox")
    assert " ".join(result.read("labels.csv")["label"]) == "cat cat dog dog fox fox"


def test_a_researchers_change_claims_no_confidence(tmp_path):
    overrides = ["number,action,subject,value", (1, "rename", "dog", "cat")]
    result = run(tmp_path, *["ab cd ef"] * 8, names="cat cat dog dog fox fox", overrides=overrides)
    (merge,) = result.results["transform"]["merges"]
    assert (merge["categories"], merge["confidence"]) == (["cat", "dog"], None)


def test_chance_answers_propose_nothing_and_say_so_first(tmp_path):
    result = run(tmp_path, *["ab cd ef", "ac be df", "ad bf ce", "ae bd cf", "af bc de"] * 2)
    assert result.results["transform"]["changes"] == []
    assert "so no change is proposed" in result.text.split("Nothing")[0][:1500]
    assert result.results["clusters"]["settling"]["settled"] is False
