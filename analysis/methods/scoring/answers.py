"""Which answers can be scored, and their encoding as numbers."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from analysis.methods.errors import AnalysisError
from analysis.methods.scoring.wording import count_of
from analysis.methods.tables import UNKNOWN

# The paper writes `unknown` for all three, and for a cluster that people couldn't name.
DONT_KNOW = "I don't know"
OUTSIDE = "outside the categories"
NO_CONSENSUS = "no consensus"
NON_ANSWERS = (DONT_KNOW, OUTSIDE, NO_CONSENSUS)


@dataclass(frozen=True, eq=False)
class Answers:
    """One entry per answer, in an order that the rows' order doesn't change.

    `truth` and `answer` index `categories`. Beyond those, `answer` goes on into `NON_ANSWERS`.
    """

    images: pd.Index
    categories: pd.Index
    participants: int
    from_people: bool
    image: np.ndarray
    participant: np.ndarray
    truth: np.ndarray
    answer: np.ndarray
    caveats: tuple[str, ...]


def find_categories(images: pd.DataFrame) -> pd.Series:
    """The category of each image that has one."""
    return images[images["category"] != ""].set_index("image")["category"]


def explain_fallback(fallbacks: int, images: int) -> str:
    return (
        f"On {fallbacks:,} of {count_of(images, 'image')} there was no consensus and the dataset's "
        "label stood, which the consensus accuracy counts as right whatever people said."
    )


def encode_answers(
    answers: pd.DataFrame, images: pd.DataFrame, transformed: pd.Index | None = None
) -> Answers:
    """Keep the answers on images that have a category and, if given, are among `transformed`.

    `unknown` means "I don't know" in a table with participants and a guess outside the categories
    in one without, unless a column `non_answer` says which of `NON_ANSWERS` it is.
    """
    category = find_categories(images)
    given = answers[answers["label"] != ""]
    individual = "participant" in given and bool((given["participant"] != "").any())
    if not individual and given["image"].duplicated().any():
        raise AnalysisError("An image has several predictions. Score one model at a time.")

    known = given["image"].isin(category.index)
    placed = np.full(len(given), True) if transformed is None else given["image"].isin(transformed)
    left_out = {
        "no answer": (~category.index.isin(given["image"])).sum(),
        "no category": given["image"][placed & ~known].nunique(),
        "no place in the transform": given["image"][~placed].nunique(),
    }
    caveats = [
        f"The scores leave out {count_of(int(number), 'image')} with {reason}."
        for reason, number in left_out.items()
        if number
    ]
    given = given[known & placed]
    if given.empty:
        place = "" if transformed is None else " and a place in the transform"
        raise AnalysisError(
            f"No answer is about an image that has a category{place}, so nothing can be scored. "
            "Check that the tables name the images in the same way."
        )

    if "fell_back" in given and given["fell_back"].any():
        caveats.append(explain_fallback(int(given["fell_back"].sum()), len(given)))

    categories = pd.Index(sorted(category.unique()))
    answer = categories.get_indexer(given["label"])
    unknown = (given["label"] == UNKNOWN).to_numpy()
    foreign = (answer < 0) & ~unknown
    if foreign.any():
        caveats.append(
            f"Labels that are no category of the study, such as “{given['label'][foreign].min()}”, "
            f"count as wrong: {count_of(int(foreign.sum()), 'answer')}."
        )
    if UNKNOWN in categories:
        caveats.append(
            f"A category is called “{UNKNOWN}”, which also marks a non-answer, so nobody can be "
            "right on its images. Rename it."
        )
    kind = np.full(len(given), NON_ANSWERS.index(DONT_KNOW if individual else OUTSIDE))
    if "non_answer" in given:
        kind = pd.Index(NON_ANSWERS).get_indexer(given["non_answer"])
    answer[unknown] = len(categories) + kind[unknown]
    answer[foreign] = len(categories) + NON_ANSWERS.index(OUTSIDE)

    image, names = pd.factorize(given["image"], sort=True)
    participant = np.zeros_like(image)
    if individual:
        participant = pd.factorize(given["participant"], sort=True)[0]
    order = np.lexsort((participant, image))
    return Answers(
        images=names,
        categories=categories,
        participants=int(participant.max()) + 1 if individual else 0,
        from_people=individual or "non_answer" in given,
        image=image[order],
        participant=participant[order],
        truth=categories.get_indexer(category.reindex(names))[image[order]],
        answer=answer[order],
        caveats=tuple(caveats),
    )
