"""What a reader must know before trusting the figures on walks."""

from collections.abc import Iterator, Mapping

import pandas as pd

from analysis.methods.layouts import DIFFERENTIA, EXPERTS, LABELS
from analysis.methods.scoring.wording import count_of
from analysis.methods.walks.agreement import Agreement
from analysis.methods.walks.jackknife import FEWEST_PEOPLE
from annotation.hierarchy.tree import DISCHARGED

NAMES = {DIFFERENTIA: "the differentia arm", LABELS: "the label arm", EXPERTS: "the experts"}
# Below this share of objects in common, two people or two arms did not do the same job.
SAME_OBJECTS = 0.9


def explain_findings(
    walks: Mapping[str, pd.DataFrame], groups: Mapping[str, Agreement], labels: pd.DataFrame
) -> Iterator[str]:
    for group, agreement in groups.items():
        yield from _explain_agreement(NAMES[group], agreement, group == EXPERTS)
    if DIFFERENTIA in walks and LABELS in walks:
        yield from _explain_arms(walks[DIFFERENTIA], walks[LABELS])
    if (labels["concept"] == DISCHARGED).all():
        yield "Every object was discharged. Check that the root's differentia can be seen in them."
    if alone := int(((labels["people"] == 1) & ~labels["settled"]).sum()):
        yield f"One person's answer is the whole vote on {count_of(alone, 'object')}."
    if picked := int(((labels["voters"] == LABELS) & ~labels["settled"]).sum()):
        yield f"The label arm decides {count_of(picked, 'object')} that nobody walked."


def _explain_agreement(name: str, found: Agreement, experts: bool) -> Iterator[str]:
    if found.participants == 1:
        yield f"Agreement needs two people, so there is no alpha for {name}."
    elif not found.paired:
        yield f"Agreement can't be measured for {name}: no two of them saw the same object."
    elif found.alpha is None:
        yield f"Alpha is undefined for {name}: on shared objects, every answer is the same concept."
    elif found.participants < FEWEST_PEOPLE and not experts:
        yield f"With two people in {name}, its intervals hold for those two and not for others."
    if found.alpha_over_counts is not None and found.coverage < SAME_OBJECTS:
        yield (
            f"The published kind of alpha means little for {name}: it compares people's counts "
            f"per concept, and they saw different objects ({found.answers / found.participants:.0f}"
            f" of the {found.objects:,} on average)."
        )


def _explain_arms(one: pd.DataFrame, other: pd.DataFrame) -> Iterator[str]:
    if min(arm["participant"].nunique() for arm in (one, other)) < FEWEST_PEOPLE:
        yield f"A test of the difference between the arms needs {FEWEST_PEOPLE} people in each."
    if twice := len(set(one["participant"]) & set(other["participant"])):
        yield (
            f"Both arms hold {count_of(twice, 'participant')} of the same id. The comparison takes "
            "them for different people, and can't tell the arm's effect from practice."
        )
    first, second = set(one["key"]), set(other["key"])
    if len(first & second) < SAME_OBJECTS * len(first | second):
        yield (
            f"The arms share {len(first & second):,} of {count_of(len(first | second), 'object')}, "
            "so a difference between them may come from the objects."
        )
