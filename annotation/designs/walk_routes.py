"""The routes of a walk study: the start that is proposed for each object, and the walks' length.

A start is an ancestor of the concept that the dataset's label, or a model's guess, points to.
"""

import hashlib
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from django.db import transaction

from annotation.designs.walk_plan import WalkPlan
from annotation.hierarchy.category_concepts import match_categories
from annotation.hierarchy.tree import Tree
from annotation.hierarchy.walk import WalkLength, average_walks, find_start
from annotation.studies.categories import list_categories
from annotation.studies.models import Starts, Study, StudyStateError
from annotation.studies.slots import Stimulus
from annotation.studies.starts import make_object_key
from common.formatting import pluralize
from jobs.models import Job
from jobs.queue import list_jobs, start_job

# A model must give a concept's subtree this probability for a walk to start there.
START_CONFIDENCE = 0.9
# The job that makes a model's guesses, by the plan's start.
GUESS_JOBS = {"evaluation": "guess_from_evaluation", "embeddings": "guess_from_embeddings"}

Guess = Mapping[str, float]
"""A probability for each of an object's likeliest categories, by name."""


@dataclass(frozen=True)
class Routes:
    """The proposed `starts` by object, and the mean `length` of a walk, and of one `unaided`.

    The length supposes that labels and guesses are right. `choices` are the plan's, as far as they
    take effect, and `digest` stands for the tree and the guesses.
    """

    starts: dict[str, str]
    objects: int
    length: WalkLength
    unaided: WalkLength
    choices: dict[str, Any]
    digest: str

    @property
    def design(self) -> dict[str, Any]:
        """What the study's design says of them."""
        return self.choices | {
            "screens": round(self.length.screens, 2),
            "questions": round(self.length.questions, 2),
            "seconds": round(self.length.seconds, 2),
            "unaided_seconds": round(self.unaided.seconds, 2),
            "proposed_starts": len(self.starts),
        }

    def describe(self) -> str:
        """Return a sentence on the length, for the estimate."""
        screens, questions = (f"{number:.1f}" for number in vars(self.length).values())
        if screens == questions:
            length = f"An object takes {questions} questions on average."
        else:
            length = f"An object takes {screens} screens on average, and {questions} descriptions."
        if not self.starts:
            return length
        source = "The dataset's label" if self.choices["start"] == "label" else "A model"
        return (
            f"{length} {source} starts {len(self.starts):,} of {pluralize(self.objects, 'object')} "
            "below the root. A wrong start takes longer."
        )

    def save(self, study: Study) -> None:
        """Store the starts. The draft's lock must be held."""
        values = {"concepts": self.starts, "digest": self.digest}
        Starts.objects.update_or_create(study=study, defaults=values)


def list_shared_images(stimuli: Sequence[Stimulus]) -> set[int]:
    """Return the images with several objects, to which nothing said of the whole image applies."""
    return {image for image, count in Counter(s.image for s in stimuli).items() if count > 1}


@dataclass(frozen=True)
class Router:
    """Proposes the starts of a draft's objects, by a plan in which nothing is left "auto"."""

    study: Study
    plan: WalkPlan
    stimuli: Sequence[Stimulus]

    @cached_property
    def tree(self) -> Tree:
        assert self.plan.hierarchy is not None
        return self.plan.hierarchy.tree

    @cached_property
    def guessed(self) -> Starts:
        """What the plan's model has guessed so far. The plan may not have been saved."""
        source = self.plan.start, self.plan.start_model
        saved = self.study.plan.get("start"), self.study.plan.get("start_model")
        if self.plan.start not in GUESS_JOBS or source != saved:
            return Starts()
        return Starts.objects.filter(study=self.study).first() or Starts()

    @property
    def lacks_guesses(self) -> bool:
        """Whether the plan has a model, which has yet to guess some of the objects."""
        keys = map(make_object_key, self.stimuli)
        return self.plan.start in GUESS_JOBS and not self.guessed.guesses.keys() >= set(keys)

    def plan_routes(self) -> Routes:
        """Return the routes. Until a model has guessed, the dataset's labels stand in for it."""
        plan, tree, guesses = self.plan, self.tree, self.guessed.guesses
        dataset = self.study.require_dataset()
        matches = match_categories(tree, list_categories(dataset)) if dataset.has_categories else {}
        categories = dict(dataset.images.values_list("pk", "category__name"))
        shared, starts = list_shared_images(self.stimuli), {}
        objects: Counter[tuple[str, str]] = Counter()
        for stimulus in self.stimuli:
            key, end = make_object_key(stimulus), matches.get(categories[stimulus.image], "")
            if guesses:
                likeliest, start = find_confident_start(tree, matches, guesses.get(key, {}))
                end = end or likeliest
            else:
                start = "" if stimulus.image in shared else find_start(tree, end)
            if start and plan.start != "root":
                starts[key] = start
            objects[end, starts.get(key, "")] += 1
        length, unaided = (
            _average_routes(tree, objects, plan.screens == "siblings", share)
            for share in (plan.root_share, 1)
        )
        choices = {
            "asking": plan.screens,
            "start": plan.start if starts else "root",
            "start_model": (self.guessed.model or plan.start_model) * (plan.start in GUESS_JOBS),
            "root_share": plan.root_share if starts else 1,
        }
        return Routes(starts, len(self.stimuli), length, unaided, choices, self._make_digest())

    def start_guessing(self) -> None:
        """Queue the job in which the plan's model guesses, if any object lacks its guess."""
        if self.lacks_guesses:
            title = f"Find where the walks of {self.study} start"
            start_job(GUESS_JOBS[self.plan.start], self.study, title, study_id=self.study.pk)

    def refresh(self) -> None:
        """Propose the starts again if the tree or the guesses have changed. Slots stay as dealt."""
        study = self.study
        if self.lacks_guesses and not self._find_unfinished_job():
            self.start_guessing()
        if Starts.objects.filter(study=study, digest=self._make_digest()).exists():
            return
        routes = self.plan_routes()
        with transaction.atomic():
            stored = Study.objects.select_for_update(no_key=True).get(pk=study.pk)
            if not stored.launched_at and (stored.plan, stored.design) == (
                study.plan,
                study.design,
            ):
                routes.save(study)
                study.design = (study.design or {}) | routes.design
                study.save(update_fields=["design"])

    def freeze(self) -> None:
        """Propose the starts for the last time, at the launch, or refuse it."""
        if self.lacks_guesses:
            raise StudyStateError(self._describe_missing_guesses())
        self.refresh()

    def check(self) -> Iterator[str]:
        """Yield what is wrong with the starts of a plan that asks for some."""
        if self.lacks_guesses:
            yield self._describe_missing_guesses()
        elif not (self.study.design or {}).get("proposed_starts"):
            yield (
                "Every walk will start at the root. A start needs a category that matches a "
                "concept two or more levels down and, from a model, a confident guess."
            )

    def _make_digest(self) -> str:
        shape = [(c.id, c.parent, c.label, c.synonyms, c.wordnet, c.is_rest) for c in self.tree]
        basis = shape, self.guessed.model, len(self.guessed.guesses), self.lacks_guesses
        return hashlib.sha256(repr(basis).encode()).hexdigest()

    def _find_unfinished_job(self) -> Job | None:
        job = list_jobs(self.study).filter(kind=GUESS_JOBS[self.plan.start]).first()
        return job if job and job.state != Job.State.DONE else None

    def _describe_missing_guesses(self) -> str:
        if (job := self._find_unfinished_job()) and job.is_stopped:
            return f"The model has not said where walks start. {job.error} Save the design again."
        return "The study can be launched once the model has said where its walks start."


def find_confident_start(tree: Tree, matches: Mapping[str, str], guess: Guess) -> tuple[str, str]:
    """Return a guess's likeliest concept, and the deepest start above it of which it is sure."""
    own: defaultdict[str, float] = defaultdict(float)
    below: defaultdict[str, float] = defaultdict(float)
    for category, probability in guess.items():
        if category in matches:
            own[matches[category]] += probability
            for concept in tree.path(matches[category]):
                below[concept.id] += probability
    likeliest = max(own, key=own.__getitem__, default="")
    start = find_start(tree, likeliest)
    while start and below[start] < START_CONFIDENCE:
        start = find_start(tree, start)
    return likeliest, start


def _average_routes(
    tree: Tree, objects: Mapping[tuple[str, str], int], siblings: bool, root_share: float
) -> WalkLength:
    """Return the mean length. An object with no known end may be any of the tree's leaves."""
    leaves = [concept.id for concept in tree if not tree.children(concept.id)]
    weights: defaultdict[tuple[str, str], float] = defaultdict(float)
    for (end, start), count in objects.items():
        ends = [end] if end else leaves
        for concept in ends:
            weights[concept, start] += (1 - root_share) * count / len(ends)
            weights[concept, ""] += root_share * count / len(ends)
    return average_walks(tree, {route: n for route, n in weights.items() if n}, siblings=siblings)
