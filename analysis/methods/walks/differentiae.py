"""Which differentiae people disagree on, so that the classificationist knows what to rewrite."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from analysis.methods.scoring.intervals import Interval, find_wilson_interval
from analysis.methods.walks.concepts import Concepts
from analysis.methods.walks.questions import WALK, count_answers
from annotation.hierarchy.walk import NO, UNSURE, YES

EXAMPLES = 6


@dataclass(frozen=True)
class Split:
    """People's answers to one question on one object."""

    key: str
    yes: int
    no: int
    unsure: int


@dataclass(frozen=True)
class Question:
    """`disagreement` is the chance that, of two people asked about one object, just one says yes.

    It is averaged over the `objects` on which two or more were asked; `split` of those divided
    them. `unsure` is a share of the recorded answers. `examples` are the most divisive objects.
    """

    concept: str
    asked: int
    objects: int
    split: int
    disagreement: float | None
    interval: Interval | None
    yes: float
    unsure: float | None
    median_seconds: float | None
    examples: tuple[Split, ...]


def rank_differentiae(
    walks: pd.DataFrame, steps: pd.DataFrame, concepts: Concepts
) -> tuple[Question, ...]:
    """By the interval's lower end, or one split on a question that was seldom asked would lead."""
    steps = steps.merge(walks[WALK], on=WALK)
    answers = count_answers(walks, steps, concepts.tree)
    if answers.empty:
        return ()
    recorded = answers[answers["recorded"]].groupby("concept")["n"].sum()
    seconds = steps.groupby("concept")["seconds"].median().dropna()
    counts = answers.groupby(["concept", "key", "answer"])["n"].sum().unstack(fill_value=0)
    counts = counts.reindex(columns=[YES, NO, UNSURE], fill_value=0)
    questions = [
        _describe(concept, own.droplevel(0), int(recorded.get(concept, 0)), seconds.get(concept))
        for concept, own in counts.groupby("concept")
    ]
    return tuple(
        sorted(questions, key=lambda q: (-q.interval.low if q.interval else 1, -(q.unsure or 0)))
    )


def _describe(concept: str, counts: pd.DataFrame, recorded: int, seconds: float | None) -> Question:
    yes, no, unsure = counts.to_numpy().T
    asked = yes + no + unsure
    divided = (2 * yes * (asked - yes))[asked > 1] / (asked * (asked - 1))[asked > 1]
    disagreement = float(divided.mean()) if len(divided) else None
    # By the size of the minority, so that three against three comes before one against one.
    minority = np.minimum(yes, no + unsure)
    worst = [at for at in np.lexsort((-unsure, -minority))[:EXAMPLES] if minority[at] or unsure[at]]
    return Question(
        concept=concept,
        asked=int(asked.sum()),
        objects=len(divided),
        split=int((divided > 0).sum()),
        disagreement=disagreement,
        interval=None if disagreement is None else find_wilson_interval(disagreement, len(divided)),
        yes=float(yes.sum() / asked.sum()),
        unsure=float(unsure.sum() / recorded) if recorded else None,
        median_seconds=None if seconds is None else float(seconds),
        examples=tuple(
            Split(counts.index[at], int(yes[at]), int(no[at]), int(unsure[at])) for at in worst
        ),
    )
