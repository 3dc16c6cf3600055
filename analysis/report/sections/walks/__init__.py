"""The sections on a vTelos study."""

from collections.abc import Iterable

from analysis.folder.reading import StudyFolder
from analysis.methods.walks import WalkFindings
from analysis.report.blocks import Block
from analysis.report.sections.walks.agreement import show_agreement, show_arms, show_cost
from analysis.report.sections.walks.counts import show_counts
from analysis.report.sections.walks.differentiae import show_differentiae
from analysis.report.sections.walks.flaws import show_flaws
from analysis.report.sections.walks.labels import show_labels
from analysis.report.sections.walks.pictures import Album
from analysis.report.sections.walks.piles import show_piles
from analysis.report.sections.walks.scores import show_scores


def list_walk_sections(
    found: WalkFindings | None, study: StudyFolder, *, pooled: bool
) -> dict[str, Iterable[Block]]:
    if found is None:
        return {}
    album = Album(found.study.objects, study.tables.objects)
    return {
        "The objects' labels": show_labels(found, album, bool(study.pictures)) if pooled else (),
        "Do people agree?": show_agreement(found),
        "The arms compared": show_arms(found),
        "Are the answers right?": show_scores(found),
        "Differentiae to rewrite": show_differentiae(found, album),
        "The dataset's flaws": show_flaws(found, album) if pooled else (),
        "The cost": show_cost(found),
        "Objects per concept": show_counts(found),
        "What people call their piles": show_piles(found),
    }
