"""How many objects each person put in each concept (vTelos, Tables 2 and 3)."""

from collections import Counter
from collections.abc import Collection, Iterator, Mapping
from statistics import median_low

import pandas as pd

from analysis.methods.layouts import DIFFERENTIA, EXPERTS, LABELS
from analysis.methods.scoring import Interval
from analysis.methods.walks import WalkFindings
from analysis.methods.walks.agreement import Agreement
from analysis.report.blocks import Block, ColumnKind, Estimate, Fold, Table
from analysis.report.sections.walks.wording import TITLES, name_concepts
from analysis.report.wording import format_number, say_list

MOST_COLUMNS = 20
LETTERS = {EXPERTS: "E", DIFFERENTIA: "D", LABELS: "L"}


def count_concepts(found: WalkFindings) -> pd.DataFrame:
    rows = [
        (participant, name, concept, count)
        for name, group in found.groups.items()
        for participant, counts in group.counts.items()
        for concept, count in counts.items()
    ]
    return pd.DataFrame(rows, columns=["participant", "group", "concept", "count"])


def show_counts(found: WalkFindings) -> Iterator[Block]:
    images = set(found.object_labels["image"])
    caption = "The objects that each person put in each concept, as in the paper's Table 2."
    yield _tabulate("counts", caption, found, found.groups, images)
    if single := {name: g.single_objects for name, g in found.groups.items() if g.single_objects}:
        caption = "The same for images that hold a single object, as in the paper's Table 3."
        table = _tabulate("counts-single", caption, found, single, images - found.study.crowded)
        yield Fold("Without the images that hold several objects", [table])


def _tabulate(
    name: str,
    caption: str,
    found: WalkFindings,
    groups: Mapping[str, Agreement],
    images: Collection[str],
) -> Table:
    names, matches = name_concepts(found.study.concepts), found.study.matches
    labelled = Counter(matches[image].concept for image in images if image in matches)
    columns: dict[str, Mapping[str, object]] = {}
    if labelled.keys() - {""}:
        columns["Dataset's images"] = labelled
    used = set(labelled) - {""}
    one_by_one = sum(group.participants for group in groups.values()) <= MOST_COLUMNS
    for group in (group for group in LETTERS if group in groups):
        people = list(map(Counter, groups[group].counts.values()))
        used.update(*people)
        if one_by_one:
            columns |= {f"{LETTERS[group]}{n}": own for n, own in enumerate(people, 1)}
        else:
            columns[f"{TITLES[group]}, in all"] = sum(people, Counter())
            spread = {concept: _spread([own[concept] for own in people]) for concept in names}
            columns[f"{TITLES[group]}, a person"] = spread
    legend = say_list(f"{LETTERS[g]} is for the {TITLES[g].lower()}" for g in groups)
    alphas = [
        f"{TITLES[n].lower()} {format_number(g.alpha_over_counts)}" for n, g in groups.items()
    ]
    kinds: dict[str, ColumnKind] = dict.fromkeys(columns, "count")
    return Table(
        name,
        caption,
        {"Concept": "text", **kinds},
        [(names[c], *(column[c] for column in columns.values())) for c in names if c in used],
        (f"{legend}. " if one_by_one else "For a person: the median, and the fewest to the most. ")
        + f"Alpha over these counts: {', '.join(alphas)}. " * one_by_one
        + "concept-counts.csv has each participant's counts on all objects.",
    )


def _spread(counts: list[int]) -> Estimate:
    return Estimate(median_low(counts), Interval(min(counts), max(counts)))
