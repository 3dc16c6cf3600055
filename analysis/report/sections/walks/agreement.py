"""Agreement and cost in each group, and the difference between the arms."""

from collections.abc import Iterator, Mapping
from functools import partial

from analysis.methods.layouts import DIFFERENTIA, LABELS
from analysis.methods.scoring import Interval
from analysis.methods.scoring.wording import count_of
from analysis.methods.walks import WalkFindings
from analysis.methods.walks.agreement import Agreement
from analysis.methods.walks.caveats import SAME_OBJECTS
from analysis.report.blocks import Block, ColumnKind, Estimate, Figure, Fold, Table, Text
from analysis.report.figures.walks import draw_alphas
from analysis.report.sections.walks.wording import ALPHAS, TITLES

FIGURES = ALPHAS | {
    "correct": "Correct answers, per cent",
    "typical_seconds": "Typical seconds an object",
}


def show_agreement(found: WalkFindings) -> Iterator[Block]:
    groups = found.groups
    yield Text(
        "The first two alphas ask whether people gave the same object the same concept, the second "
        "being milder on a near miss in the tree. The published kind only compares how many "
        "objects each person put in each concept, so it would not change if their answers were "
        "shuffled among the objects. Chance is 0 and full agreement is 1."
    )
    drawn = {TITLES[name]: _list_alphas(group) for name, group in groups.items()}
    if any(group.alpha is not None for group in groups.values()):
        caption = "Krippendorff's alpha in each group, with 95% intervals."
        yield Figure("alphas", caption, partial(draw_alphas, drawn))
    yield _tabulate("alphas", "Krippendorff's alpha, with 95% intervals.", groups)
    if single := {name: g.single_objects for name, g in groups.items() if g.single_objects}:
        caption = "Krippendorff's alpha on the images that hold a single object."
        table = _tabulate("alphas-single-objects", caption, single)
        yield Fold("Without the images that hold several objects", [table])


def _list_alphas(group: Agreement) -> dict[str, Estimate]:
    """A figure has no room to say that the published kind means little, so it leaves that out."""
    names = list(ALPHAS)[: 3 if group.coverage >= SAME_OBJECTS else 2]
    return {ALPHAS[name]: _estimate(group, name) for name in names}


def _estimate(group: Agreement, name: str) -> Estimate:
    return Estimate(getattr(group, name), group.intervals.get(name))


def _tabulate(name: str, caption: str, groups: Mapping[str, Agreement]) -> Table:
    apart = [
        TITLES[name].lower()
        for name, group in groups.items()
        if group.coverage < SAME_OBJECTS and group.alpha_over_counts is not None
    ]
    sizes: dict[str, ColumnKind] = dict.fromkeys(
        ("People", "Objects", "Seen twice or more"), "count"
    )
    return Table(
        name,
        caption,
        {"Group": "text", **dict.fromkeys(ALPHAS.values(), "number"), **sizes},
        [
            (TITLES[name], *(_estimate(g, a) for a in ALPHAS), g.participants, g.objects, g.paired)
            for name, g in groups.items()
        ],
        f"People saw different objects ({', '.join(apart)}), so their counts would differ even if "
        "they agreed on each one: there the published kind means little."
        if apart
        else "",
    )


def show_arms(found: WalkFindings) -> Iterator[Block]:
    rows = []
    for name, gap in found.differences.items():
        scale = 100 if name == "correct" else 1
        interval = gap.interval and Interval(scale * gap.interval.low, scale * gap.interval.high)
        difference = Estimate(scale * gap.difference, interval)
        rows.append(
            (FIGURES[name], scale * gap.differentia, scale * gap.labels, difference, gap.p_value)
        )
    if rows:
        yield Table(
            "arms",
            "The differentia arm less the label arm, with 95% intervals.",
            {
                "Figure": "text",
                TITLES[DIFFERENTIA]: "number",
                TITLES[LABELS]: "number",
                "Difference": "number",
                "p": "p",
            },
            rows,
            "People are the unit: the intervals hold for other people on these same objects, so a "
            "difference can be clear where the arms' own intervals overlap. The p-values are not "
            "adjusted for there being several.",
        )


def show_cost(found: WalkFindings) -> Iterator[Block]:
    costs = {name: group.cost for name, group in found.groups.items()}
    if all(cost.questions is None and not cost.timed for cost in costs.values()):
        return
    inferred = sum(cost.inferred for cost in costs.values())
    yield Table(
        "cost",
        "What one person's answer on one object costs.",
        {
            "Group": "text",
            "Typical seconds": "number",
            "Mean seconds": "number",
            "Timed answers": "count",
            "Questions": "number",
        },
        [
            (TITLES[name], cost.typical_seconds, cost.mean_seconds, cost.timed, cost.questions)
            for name, cost in costs.items()
        ],
        "Typical seconds average each person's median, which a long pause doesn't move. The paper "
        "gives means: 5.565 s with differentiae and 3.473 s with labels. Picking a label counts "
        "as one question."
        + f" The questions of {count_of(inferred, 'walk')} are inferred."
        * bool(inferred),
    )
