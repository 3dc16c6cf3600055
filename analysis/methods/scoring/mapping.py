"""How answers in the old categories become answers in a transform's labels (CRT paper, §4)."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy import sparse

from analysis.methods.scoring.answers import NON_ANSWERS, OUTSIDE, Answers
from analysis.methods.tables import UNKNOWN, Method
from analysis.methods.transform import is_unnamed


@dataclass(frozen=True, eq=False)
class LabelMap:
    """A transform, as it bears on one set of answers.

    `truth` is the new label of each answer's image. `main` takes an answer's code to its new
    code. `shares` is the paper's n(i, j), with a row per category and a column per label.
    """

    labels: pd.Index
    truth: np.ndarray
    main: np.ndarray
    shares: sparse.csr_array


def find_new_labels(labels: pd.DataFrame) -> pd.Series:
    return labels[labels["label"] != ""].set_index("image")["label"]


def map_labels(answers: Answers, labels: pd.DataFrame, method: Method) -> LabelMap:
    """A category goes to the label that holds most of its images.

    A tie goes to a real name, then to the alphabet. A category that the transform lacks has no
    label, so answering it is a guess outside.
    """
    placed = labels[(labels["label"] != "") & labels["category"].isin(answers.categories)]
    new_labels = find_new_labels(labels).reindex(answers.images)
    names = pd.Index(sorted({*placed["label"].unique(), *new_labels.unique()}))
    category = answers.categories.get_indexer(placed["category"])
    counts = sparse.csr_array(
        (np.ones(len(placed)), (category, names.get_indexer(placed["label"]))),
        shape=(len(answers.categories), len(names)),
    )
    sizes = counts.sum(axis=1)
    named = np.array([not is_unnamed(name) for name in names], dtype=bool)
    main = find_row_leaders(counts.multiply(1 + named * 1e-9))
    main[sizes == 0] = len(names) + NON_ANSWERS.index(OUTSIDE)
    main = np.concatenate([main, len(names) + np.arange(len(NON_ANSWERS))])
    if method == "paper" and UNKNOWN in names:
        main[main >= len(names)] = names.get_loc(UNKNOWN)
    return LabelMap(
        labels=names,
        truth=names.get_indexer(new_labels)[answers.image],
        main=main,
        shares=sparse.csr_array(counts.multiply(1 / np.maximum(sizes, 1)[:, None])),
    )


def find_row_leaders(matrix: sparse.sparray) -> np.ndarray:
    """The first column that holds each row's largest value, or -1 for an empty row."""
    cells = matrix.tocoo()
    order = np.lexsort((cells.col, -cells.data, cells.row))
    rows, first = np.unique(cells.row[order], return_index=True)
    leaders = np.full(matrix.shape[0], -1)
    leaders[rows] = cells.col[order][first]
    return leaders
