import pytest

from annotation.spreadsheets.reading import read_rows
from annotation.spreadsheets.writing import format_csv


@pytest.mark.parametrize("text", ["=1+1", "+1", "-1", "@SUM(A1)", "\t=1"])
def test_a_formula_is_marked_as_text(text):
    assert format_csv([text], [[text]]) == f"'{text}\n'{text}\n"


def test_a_carriage_return_cannot_start_a_row():
    assert format_csv(["label"], [["a\r=1"]]) == 'label\n"a\n=1"\n'


def test_a_negative_number_stays_a_number():
    assert format_csv(["kappa"], [[-0.5]]) == "kappa\n-0.5\n"


@pytest.mark.parametrize(
    "text",
    ["=1", "'=1", "''-", "'tis", 'a "b", c', "two\nlines", "one\ntwo, three", "狐狸"],
)
def test_what_is_written_is_read_back_unchanged(text):
    content = format_csv(["id", "label"], [["007", text]]).encode()
    assert [cells for _, cells in read_rows("a.csv", content, ["id", "label"])] == [["007", text]]
