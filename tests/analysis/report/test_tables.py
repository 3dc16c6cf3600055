from analysis.methods.scoring import Interval
from analysis.report.blocks import Estimate, Table
from analysis.report.tables import format_cells, format_table_csv, format_table_latex

TABLE = Table(
    "scores",
    "Scores.",
    {"Who": "text", "Accuracy": "share"},
    [("a_b", Estimate(0.88125, Interval(0.8, 0.9))), ("a_b", Estimate(0.99999, None)), ("c", None)],
    grouped=True,
)


def test_nearly_all_is_never_shown_as_all_nor_a_missing_figure_as_zero():
    assert [row[1].text for row in format_cells(TABLE)] == ["88.1%", ">99.9%", "–"]


def test_the_csv_is_unrounded_and_complete():
    assert format_table_csv(TABLE).splitlines() == [
        'Who,Accuracy,"Accuracy, low","Accuracy, high"',
        "a_b,0.88125,0.8,0.9",
        "a_b,0.99999,,",
        "c,,,",
    ]


def test_latex_escapes_text_and_names_a_group_once():
    latex = format_table_latex(TABLE)
    assert latex.count(r"a\_b") == 1
    assert r"88.1\%\\{\scriptsize 80.0 to 90.0\%}" in latex


def test_latex_says_when_a_table_is_cut_short():
    latex = format_table_latex(Table("t", "Rows.", {"N": "count"}, [(n,) for n in range(2001)]))
    assert "longtable" in latex
    assert "The first 2,000 of 2,001 rows." in latex
