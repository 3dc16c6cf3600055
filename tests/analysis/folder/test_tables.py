import pytest

from analysis.folder.reading import read_study_folder
from analysis.folder.tables import find_table_files, read_tables
from analysis.methods.layouts import LAYOUTS
from annotation.spreadsheets.reading import TableError
from tests.support.folders import answer_letters, write_folder


def read(folder, **tables):
    return read_study_folder(write_folder(folder, **tables)).tables


def test_every_table_may_have_no_rows(tmp_path):
    tables = read(tmp_path, **{name: [",".join(kind.required)] for name, kind in LAYOUTS.items()})
    for name, layout in LAYOUTS.items():
        assert getattr(tables, name).shape == (0, len(layout.columns))


def test_ids_stay_text_and_a_repeated_row_counts_once(tmp_path):
    rows = [("007", "NA", "1"), ("7", "1e3", "1"), ("007", "NA", "1")]
    grouping = read(tmp_path, grouping=["participant,image,group", *rows]).grouping
    assert grouping.to_numpy().tolist() == [["007", "NA", "1"], ["7", "1e3", "1"]]


def test_a_label_finds_its_category_however_it_was_typed(tmp_path):
    images = ["image,category", ("a", "hot dog"), ("b", "hot dog"), ("c", "Hot\u00a0dog")]
    answers = ["participant,image,label", ("p", "a", "HOT  DOG."), ("p", "b", "Unknown")]
    tables = read(tmp_path, images=images, classification=answers)
    assert set(tables.images["category"]) == {"hot dog"}
    assert tables.classification["label"].tolist() == ["hot dog", "unknown"]


def test_two_categories_may_differ_only_in_case(tmp_path):
    categories = ["Cardigan", "Cardigan", "cardigan", "cardigan"]
    images = ["image,category", *zip("abcd", categories, strict=True)]
    tables = read(tmp_path, images=images, classification=answer_letters(" ".join(categories)))
    assert (
        tables.images["category"].tolist() == tables.classification["label"].tolist() == categories
    )


@pytest.mark.parametrize(
    ("name", "rows", "message"),
    [
        ("grouping", [("p", "a", "1"), ("p", "a", "2")], "lines 2 and 3 disagree on participant"),
        ("grouping", [("", "a", "1")], "line 2: the participant is empty"),
        ("naming", [("p", "a", "x" * 2001)], "more than 2,000 characters"),
        ("preference", [("p", "a", "new")], "“original” or “transformed”"),
        ("probabilities", [("m", "a", "cat", "75")], "between 0 and 1"),
        ("overrides", [("n/a", "move", "a", "cat")], "must be a whole number"),
    ],
)
def test_refuses_a_row_that_could_be_misread(tmp_path, name, rows, message):
    with pytest.raises(TableError, match=f"{name}.csv.*{message}"):
        read(tmp_path, **{name: [",".join(LAYOUTS[name].required), *rows]})


def test_refuses_two_files_for_one_table(tmp_path):
    (tmp_path / "images.tsv").write_text("image\tcategory\n")
    with pytest.raises(TableError, match="Keep one"):
        read(tmp_path, images=["image,category"])


@pytest.mark.parametrize(
    ("listed", "saved"), [("007", "7"), ("12", "12.0"), ("11000", "11,000"), ("p1", "P1")]
)
def test_an_id_that_a_spreadsheet_changed_in_one_table_is_refused(tmp_path, listed, saved):
    def read_answers(*people):
        answers = ["participant,image,label", *((who, "a", "cat") for who in people)]
        excluded = ["participant,status", (listed, "excluded")]
        write_folder(tmp_path, participants=excluded, naming=answers)
        return read_tables(find_table_files(tmp_path)).naming

    with pytest.raises(TableError, match=f"naming.csv, line 3: .*“{saved}” .* but “{listed}” is"):
        read_answers("other", saved)
    assert set(read_answers(listed, saved)["participant"]) == {listed, saved}


def test_an_image_that_some_answers_name_without_its_extension_is_refused(tmp_path):
    answers = ["participant,image,label", ("p", "a.png", "cat"), ("q", "a", "cat")]
    with pytest.raises(TableError, match=r"line 3: the image “a” .* but “a.png” is"):
        read(tmp_path, images=["image,category", ("a.png", "cat")], classification=answers)


def test_a_group_is_one_with_or_without_a_decimal_point(tmp_path):
    rows = ["participant,image,group", ("p", "a", "1"), ("p", "b", "1.0"), ("p", "c", "10")]
    assert read(tmp_path, grouping=rows).grouping["group"].tolist() == ["1", "1", "10"]


def test_excels_unicode_text_is_read_and_an_old_workbook_is_not_passed_over(tmp_path):
    (tmp_path / "participants.txt").write_text("participant\tstatus\nü\texcluded\n", "utf-16")
    for beside_a_table in ("images.txt", "images.xls"):
        (tmp_path / beside_a_table).write_text("Notes")
    people = read(tmp_path, images=["image,category"]).participants
    assert people[["participant", "status"]].to_numpy().tolist() == [["ü", "excluded"]]
    (tmp_path / "naming.ods").write_text("A workbook")
    with pytest.raises(TableError, match=r"naming\.ods can't be read"):
        read_study_folder(tmp_path)
