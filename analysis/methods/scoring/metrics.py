"""Accuracy, macro averages and Cohen's kappa, for many weightings of the answers at once."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from analysis.methods.scoring.answers import NON_ANSWERS
from analysis.methods.scoring.intervals import (
    Interval,
    divide,
    find_interval,
    find_share_interval,
    find_wilson_interval,
    join_intervals,
    make_summer,
)
from analysis.methods.scoring.scorecard import Confusion, PaperScores, ScoreIntervals, Scores


class Figures(NamedTuple):
    """Each holds one value per weighting."""

    accuracy: np.ndarray
    precision: np.ndarray
    recall: np.ndarray
    f1: np.ndarray
    chance: np.ndarray
    kappa: np.ndarray


class Comparison:
    """Answers against the truth. Both index `labels`; answers go on into `NON_ANSWERS`."""

    def __init__(self, labels: pd.Index, truth: np.ndarray, answer: np.ndarray) -> None:
        self.labels, self.answers = labels, len(answer)
        width = len(labels) + len(NON_ANSWERS)
        cells, cell, self.counts = np.unique(
            truth * width + answer, return_inverse=True, return_counts=True
        )
        self.rows, self.columns = np.divmod(cells, width)
        self.to_cells = make_summer(cell, len(cells))
        classes = len(labels) + 1
        self.to_true = make_summer(self.rows, classes)
        self.to_given = make_summer(np.minimum(self.columns, len(labels)), classes)
        self.to_right = self.to_true.multiply(self.rows == self.columns).tocsc()
        self.to_right.eliminate_zeros()

    def measure(self, weights: np.ndarray, *, as_published: bool = False) -> Figures:
        """`weights` has a row per answer and a column per weighting."""
        cells = self.to_cells @ weights
        true, given, right = self.to_true @ cells, self.to_given @ cells, self.to_right @ cells
        counted = true + given > 0 if as_published else true > 0
        total, classes = true.sum(axis=0), counted.sum(axis=0)

        def average(above: np.ndarray, below: np.ndarray) -> np.ndarray:
            return divide(divide(above, below, 0.0).sum(axis=0), classes)

        accuracy = divide(right.sum(axis=0), total)
        chance = divide((true * given).sum(axis=0), total**2)
        return Figures(
            accuracy=accuracy,
            precision=average(right, given),
            recall=average(right, true),
            f1=average(2 * right, true + given),
            chance=chance,
            kappa=divide(accuracy - chance, 1 - chance),
        )

    def summarise(self, resampled: Figures, mean_average_precision: float | None) -> Scores:
        everyone = np.ones((self.answers, 1))
        accuracy, precision, recall, f1, chance, kappa = (v.item() for v in self.measure(everyone))
        paper = self.measure(everyone, as_published=True)
        classes = len(np.unique(self.rows))
        kappa_interval = None
        if classes > 1:
            wilson = find_wilson_interval(accuracy, self.answers)
            low, high = ((end - chance) / (1 - chance) for end in (wilson.low, wilson.high))
            kappa_interval = join_intervals(
                find_interval(kappa, resampled.kappa, lowest=-1), Interval(max(low, -1.0), high)
            )
        unanswered = self.counts[self.columns >= len(self.labels)].sum()
        return Scores(
            accuracy=accuracy,
            precision=precision,
            recall=recall,
            f1=f1,
            paper=PaperScores(paper.precision.item(), paper.recall.item(), paper.f1.item()),
            chance=chance,
            kappa=kappa if classes > 1 else None,
            mean_average_precision=mean_average_precision,
            non_answer_share=float(unanswered / self.answers),
            classes=classes,
            intervals=ScoreIntervals(
                accuracy=find_share_interval(accuracy, resampled.accuracy, self.answers),
                precision=find_share_interval(precision, resampled.precision, self.answers),
                recall=find_share_interval(recall, resampled.recall, self.answers),
                f1=find_share_interval(f1, resampled.f1, self.answers),
                kappa=kappa_interval,
            ),
            confusion=self._tabulate(),
        )

    def _tabulate(self) -> Confusion:
        labels = len(self.labels)
        used = np.union1d(np.arange(labels), self.columns)
        columns = np.searchsorted(used, self.columns)
        return Confusion(
            labels=tuple(self.labels),
            non_answers=tuple(NON_ANSWERS[column - labels] for column in used[labels:]),
            cells=tuple(
                zip(self.rows.tolist(), columns.tolist(), self.counts.tolist(), strict=True)
            ),
        )
