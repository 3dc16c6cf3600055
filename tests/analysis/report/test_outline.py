from analysis.folder.reader import StudyFolder
from analysis.methods.pipeline import analyse_tables
from analysis.methods.settings import AnalysisSettings
from analysis.methods.tables import StudyTables, make_table
from analysis.report.blocks import Figure, Gallery
from analysis.report.outline import outline_report
from annotation.lexicon import load_lexicon


def test_200_categories_open_with_whole_merges_few_galleries_and_a_part_of_the_tree():
    images = [(f"{n:03}", f"kind {n}", "") for n in range(200)]
    rows = [(person, image, int(image) // 4) for person in "pqr" for image, *_ in images]
    tables = StudyTables(images=make_table("images", images), grouping=make_table("grouping", rows))
    (part,) = outline_report(
        StudyFolder("", tables), analyse_tables(tables, AnalysisSettings(), load_lexicon)
    )
    opened = [section for section in part.sections if not section.folded]
    blocks = [block for section in part.sections for block in section.blocks]
    figures = {block.name: block for block in blocks if isinstance(block, Figure)}

    assert [section.title for section in opened] == ["Proposed changes", "Findings"]
    _counts, _how_sure, *cards, folded, whole = opened[0].blocks
    assert [card.reviewed.rank for card in (*cards, *folded.blocks)] == list(range(1, 19))
    assert len(whole.blocks[0].rows) == 50
    assert figures["flow-largest"].caption.startswith("The 28 of 200 categories")
    assert sum(isinstance(block, Gallery) for block in blocks) == 20
    assert figures["tree"].caption.startswith("One part")
    assert 10 < len(figures["tree"].draw().axes[0].get_yticks()) <= 45
