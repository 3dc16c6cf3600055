"""What all the evidence says: people's categories, the changes, and what is still open."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from analysis.methods.clustering.chance import Signal
from analysis.methods.clustering.evidence import read_evidence
from analysis.methods.clustering.model import Model, fit_model
from analysis.methods.clustering.naming import Naming
from analysis.methods.clustering.posterior import DOUBT, Change, Posterior, Question

# Nothing is settled on the word of fewer people.
MIN_PEOPLE = 6


@dataclass(frozen=True, eq=False)
class Inference:
    """People's categories, from all the evidence.

    `assignment` maps each image that somebody placed or named to its cluster, numbered from 1 with
    the largest first, and `confidence` to the probability that it belongs there. `names` is by
    cluster. `changes` and `questions` have the weightiest first.

    `categories` has a row for each of the dataset's: whether it is `settled`, how many `people` saw
    it, and the probability that it is one with a cluster that is in no question, `unexplored`.
    `reliability` has each participant's weight from 0 to 1, for `sorting` and for `naming`.
    """

    assignment: pd.Series
    confidence: pd.Series
    names: dict[int, Naming]
    changes: tuple[Change, ...]
    questions: tuple[Question, ...]
    categories: pd.DataFrame
    reliability: pd.DataFrame
    signal: Signal

    @property
    def is_chance(self) -> bool:
        """Whether the answers are no better than chance, so that the dataset is left as it is."""
        return bool(self.categories["people"].any()) and not (
            self.signal.sortings or self.signal.names
        )

    @property
    def open_share(self) -> float | None:
        """The share of the categories seen that might yet merge or split, if there are any."""
        seen = self.categories[self.categories["people"] > 0]
        questions = (q for q in self.questions if q.kind in ("merge", "split"))
        doubted = seen.index.isin([name for question in questions for name in question.categories])
        return float((doubted | (seen["unexplored"] >= DOUBT)).mean()) if len(seen) else None


def infer_categories(
    images: pd.DataFrame | None,
    grouping: pd.DataFrame | None,
    names: pd.DataFrame | None,
    *,
    seed: int = 0,
) -> Inference:
    """Return people's categories from a study's tables, any of which may be empty or None.

    `images` has the columns `image` and `category`, and `grouping` is the study's table. `names` is
    what `clean_names` returns: `participant`, `image`, `meaning` and, optionally, `language`.
    """
    model = fit_model(read_evidence(images, grouping, names), seed)
    return describe_partition(model, model.labels, images)


def describe_partition(model: Model, labels: np.ndarray, images: pd.DataFrame | None) -> Inference:
    """Return the confidences and open questions of any partition of the model's images."""
    evidence, rates = model.evidence, model.search.rates
    listed = (
        pd.Series(dtype=object)
        if images is None
        else images.set_index("image")["category"].fillna("")
    )
    index = pd.Index(evidence.images, name="image")
    # A category's images that were not shown follow the sample that was.
    unseen = listed[~listed.index.isin(index) & ~listed.isin(evidence.categories)]
    questions = [
        Question("image", 0.5, (image,), (), (category,) if category else (), ())
        for image, category in unseen.sort_index().items()
    ]
    categories = pd.DataFrame(
        {"people": 0, "unexplored": 1.0}, pd.Index(sorted(set(listed) - {""}), name="category")
    )
    confidence, names, changes = np.empty(0), {}, []
    if len(labels):
        labels = np.argsort(np.argsort(-np.bincount(labels), kind="stable"))[labels]
        posterior = Posterior(model, labels)
        confidence, names = posterior.image_confidence, posterior.names
        changes = [*posterior.list_changes()]
        questions += posterior.list_questions()
        coverage = posterior.describe_coverage()
        categories.loc[coverage.index] = coverage
    touched = {name for q in questions for name in (*q.categories, *q.other_categories)}
    settled = ~categories.index.isin(touched) & (categories["unexplored"] < DOUBT)
    settled &= categories["people"] >= MIN_PEOPLE
    sorters = np.bincount(evidence.groups.person, minlength=len(evidence.participants)) > 0
    namers = np.bincount(evidence.names.person, minlength=len(evidence.participants)) > 0
    used = model.search.evidence
    reliability = {
        "sorting": np.where(
            sorters, (rates.together + rates.apart) / 2 * bool(used.groups), np.nan
        ),
        "naming": np.where(namers, rates.naming * bool(used.names), np.nan),
    }
    return Inference(
        assignment=pd.Series(labels + 1, index, name="cluster"),
        confidence=pd.Series(confidence, index, name="confidence"),
        names={cluster + 1: naming for cluster, naming in names.items()},
        changes=tuple(sorted(changes, key=lambda c: -round(len(c.images) * c.confidence, 6))),
        questions=tuple(sorted(questions, key=lambda question: -round(question.stake, 6))),
        categories=categories.assign(settled=settled),
        reliability=pd.DataFrame(reliability, pd.Index(evidence.participants, name="participant")),
        signal=model.signal,
    )
