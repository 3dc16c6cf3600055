"""A category has one identity, and a label in each population's language."""

import json

import pytest

from analysis.methods.decisions import decide_parts, review_labels
from analysis.methods.edits import Edit
from analysis.methods.pipeline import analyse_tables
from analysis.methods.proposed_changes import ProposedLabels
from analysis.methods.settings import AnalysisSettings
from analysis.methods.tables import StudyTables, make_table
from annotation.lexicon import load_lexicon
from tests.support.folders import analyze, write_folder

CATEGORIES = ["apple", "banana", "dhole", "tree"]
ENGLISH = ["apple", "banana", "fox", "tree"]
GERMAN = ["äpfel", "Bananen", "ein Fuchs", "Baum"]
GERMAN_LABELS = ["Apfel", "Banane", "Fuchs", "Baum"]
TRANSLATIONS = {"de": {"apple": "Äpfel", "banana": "die Banane", "dhole": "Rothund"}}


def make_tables(categories=CATEGORIES, **populations):
    """Each population is so many people, who sort by category and give these names."""
    images = [(f"{n}-{copy}", category) for n, category in enumerate(categories) for copy in "ab"]
    people = [(f"{name}{n}", name) for name, (size, _) in populations.items() for n in range(size)]
    answers = [(who, image, int(image[0]), name) for who, name in people for image, _ in images]
    return {
        "images": make_table("images", [(*row, "") for row in images]),
        "participants": make_table("participants", [(*row, "", "") for row in people]),
        "grouping": make_table("grouping", [row[:3] for row in answers]),
        "naming": make_table(
            "naming", [(who, i, populations[name][1][n]) for who, i, n, name in answers]
        ),
    }


def analyse(tables, translations=None, method="robust", languages=None):
    settings = AnalysisSettings(
        method, 4, languages={"berlin": "de"} if languages is None else languages
    )
    study = StudyTables(**tables, category_names=translations or {})
    return analyse_tables(study, settings, load_lexicon)


def list_labels(population):
    return list(population.labels["label"].unique())


def list_renames(population):
    return [(rename.category, rename.label) for rename in population.transform.renames]


@pytest.mark.parametrize("method", ["robust", "paper"])
def test_with_no_translation_no_name_is_a_rename(method):
    findings = analyse(make_tables(berlin=(8, GERMAN)), method=method)
    assert list_labels(findings.everyone) == GERMAN_LABELS
    assert findings.everyone.transform.changes == ()
    assert "no rename is reported for 4 categories" in " ".join(findings.caveats)


def test_a_translation_is_no_rename_and_pooled_labels_keep_to_one_language(tmp_path):
    folder = write_folder(tmp_path / "study", **make_tables(berlin=(9, GERMAN), ohio=(6, ENGLISH)))
    study_json = {"languages": {"berlin": "de"}, "category_names": TRANSLATIONS}
    (folder / "study.json").write_text(json.dumps(study_json))
    run = analyze(folder, tmp_path / "out")

    def read_renames(part):
        return [(rename["category"], rename["label"]) for rename in part["transform"]["renames"]]

    assert read_renames(run.results["populations"]["berlin"]) == [("dhole", "Fuchs")]
    assert read_renames(run.results) == [("dhole", "fox")]
    assert list(run.read("labels.csv")["label"].unique()) == ENGLISH
    assert run.read("changes.csv")["evidence"][0].startswith("Of 12 answers, 100% gave the new")
    table = run.read("tables/labels-by-population.csv")
    assert table.T.to_numpy().tolist() == [CATEGORIES, GERMAN_LABELS, ENGLISH]
    assert "The pooled labels are in English" in run.said
    assert "no rename is reported for 1 category" in run.said


def test_a_dataset_in_peoples_own_language_is_renamed_and_translated_into_english():
    tables = make_tables(
        ["Äpfel", "Banane", "Rothund", "Laubbaum"], berlin=(6, GERMAN), ohio=(8, ENGLISH)
    )
    findings = analyse(tables)
    assert list_renames(findings.populations["berlin"]) == [
        ("Laubbaum", "Baum"),
        ("Rothund", "Fuchs"),
    ]
    assert list_renames(findings.populations["ohio"]) == []
    assert list_labels(findings.everyone) == GERMAN_LABELS


def test_a_dataset_in_a_language_that_nobody_answered_in_is_not_renamed_into_english():
    tables = make_tables(["Äpfel", "Banane", "Rothund", "Baum"], ohio=(8, ENGLISH))
    findings = analyse(tables, {"en": {"Äpfel": "apples", "Rothund": "dhole"}})
    assert list_renames(findings.everyone) == [("Rothund", "fox")]


def test_a_dataset_whose_language_is_not_recognised_is_known_by_its_english_translations():
    swahili = ["tufaha", "ndizi", "mbwa mwitu", "mti"]
    english = dict(zip(swahili, CATEGORIES, strict=True))
    findings = analyse(make_tables(swahili, ohio=(8, ENGLISH)), {"en": english})
    assert list_renames(findings.everyone) == [("mbwa mwitu", "fox")]


def test_jargon_is_no_other_language():
    tables = make_tables(
        ["Malus domestica", "n07753592", "Cuon alpinus", "quercus"], ohio=(8, ENGLISH)
    )
    assert len(list_renames(analyse(tables).everyone)) == 4


def test_rejected_changes_leave_the_translations_but_none_that_would_join_two_categories():
    categories, given = ["dhole", "lemon", "lime", "tree"], ["Fuchs", "Obst", "Frucht", "Baum"]
    translations = {"de": {"dhole": "Rothund", "lemon": "Zitrone", "lime": "Zitrone"}}
    review = analyse(make_tables(categories, berlin=(8, given)), translations).everyone.review
    proposed = ProposedLabels.from_json(review.proposed.to_json())
    edits = [
        Edit(number=n, action="reject", subject=c.id, value="", parts=decide_parts(c, "reject"))
        for n, c in enumerate(proposed.changes, 1)
    ]
    labels = review_labels(proposed, edits).labels
    assert [labels[f"{n}-a"].text for n in range(4)] == ["Rothund", "lemon", "lime", "Baum"]


def test_a_population_whose_language_was_not_given_is_known_by_all_of_its_names():
    tables = make_tables(berlin=(6, GERMAN), ohio=(12, ENGLISH))
    naming = tables["naming"]
    # This person's own names could be misspelt English.
    tables["naming"] = naming[(naming["participant"] != "berlin0") | (naming["label"] == "Bananen")]
    findings = analyse(tables, languages={})
    names = findings.names
    assert set(names["cleaned"][names["participant"] == "berlin0"]) == {"Banane"}
    assert list_renames(findings.populations["berlin"]) == []
    assert list_labels(findings.everyone) == ENGLISH


def test_the_papers_clustering_by_names_splits_nothing_by_language():
    tables = make_tables(berlin=(6, GERMAN), ohio=(6, ENGLISH))
    naming = tables["naming"]
    is_first = naming["image"].str.endswith("a")
    # Each category's first image was named mostly in German, and its second in English alone.
    kept = (naming["participant"].str.startswith("berlin") == is_first) | (
        naming["participant"] == "ohio0"
    )
    tables = tables | {"naming": naming[kept], "grouping": make_table("grouping")}
    settings = AnalysisSettings("paper", 4, languages={"berlin": "de"})
    everyone = analyse_tables(StudyTables(**tables), settings, load_lexicon).everyone
    assert everyone.transform.separations == ()
    assert list_labels(everyone) == ENGLISH
