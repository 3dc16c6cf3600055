"""Undoing adaptive dealing, which shows hard pictures more often than easy ones."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
import scipy
from scipy import sparse

from analysis.methods.schema import NO, YES

ANSWER_KEY = ["participant", "image"]
# In a smaller study, a few people more or less make any pattern of views.
MIN_IMAGES = 20
MIN_FAVOURED_SHARE = 0.02
MIN_SKEWNESS = 0.6
MIN_DISPERSION = 1.5
# An even wave from which a quarter of the people are missing has this dispersion.
MAX_WAVE_DISPERSION = 0.25
MIN_WAVE_COVERAGE = 0.95
# Without it, one complete round would be taken for the whole wave.
WAVE_DAMPING = 0.3
# The one-sided p at which a first wave's mistakes are taken to have brought pictures back.
FEEDBACK_P = 0.05


@dataclass(frozen=True, eq=False)
class Sampling:
    """How answers that were dealt adaptively can stand for an even deal.

    `random` has the participant and image of those that were dealt without regard to any answer.
    Unless that is `recorded`, it is a first wave that the views point to, or None, and answers are
    also weighted. `category` is that of each of the study's images.
    """

    category: pd.Series
    random: pd.DataFrame | None = None
    recorded: bool = False

    @property
    def correction(self) -> str:
        """Its name in results."""
        if self.recorded:
            return "random share"
        return "weights" if self.random is None else "first wave"

    @property
    def caveat(self) -> str:
        """What a reader must know of the figures."""
        if self.recorded:
            return (
                "Later waves favoured hard pictures, so these figures use only the pictures that "
                "were dealt at random, and the answers given to them then."
            )
        caveat = (
            "Some pictures were seen far more often than others, so these figures count each "
            "picture alike, and each category by its share of the study's images."
        )
        if self.random is None:
            return caveat
        return f"{caveat} They use only the people who between them saw all pictures evenly."

    def select(self, rows: pd.DataFrame) -> pd.DataFrame:
        """Return the rows that count: people's answers, or a row for each image."""
        if self.random is None:
            return rows
        if "participant" not in rows or (rows["participant"] == "").all():
            return rows[rows["image"].isin(self.random["image"].unique())]
        return rows[_is_among(rows, self.random)]

    def weigh(self, images: pd.Series) -> np.ndarray:
        """Return the weight of each selected row, given its image. Their mean is 1."""
        if self.recorded:
            return np.ones(len(images))
        image, names = pd.factorize(images)
        category = self.category.reindex(names)
        # More pictures may have been brought in from the hard categories, too.
        stands_for = category.map(self.category.value_counts() / category.value_counts())
        weights = (stands_for.fillna(1).to_numpy(float) / np.bincount(image))[image]
        return weights / weights.mean()

    def thin(self, answers: pd.DataFrame, seed: int) -> pd.DataFrame:
        """Return a part of people's answers that is like an even deal, for unweighted measures."""
        if self.random is not None or answers.empty:
            return self.select(answers)
        generator = np.random.default_rng(seed)
        views = answers["image"].value_counts().sort_index()
        weights = pd.Series(self.weigh(views.index.to_series()), views.index)
        # Two people are the fewest who can agree.
        wanted = max(_find_usual_views(views.to_numpy()), 2)
        is_kept = generator.random(len(views)) < weights / weights.quantile(0.9)
        shuffled = answers.iloc[generator.permutation(len(answers))]
        is_early = shuffled.groupby("image").cumcount() < wanted
        return shuffled[is_early & shuffled["image"].map(is_kept)].sort_index()


def find_sampling(
    answers: pd.DataFrame, images: pd.DataFrame, dealings: pd.DataFrame
) -> Sampling | None:
    """Return how to correct people's answers to one task, or None if they were dealt evenly.

    The table of `dealings` says so. Without it, the numbers of views must.
    """
    if answers.empty:
        return None
    category = images.set_index("image")["category"]
    if len(dealings):
        is_random = _is_among(answers, dealings[dealings["random"] == YES])
        if is_random.all():
            return None
        if is_random.any() and _is_among(answers, dealings[dealings["random"] == NO]).any():
            return Sampling(category, answers.loc[is_random, ANSWER_KEY], recorded=True)
    # A practice picture that has no category is in no accuracy, however many people saw it.
    scored = answers[answers["image"].isin(category.index[category != ""])]
    answers = scored if len(scored) else answers
    views = answers["image"].value_counts().to_numpy()
    if not _has_favourites(views):
        return None
    first_wave = _find_first_wave(answers)
    if first_wave is not None and _follows_mistakes(answers, first_wave, category):
        return Sampling(category, first_wave[ANSWER_KEY])
    # People who drop out or are excluded leave a tail of pictures with fewer views. They leave no
    # long tail upwards, and no more spread than chance.
    is_skewed = np.mean((views - views.mean()) ** 3) > MIN_SKEWNESS * views.std() ** 3
    is_uneven = is_skewed or views.var() > MIN_DISPERSION * views.mean()
    return Sampling(category) if is_uneven or first_wave is not None else None


def count_effective(weights: np.ndarray) -> float:
    """Return Kish's effective sample size: how many equal answers are as precise as these."""
    return float(weights.sum() ** 2 / (weights**2).sum())


def _is_among(rows: pd.DataFrame, others: pd.DataFrame) -> np.ndarray:
    keys = (pd.MultiIndex.from_frame(table[ANSWER_KEY]) for table in (rows, others))
    return next(keys).isin(next(keys))


def _find_usual_views(views: np.ndarray) -> int:
    """Return how often a picture that nothing favoured was seen."""
    return int(np.quantile(views, 0.1, method="lower"))


def _has_favourites(views: np.ndarray) -> bool:
    usual = _find_usual_views(views)
    favoured = views[views >= max(2 * usual, usual + 2)]
    return len(views) >= MIN_IMAGES and bool(favoured.sum() >= MIN_FAVOURED_SHARE * views.sum())


def _find_first_wave(answers: pd.DataFrame) -> pd.DataFrame | None:
    """Return the answers of people who between them saw every picture alike, if some stand out.

    Weights alone flatter where early mistakes brought a picture back: its later answers dilute
    them, while early luck stands. Least squares finds how much of each person would give every
    picture one view, which is about the same for all of an even wave, and nothing for the rest.
    """
    image, person = (pd.factorize(answers[key], sort=True)[0] for key in ("image", "participant"))
    seen = sparse.csr_array((np.ones(len(answers)), (image, person)))
    damping = WAVE_DAMPING * np.sqrt(len(answers) / seen.shape[1])
    parts = sparse.linalg.lsqr(seen, np.ones(seen.shape[0]), damp=damping)[0].clip(0)
    is_first = parts > np.average(parts, weights=parts) / 2
    views, all_views = seen @ is_first, seen.sum(axis=1)
    limit = min(MAX_WAVE_DISPERSION, all_views.var() / all_views.mean() / 3)
    is_even = views.var() / views.mean() < limit and (views > 0).mean() >= MIN_WAVE_COVERAGE
    return answers[is_first[person]] if is_even else None


def _follows_mistakes(answers: pd.DataFrame, first: pd.DataFrame, category: pd.Series) -> bool:
    """Return whether pictures that the first people got wrong were seen more by the others.

    If not, weights are unbiased, and nobody's answers need be left out: people who finish a task
    that others abandon look like a first wave too. Sortings have no mistakes to tell by.
    """
    if "label" not in answers:
        return True
    wrong = (first["label"] != first["image"].map(category)).groupby(first["image"]).mean()
    later = answers["image"].value_counts()[wrong.index] - first.groupby("image").size()
    if wrong.nunique() < 2 or later.nunique() < 2:
        return False
    return bool(
        scipy.stats.spearmanr(wrong, later[wrong.index], alternative="greater")[1] < FEEDBACK_P
    )
