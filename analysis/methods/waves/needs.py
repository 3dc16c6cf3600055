"""What a population's answers leave to learn, and how many more people each question needs."""

import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial, reduce

import numpy as np
import pandas as pd
from scipy import sparse

from analysis.methods.clustering.evidence import group_by, intersect
from analysis.methods.clustering.inference import MIN_PEOPLE, Inference, infer_categories
from analysis.methods.clustering.posterior import DOUBT, Question
from analysis.methods.schema import UNKNOWN
from analysis.methods.waves.plan import DOUBTS, EVEN_VIEWS, PER_CATEGORY
from analysis.methods.waves.sample import Sample, draw_sample

# A wave puts a question to this many people, and the next wave sees whether that was enough.
PEOPLE_PER_WAVE, PEOPLE_PER_IMAGE = 5, 2
# A question that so many careful people left open is one on which people are divided.
ENOUGH_PEOPLE, ENOUGH_PER_IMAGE = 24, 8
# No image is settled on fewer careful views.
MIN_VIEWS = 1.5
# Even the careless count for something, or a question that only they answer would never end.
MIN_WEIGHT = 0.02
# Answers count for nothing up to the first Youden's J with the clusters, and fully from the second.
SORTING_SKILL, NAMING_SKILL = (0.2, 0.5), (0.1, 0.3)
# Where few are careful, a wave puts each question to up to this many times as many.
MAX_SPARE = 4
# The chance of a mistake that is assumed where few have looked, and the model sees no doubt.
HIDDEN_DOUBT = 0.03
# A wrong name, or one showing in search of a merge, against a wrong place for the same images.
NAME_WORTH, SEARCH_WORTH = 0.15, 0.2
# An image that nobody has seen is in no result.
UNSEEN_STAKE = 0.5
# Little is left once the images that are expected to be wrong are fewer, and a smaller share.
MIN_STAKE, MIN_SHARE_AT_STAKE = 0.5, 0.003
# So few categories may well be all one to people.
FEW_CATEGORIES = 3
DOUBT_OF_REASON = {"explore": "merge", "small": "open"}
NOTHING = np.empty(0, dtype=int)


@dataclass(frozen=True, eq=False)
class Need:
    """Something to show to so many more `people`, which is none if people are divided on it.

    A person answers it by seeing some of each of its `sides`, with some `company` to sort them
    against. `stake` is the number of images that are expected to be wrong while it is open. One
    that `is_optional` does not keep a study going. Each further person who is asked it in one wave
    is worth `decay` times the last.
    """

    reason: str
    sides: tuple[np.ndarray, ...]
    stake: float
    people: int
    company: tuple[np.ndarray, ...] = ()
    is_optional: bool = False
    decay: float = 0.7


@dataclass(frozen=True, eq=False)
class Assessment:
    """One population's answers so far.

    `shown` is images × people, and `views` counts the answers that placed or named each image.
    `comparing` is what the comparison with other populations asks of this one. Of its
    `open_comparisons`, the rest wait for the others' answers.
    """

    sample: Sample
    inference: Inference
    shown: sparse.csr_array
    views: np.ndarray
    weights: np.ndarray
    comparing: tuple[Need, ...] = ()
    open_comparisons: int = 0

    @property
    def people(self) -> int:
        """How many people have answered."""
        return len(self.weights)

    @cached_property
    def is_informed(self) -> bool:
        """Whether the answers beat chance, and make neither one heap nor mostly single images."""
        signal, seen = self.inference.signal, self.views > 0
        if not (signal.sortings or signal.names):
            return False
        category, cluster = self.sample.category[seen], self.cluster[seen]
        sizes, has_kin = np.bincount(cluster)[cluster], np.bincount(category)[category] > 1
        heaped = len(np.unique(category)) > FEW_CATEGORIES and sizes.max() > 0.9 * len(sizes)
        scattered = np.count_nonzero(has_kin & (sizes == 1)) > 0.5 * len(sizes)
        return not (heaped or scattered)

    @cached_property
    def cluster(self) -> np.ndarray:
        """Each image's cluster. The unseen images of a category have one of their own."""
        found = self.inference.assignment.reindex(self.sample.images, fill_value=0).to_numpy(int)
        return pd.factorize(np.where(found > 0, -found, self.sample.category))[0]

    @cached_property
    def confidence(self) -> np.ndarray:
        """The probability that each image is in the right cluster."""
        return self.inference.confidence.reindex(self.sample.images, fill_value=0).to_numpy(float)

    @cached_property
    def even_views(self) -> np.ndarray:
        """`views`, but an image that many could not place or name is owed no more."""
        given_up = np.diff(self.shown.indptr) >= ENOUGH_PER_IMAGE
        return np.where(given_up & self.is_informed, self.views.clip(EVEN_VIEWS), self.views)

    @cached_property
    def needs(self) -> tuple[Need, ...]:
        """Everything that is in doubt, beyond the even views."""
        if not self.is_informed:
            return ()
        spare = min(round(1 / self.weights.mean()), MAX_SPARE)
        needs = _NeedFinder(self).list_needs()
        return tuple(replace(need, people=need.people * spare) for need in needs)

    @cached_property
    def is_finished(self) -> bool:
        """Whether more people of this population would add little, to the comparison too."""
        return self.is_settled and all(need.is_optional for need in self.comparing)

    @cached_property
    def is_settled(self) -> bool:
        """Whether little is left that more people could settle about its own categories."""
        stake = sum(need.stake for need in self.needs if need.people)
        little = stake < min(MIN_STAKE, MIN_SHARE_AT_STAKE * len(self.sample))
        return self.is_informed and not self._lacks_views.any() and little

    @cached_property
    def states(self) -> pd.Series:
        """Each category's state: `unseen`, `open`, `divided` or `settled`.

        It is `divided` if all its doubts are ones that more people would not settle.
        """
        return self.doubts.mask(self.doubts.isin(DOUBTS), "open")

    @cached_property
    def doubts(self) -> pd.Series:
        """The `states`, in which an open category has the key of `DOUBTS` that keeps it open."""
        sample, touched = self.sample, defaultdict[str, list[int]](list)
        for need in self.needs:
            doubt = DOUBT_OF_REASON.get(need.reason, need.reason) if need.people else "divided"
            touched[doubt].extend(self.list_categories(need))
        touched["open"].extend(sample.category[self._lacks_views])
        states = np.full(len(sample.categories), "settled" if self.is_informed else "open", object)
        for doubt in ("divided", *reversed(DOUBTS)):
            states[touched[doubt]] = doubt
        states[np.bincount(sample.category, np.diff(self.shown.indptr)) == 0] = "unseen"
        return pd.Series(states, sample.categories, name="state").drop("", errors="ignore")

    def list_categories(self, need: Need) -> np.ndarray:
        """Return the categories that a need is about, less those with only a stray in it."""
        sizes, touched = self._category_sizes, []
        for side in need.sides:
            categories, counts = np.unique(self.sample.category[side], return_counts=True)
            shares = counts / sizes[categories]
            touched.append(categories[shares >= shares.max() / 4])
        return np.unique(np.concatenate(touched))

    @cached_property
    def _category_sizes(self) -> np.ndarray:
        return np.bincount(self.sample.category)

    @cached_property
    def _lacks_views(self) -> np.ndarray:
        return self.sample.core & (self.even_views < EVEN_VIEWS)


def assess_answers(
    images: pd.DataFrame,
    grouping: pd.DataFrame | None = None,
    names: pd.DataFrame | None = None,
    *,
    per_category: int | None = None,
    seed: int = 0,
) -> Assessment:
    """Return what one population's counted answers settle, and what they leave to learn.

    The tables are those of `infer_categories`. Answers about unlisted images are left out.
    """
    grouping = _select_answers(grouping, "group", images)
    names = _select_answers(names, "meaning", images)
    named = names[names["meaning"] != UNKNOWN]
    keys = ["image", "participant"]
    answers = pd.concat([grouping[keys], names[keys]])
    sample = draw_sample(images, per_category, answers["image"].unique())
    inference = infer_categories(sample.table, grouping, names, seed=seed)

    person, people = pd.factorize(answers["participant"], sort=True)
    cells = sample.images.get_indexer(answers["image"]), person
    shown = sparse.csr_array((np.ones(len(person), bool), cells), (len(sample), len(people)))
    useful = pd.concat([grouping[keys], named[keys]]).drop_duplicates()
    views = np.bincount(sample.images.get_indexer(useful["image"]), minlength=len(sample))
    reliability = inference.reliability.reindex(people)
    rate = partial(_rate_people, sample, inference.assignment)
    reliability["sorting"] *= rate(grouping, "group", SORTING_SKILL)
    reliability["naming"] *= rate(named, "meaning", NAMING_SKILL)
    weights = reliability.max(axis=1).fillna(0).clip(MIN_WEIGHT)
    return Assessment(sample, inference, shown, views, weights.to_numpy(float))


def find_viewers(shown: sparse.csr_array, sides: Sequence[np.ndarray]) -> np.ndarray:
    """Return whether each column of `shown` has some image of every side."""
    saw = np.zeros((len(sides), shown.shape[1]), dtype=bool)
    for row, side in zip(saw, sides, strict=True):
        for image in side:
            row[shown.indices[shown.indptr[image] : shown.indptr[image + 1]]] = True
    return saw.min(axis=0)


def _rate_people(
    sample: Sample,
    assignment: pd.Series,
    answers: pd.DataFrame,
    column: str,
    skill: Sequence[float],
) -> pd.Series:
    """Return from 0 to 1 how far each person's groups, or names, follow the clusters at all.

    The model weighs people against each other. Where nearly all are careless, those would count
    in full, and their noise would pass for a division of opinion.
    """
    person, people = pd.factorize(answers["participant"])
    image = sample.images.get_indexer(answers["image"])
    cluster = assignment.reindex(sample.images, fill_value=0).to_numpy(int)[image]
    group, category = pd.factorize(answers[column])[0], sample.category[image]

    def count_pairs(*keys: np.ndarray) -> np.ndarray:
        cell = reduce(intersect, keys, person)
        return np.bincount(person, np.bincount(cell)[cell] - 1, len(people))

    # Those who keep a merged cluster's categories apart are of another opinion, not careless.
    hits = (count_pairs(cluster, category, group) + 1) / (count_pairs(cluster, category) + 1)
    strangers = count_pairs() - count_pairs(cluster)
    alarms = (count_pairs(group) - count_pairs(cluster, group)) / (strangers + 1)
    return pd.Series(np.interp(hits - alarms, skill, (0, 1)), people)


def _select_answers(table: pd.DataFrame | None, column: str, images: pd.DataFrame) -> pd.DataFrame:
    if table is None or table.empty:
        return pd.DataFrame(columns=["participant", "image", column], dtype=str)
    return table[(table[column].fillna("") != "") & table["image"].isin(images["image"])]


class _NeedFinder:
    """Turns the model's open questions, and whatever too few have seen, into needs."""

    def __init__(self, assessment: Assessment) -> None:
        self.assessment, self.sample = assessment, assessment.sample
        self.cluster, self.seen = assessment.cluster, assessment.views > 0
        self.members = group_by(np.arange(len(self.sample)), self.cluster)
        self.kin = group_by(np.flatnonzero(self.seen), self.sample.category[self.seen])
        self.place = {image: index for index, image in enumerate(self.sample.images)}

    def list_needs(self) -> Iterator[Need]:
        questions = self.assessment.inference.questions
        for question in questions:
            if question.kind == "name":
                stake = NAME_WORTH * question.stake * min(PER_CATEGORY / len(question.images), 1)
                yield self._ask("name", [self._locate(question.images)], stake, 2 * ENOUGH_PEOPLE)
            elif question.kind != "image":
                sides = [self._locate(question.images), self._locate(question.others)]
                yield self._ask(question.kind, sides, question.stake, ENOUGH_PEOPLE)
        yield from self._list_images([q for q in questions if q.kind == "image" and q.others])
        yield from self._list_clusters()

    def _list_images(self, questions: list[Question]) -> Iterator[Need]:
        """Yield a need for each image that is in doubt, or that too few careful people saw."""
        assessment = self.assessment
        careful = assessment.shown @ assessment.weights
        stakes = np.where(self.seen, HIDDEN_DOUBT * (careful < MIN_VIEWS), UNSEEN_STAKE)
        homes, doubted = defaultdict(list), np.zeros(len(stakes), dtype=bool)
        for question in questions:
            image = self.place[question.images[0]]
            stakes[image] = max(stakes[image], question.stake, HIDDEN_DOUBT)
            homes[image].append(self.cluster[self.place[question.others[0]]])
            doubted[image] |= question.stake >= DOUBT
        # The core's first views are dealt evenly.
        due = self.sample.core & (assessment.even_views < EVEN_VIEWS)
        given_up = (careful >= ENOUGH_PER_IMAGE) | ~self.seen & (assessment.even_views > 0)
        for image in np.flatnonzero((stakes > 0) & ~due).tolist():
            people = 0 if given_up[image] else PEOPLE_PER_IMAGE if doubted[image] else 1
            company = [self.members[home] for home in homes[image][:2] or [self.cluster[image]]]
            side = np.array([image])
            if self.cluster[image] not in homes[image] or assessment.confidence[image] < 0.5:
                company += self._find_kin(side)
            yield Need("image", (side,), stakes[image], people, tuple(company))

    def _list_clusters(self) -> Iterator[Need]:
        """Yield a need for each cluster that few saw, or that could be one with any other."""
        table = self.assessment.inference.categories
        unexplored = table["unexplored"].reindex(self.sample.categories, fill_value=0).to_numpy()
        clusters = [members for members in self.members.values() if self.seen[members[0]]]
        doubts = np.zeros(len(self.members))
        for category, kin in self.kin.items():
            main = np.bincount(self.cluster[kin]).argmax()
            doubts[main] = max(doubts[main], unexplored[category])
        # Meeting every other cluster once takes about this many batches.
        tour = math.ceil(len(clusters) / PER_CATEGORY)
        for members in clusters:
            size, doubt = min(len(members), PER_CATEGORY), doubts[self.cluster[members[0]]]
            if doubt >= DOUBT:
                stake, enough = SEARCH_WORTH * size * min(doubt, 0.5), ENOUGH_PEOPLE + 6 * tour
                people = max(PEOPLE_PER_WAVE, math.ceil(tour * doubt))
                yield self._ask("explore", [members], stake, enough, people)
            elif lacking := self._count_lacking([members], MIN_PEOPLE):
                stake = max(HIDDEN_DOUBT * size, DOUBT) * lacking
                yield Need("small", (members,), stake, lacking, tuple(self._find_kin(members)))

    def _ask(
        self,
        reason: str,
        sides: list[np.ndarray],
        stake: float,
        enough: int,
        people: int = PEOPLE_PER_WAVE,
    ) -> Need:
        return Need(reason, tuple(sides), stake, min(people, self._count_lacking(sides, enough)))

    def _count_lacking(self, sides: list[np.ndarray], enough: int) -> int:
        """Return how many more careful people must see all the sides to make `enough`."""
        viewers = find_viewers(self.assessment.shown, sides)
        return max(round(enough - self.assessment.weights[viewers].sum()), 0)

    def _find_kin(self, images: np.ndarray) -> list[np.ndarray]:
        """Return the images of the first one's category that are in other clusters, if any."""
        kin = self.kin.get(self.sample.category[images[0]], NOTHING)
        kin = kin[self.cluster[kin] != self.cluster[images[0]]]
        return [kin] if len(kin) else []

    def _locate(self, images: Sequence[str]) -> np.ndarray:
        return np.array([self.place[image] for image in images])
