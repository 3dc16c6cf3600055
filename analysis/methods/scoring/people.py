"""How well people classify, alone and together, and how far they agree."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd

from analysis.methods.errors import AnalysisError
from analysis.methods.scoring.agreement import Ballots
from analysis.methods.scoring.answers import explain_fallback, find_categories
from analysis.methods.scoring.intervals import (
    Interval,
    choose_resamples,
    draw_weights,
    find_interval,
    find_share_interval,
    find_wilson_interval,
)
from analysis.methods.scoring.label_errors import LabelError, find_disputed, find_label_errors
from analysis.methods.scoring.scores import score_answers
from analysis.methods.scoring.votes import count_votes, find_leaders
from analysis.methods.scoring.wording import count_of
from analysis.methods.sizing import FEWEST_FOR_CONSENSUS
from analysis.methods.tables import UNKNOWN

# Below this Krippendorff advises against drawing even tentative conclusions.
LOW_ALPHA = 0.667


@dataclass(frozen=True)
class PeopleIntervals:
    individual_accuracy: Interval | None
    plurality_accuracy: Interval | None
    alpha: Interval | None
    consensus_accuracy: Interval | None
    fallback_share: Interval | None
    kappa: Interval | None


@dataclass(frozen=True)
class PeopleResult:
    """`chance` and `kappa` go with the individual answers.

    `sparse_images` have too few observations for the consensus test. On `disputed_images` another
    label has a majority; `label_errors` are those on which it is significant.
    """

    individual_accuracy: float | None
    plurality_accuracy: float | None
    alpha: float | None
    consensus_accuracy: float | None
    fallback_share: float | None
    intervals: PeopleIntervals
    chance: float | None
    kappa: float | None
    dont_know_share: float
    median_seconds: float | None
    participants: int
    images: int
    answers: int
    tied_images: int
    sparse_images: int
    disputed_images: int
    label_errors: tuple[LabelError, ...]
    resamples: int
    seed: int
    caveats: tuple[str, ...]


def assess_people(classification: pd.DataFrame, images: pd.DataFrame, *, seed: int) -> PeopleResult:
    """Alpha covers every image that was classified; the accuracies, those with a category."""
    given = classification[classification["label"] != ""]
    if given.empty:
        raise AnalysisError("Nobody has classified an image yet. Collect some answers first.")
    category = find_categories(images)
    leaders = find_leaders(count_votes(given))
    leaders["category"] = category.reindex(leaders["image"]).to_numpy()
    leaders = leaders.dropna(subset="category")

    ballots = Ballots(given, category)
    sizes = ballots.images, ballots.participants
    everyone = [np.ones((size, 1)) for size in sizes]
    alphas, pluralities = np.hstack(
        [
            [ballots.measure_alpha(*weights), ballots.measure_plurality(*weights)]
            for weights in draw_weights(sizes, len(given), seed)
        ]
    )
    alpha, alpha_interval, alpha_caveats = _judge_alpha(ballots.measure_alpha(*everyone), alphas)

    scores = plurality = consensus = fallback = None
    caveats: tuple[str, ...] = ("No classified image has a category, so there are no accuracies.",)
    if len(leaders):
        card = score_answers(given, images, seed=seed)
        scores, caveats = card.before, card.caveats
        plurality = ballots.measure_plurality(*everyone).item()
        wrong = (leaders["label"] != leaders["category"]) | (leaders["label"] == UNKNOWN)
        consensus = float((~(leaders["consensus"] & wrong)).mean())
        fallback = float((~leaders["consensus"]).mean())

    seconds = given.reindex(columns=["seconds"])["seconds"].astype(float)
    seconds = seconds[np.isfinite(seconds) & (seconds >= 0)]
    voted = len(leaders)
    return PeopleResult(
        individual_accuracy=scores.accuracy if scores else None,
        plurality_accuracy=plurality,
        alpha=alpha,
        consensus_accuracy=consensus,
        fallback_share=fallback,
        intervals=PeopleIntervals(
            scores.intervals.accuracy if scores else None,
            None if plurality is None else find_share_interval(plurality, pluralities, voted),
            alpha_interval,
            None if consensus is None else find_wilson_interval(consensus, voted),
            None if fallback is None else find_wilson_interval(fallback, voted),
            scores.intervals.kappa if scores else None,
        ),
        chance=scores.chance if scores else None,
        kappa=scores.kappa if scores else None,
        dont_know_share=float((given["label"] == UNKNOWN).mean()),
        median_seconds=float(seconds.median()) if len(seconds) else None,
        participants=ballots.participants,
        images=ballots.images,
        answers=len(given),
        tied_images=int(leaders["tied"].sum()),
        sparse_images=int((leaders["observations"] < FEWEST_FOR_CONSENSUS).sum()),
        disputed_images=int(find_disputed(leaders).sum()),
        label_errors=find_label_errors(leaders),
        resamples=choose_resamples(len(given)),
        seed=seed,
        caveats=(
            *_explain_blanks(classification),
            *caveats,
            *alpha_caveats,
            *_explain_votes(leaders),
        ),
    )


def _judge_alpha(
    measured: np.ndarray, resampled: np.ndarray
) -> tuple[float | None, Interval | None, tuple[str, ...]]:
    alpha = measured.item()
    if np.isnan(alpha):
        need = "images that two people classified, and more than one label among their answers"
        return None, None, (f"Alpha is undefined: it needs {need}.",)
    caveats = []
    interval: Interval | None = find_interval(alpha, resampled, lowest=-1)
    if interval and interval.high - interval.low < 1e-9:
        interval = None
        caveats.append("Every resample gives the same alpha, so it has no interval.")
    if interval and interval.low <= 0:
        caveats.append("These answers don't show that people agree more than by chance.")
    elif alpha < LOW_ALPHA:
        caveats.append(f"People agree too little (alpha below {LOW_ALPHA}) to rely on one answer.")
    return alpha, interval, tuple(caveats)


def _explain_blanks(classification: pd.DataFrame) -> Iterator[str]:
    blanks = int((classification["label"] == "").sum())
    if blanks:
        yield f"The figures leave out {count_of(blanks, 'empty answer')}."


def _explain_votes(leaders: pd.DataFrame) -> Iterator[str]:
    ties, fallbacks = int(leaders["tied"].sum()), int((~leaders["consensus"]).sum())
    few = int((leaders["observations"] < FEWEST_FOR_CONSENSUS).sum())
    if ties:
        yield f"The vote is tied on {count_of(ties, 'image')}; a tie counts as wrong."
    if few:
        yield (
            f"The consensus test can never pass on {count_of(few, 'image')} with fewer than "
            f"{FEWEST_FOR_CONSENSUS} observations."
        )
    if fallbacks:
        yield explain_fallback(fallbacks, len(leaders))
