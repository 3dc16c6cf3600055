"""The changes that the labels make to the dataset, and the open questions, as results list them."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass

import pandas as pd

from analysis.methods.clustering.inference import Inference
from analysis.methods.clustering.posterior import ChangeKind, Question, QuestionKind
from common.limits import STRAY_SHARE

# An open question lists this many images of each side, since a side may have thousands.
EXAMPLES = 6


@dataclass(frozen=True)
class LabelChange:
    """One change from the dataset's `categories` to `labels`, which touches so many `images`.

    The kinds and `confidence` are those of `Change`. It has no confidence under the paper's method,
    nor if a researcher made or amended it.
    """

    kind: ChangeKind
    categories: tuple[str, ...]
    labels: tuple[str, ...]
    images: int
    confidence: float | None


@dataclass(frozen=True)
class OpenQuestion:
    """A `Question` about so many `images`, with the labels and some examples of each side.

    One of the kind `image` stands for all of a category's doubtful images, and has the mean
    probability that they are where they belong.
    """

    kind: QuestionKind
    probability: float
    images: int
    categories: tuple[str, ...]
    other_categories: tuple[str, ...]
    label: str
    other_label: str
    examples: tuple[str, ...]
    other_examples: tuple[str, ...]


def list_changes(
    labels: pd.DataFrame, renames: Mapping[str, str], inference: Inference | None
) -> tuple[LabelChange, ...]:
    """Return the labels' changes, by how many images each touches and how sure it is.

    `renames` maps each renamed category to its label.
    """
    parts: dict[tuple[str, str], list[str]] = {}
    for category, label, image in labels[["category", "label", "image"]].itertuples(index=False):
        if category:
            parts.setdefault((category, label), []).append(image)
    sizes = labels["category"].value_counts().to_dict()
    found: list[tuple[ChangeKind, list[tuple[str, str]]]] = []
    into: dict[str, list[tuple[str, str]]] = {}
    out_of: dict[str, list[tuple[str, str]]] = {}
    for part in sorted(parts, key=lambda part: (-len(parts[part]), part)):
        category, label = part
        if category in out_of and len(parts[part]) < STRAY_SHARE * sizes[category]:
            found.append(("move", [part]))
        else:
            into.setdefault(label, []).append(part)
            out_of.setdefault(category, []).append(part)
    found += [("merge", group) for group in into.values() if len(group) > 1]
    found += [("separation", group) for group in out_of.values() if len(group) > 1]
    found += [("rename", [part]) for part in renames.items()]

    # A change has the model's confidence only if it is the model's, image for image.
    known = (
        {(c.kind, frozenset(c.images)): c.confidence for c in inference.changes}
        if inference
        else {}
    )
    names = _find_name_confidences(labels, inference) if inference else {}
    changes = []
    for kind, group in found:
        images = frozenset(image for part in group for image in parts[part])
        categories, new = (tuple(dict.fromkeys(side)) for side in zip(*group, strict=True))
        confidence = names.get(new[0]) if kind == "rename" else known.get((kind, images))
        changes.append(
            LabelChange(kind, categories, new, len(images), round_confidence(confidence))
        )
    return tuple(
        sorted(changes, key=lambda c: -c.images * (1 if c.confidence is None else c.confidence))
    )


def list_open_questions(labels: pd.DataFrame, inference: Inference) -> Iterator[OpenQuestion]:
    """Yield the questions about labelled images that no researcher's edit has answered."""
    label = dict(zip(labels["image"], labels["label"], strict=True))
    moved, renamed = (
        set(labels["image"][labels[column] | labels["kept"]]) for column in ("moved", "renamed")
    )
    doubtful: dict[tuple[str, ...], list[Question]] = {}
    for question in inference.questions:
        first, edited = question.images[0], renamed if question.kind == "name" else moved
        if first not in label or edited.issuperset(question.images):
            continue
        if question.kind == "image":
            doubtful.setdefault(question.categories, []).append(question)
        elif not (question.others and moved.issuperset(question.others)):
            yield OpenQuestion(
                kind=question.kind,
                probability=round(question.probability, 4),
                images=len(question.images),
                categories=question.categories,
                other_categories=question.other_categories,
                label=label[first],
                other_label=label[question.others[0]] if question.others else "",
                examples=question.images[:EXAMPLES],
                other_examples=question.others[:EXAMPLES],
            )
    confidence = inference.confidence.to_dict()
    for categories, questions in doubtful.items():
        images = tuple(dict.fromkeys(question.images[0] for question in questions))
        mean = round(sum(confidence[image] for image in images) / len(images), 4)
        yield OpenQuestion(
            "image", mean, len(images), categories, (), label[images[0]], "", images[:EXAMPLES], ()
        )


def round_confidence(confidence: float | None) -> float | None:
    """Return a confidence to four places, and never as a certainty, which no model can give."""
    return None if confidence is None else min(round(confidence, 4), 0.9999)


def _find_name_confidences(labels: pd.DataFrame, inference: Inference) -> dict[str, float]:
    """Return the confidence of each label that is the name which people gave its cluster."""
    own = labels[~(labels["moved"] | labels["renamed"] | labels["stand_in"])]
    pairs = own[["label", "cluster"]].drop_duplicates().itertuples(index=False)
    return {label: inference.names[n].confidence for label, n in pairs if n in inference.names}
