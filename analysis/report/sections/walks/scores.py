"""Correct, generic, restricted and misplaced answers."""

from collections.abc import Iterator
from functools import partial

from analysis.methods.walks import WalkFindings
from analysis.report.blocks import Block, ColumnKind, Estimate, Figure, Table, Text
from analysis.report.figures.walks import draw_relations
from analysis.report.sections.walks.wording import REFERENCES, TITLES


def show_scores(found: WalkFindings) -> Iterator[Block]:
    if found.reference is None:
        return
    named = {TITLES[name]: group.scores for name, group in found.groups.items()}
    named["Differentia arm, by majority"] = found.majority
    scored = {title: scores for title, scores in named.items() if scores}
    relations = list(next(iter(scored.values())).shares)
    against = REFERENCES[found.reference]
    if found.study.concepts.tree:
        yield Text(
            f"Against {against}, an answer is correct, generic (an ancestor of the reference), "
            "restricted (a descendant of it) or misplaced, as when just one of the two is "
            "discharged."
        )
        shares = {title: scores.shares for title, scores in scored.items()}
        yield Figure("relations", f"Answers against {against}.", partial(draw_relations, shares))
    columns: dict[str, ColumnKind] = dict.fromkeys(map(str.capitalize, relations), "share")
    yield Table(
        "relations",
        f"Answers against {against}, with 95% intervals.",
        {"Group": "text", **columns, "Answers": "count", "Objects": "count"},
        [
            (
                title,
                *(Estimate(s.shares[r], s.intervals[r]) for r in relations),
                *(s.answers, s.objects),
            )
            for title, s in scored.items()
        ],
        "Only objects on which the experts agree are scored."
        if found.reference == "experts"
        else "The dataset may be the one that is wrong. An object is not scored if its category "
        "matches no concept, or if it is one of several in its image.",
    )
