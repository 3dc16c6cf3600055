"""The sentences of a methods paragraph on a vTelos study."""

from collections.abc import Iterator

from analysis.methods.findings import Findings
from analysis.methods.layouts import DIFFERENTIA, EXPERTS, LABELS
from analysis.methods.scoring.wording import count_of
from analysis.methods.walks import WalkFindings
from analysis.report.sections.walks.wording import REFERENCES
from analysis.report.wording import say_left_out, say_people

TASKS = {
    DIFFERENTIA: "answered one differentia at a time, from the root down, until no child of a "
    "concept got a yes",
    LABELS: "picked from the concepts' labels",
    EXPERTS: "took part as experts",
}


def tell_walk_method(findings: Findings) -> Iterator[str]:
    found, inputs = findings.everyone.walks, findings.inputs
    if found is None:
        return
    labels, tree = found.object_labels, found.study.concepts.tree
    levels = max(map(len, found.study.concepts.paths.values()))
    hierarchy = f", with a hierarchy of {count_of(len(tree or ()), 'concept')} on "
    yield (
        f"We labelled {count_of(len(labels), 'object')} in "
        f"{count_of(labels['image'].nunique(), 'image')} following vTelos"
        f"{hierarchy + count_of(levels, 'level') if tree else ''}."
    )
    tasks = (
        f"{group.participants:,} {TASKS[name]} ({count_of(group.answers, 'answer')})"
        for name, group in found.groups.items()
    )
    yield f"Of {say_people(found.participants)}, {'; '.join(tasks)}."
    if findings.walks_alone and inputs.simulated_participants:
        yield f"The answers of {say_people(inputs.simulated_participants)} were simulated."
    if findings.walks_alone:
        yield from say_left_out(inputs.left_out)
    settled = int(labels["settled"].sum())
    yield (
        "Each object took the deepest concept that a majority reached"
        f"{f', except {settled:,} that we settled' if settled else ''}."
    )
    yield from _tell_statistics(found)


def _tell_statistics(found: WalkFindings) -> Iterator[str]:
    if any(group.alpha is not None for group in found.groups.values()):
        edges = ", the same with the edges between two concepts as their difference,"
        yield (
            "We give Krippendorff's nominal alpha over objects"
            f"{edges if found.study.concepts.tree else ''} and, as published, ordinal alpha over "
            "each person's counts per concept."
        )
    if found.reference:
        yield f"Answers were scored against {REFERENCES[found.reference]}."
    if any(group.intervals or group.scores for group in found.groups.values()):
        yield (
            "A group's 95% intervals come from resampling objects and participants, widened to "
            "those of a jackknife over participants."
        )
    if any(gap.interval for gap in found.differences.values()):
        yield "The arms were compared by Welch's t-test, with a jackknife over participants."
