from functools import partial
from xml.etree import ElementTree

import pytest

from analysis.methods.scoring import ConfusionMatrix
from analysis.methods.transform import Flow
from analysis.report.figures.confusion import draw_confusion_matrix
from analysis.report.figures.sankey import draw_sankey
from analysis.report.figures.style import label_models, make_figure, save_figure
from analysis.report.pdf import convert_to_pdf


def save(labels, cells, simulated=False):
    confusion = ConfusionMatrix(tuple(labels), (), tuple(cells))
    return save_figure(partial(draw_confusion_matrix, confusion), simulated=simulated)


def list_texts(figure):
    return [text.text for text in ElementTree.fromstring(figure.svg).iterfind(".//{*}text")]


def test_a_matrix_gives_each_row_in_percent():
    texts = list_texts(save(["cat", "dog"], [(0, 0, 3), (0, 1, 1), (1, 1, 999), (1, 0, 1)]))
    assert sorted(text for text in texts if text.isdigit()) == ["25", "75", "99"]
    assert "Simulated answers" not in texts


def test_a_matrix_of_200_labels_keeps_the_rows_with_most_errors():
    cells = [(n, n, 10) for n in range(200)] + [(199, 198, 10)]
    rows = {
        text for text in list_texts(save([f"c{n}" for n in range(200)], cells)) if text[0] == "c"
    }
    assert {"c198", "c199"} <= rows
    assert len(rows) == 25


def test_a_script_with_no_font_stays_in_the_svg_and_is_not_romanised_for_a_pdf():
    # No font that the figures use has Ethiopic.
    figure = save(["ሰላም"], [(0, 0, 1)])
    assert "ሰላም" in list_texts(figure)
    assert not figure.has_fonts


def test_a_pdf_has_truetype_fonts_since_publishers_refuse_type_3():
    pdf = convert_to_pdf(save(["cat"], [(0, 0, 1)]).svg)
    assert b"/CreationDate" not in pdf and b"+DejaVuSans" in pdf
    assert b"/CIDFontType2" in pdf and b"/Type3" not in pdf


def test_a_name_beyond_latin_1_gets_a_pdf_and_the_svg_names_only_fonts_that_readers_have():
    figure = save(["żółw", "кошка", "γάτα"], [(0, 0, 1), (1, 1, 1), (2, 2, 1)])
    assert figure.has_fonts
    assert b"'DejaVu Sans'" in figure.svg and b"DejaVu Latin" not in figure.svg


def test_a_figure_gives_the_same_bytes_each_time():
    assert save(["cat"], [(0, 0, 1)]) == save(["cat"], [(0, 0, 1)])


def test_a_figure_is_marked_as_simulated():
    assert "Simulated answers" in list_texts(save(["cat"], [(0, 0, 1)], simulated=True))


def test_a_legend_stays_below_the_mark():
    def draw():
        figure = make_figure(2)
        figure.subplots().plot([1], label="Found")
        figure.legend(loc="outside right upper")
        return figure

    texts = ElementTree.fromstring(save_figure(draw, simulated=True).svg).iterfind(".//{*}text")
    heights = {text.text: float(text.get("y")) for text in texts}
    assert heights["Found"] > heights["Simulated answers"] + 12


def test_a_category_stays_level_with_its_label_however_many_merges_lie_above():
    merges = [Flow(f"old {n}", f"new {n // 5}", 1, 1) for n in range(100)]
    figure = save_figure(
        partial(draw_sankey, [*merges, Flow("last", "same", 1, 1)]), simulated=False
    )
    texts = ElementTree.fromstring(figure.svg).iterfind(".//{*}text[@y]")
    heights = {text.text: float(text.get("y")) for text in texts}
    assert heights["last (1)"] == pytest.approx(heights["same (1)"])
    assert heights["old 52 (1)"] == pytest.approx(heights["new 10 (5)"])


def test_one_models_runs_keep_what_tells_them_apart():
    clip = "vit_base_patch32_clip_224.openai"
    labels = label_models([f"timm/{clip} (names in {x})" for x in ("German", "Spanish")])
    assert labels == [f"{clip}\n(names in German)", f"{clip}\n(names in Spanish)"]
    assert label_models(["one/net", "other/net"]) == ["one/net", "other/net"]
