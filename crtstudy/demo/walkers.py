"""Simulated annotators for a walk study. They are told each object's concept, and blur it."""

import random
from collections.abc import Callable, Mapping, Sequence
from functools import partial

from annotation.hierarchy.tree import DISCHARGED, Tree
from annotation.hierarchy.walk import NO, UNSURE, YES, find_position
from annotation.recruitment.links import create_links
from annotation.recruitment.models import Participant
from annotation.studies.models import Item, Population, Task
from annotation.task_types.base import Value
from annotation.task_types.walk import Walk
from annotation.walks.plans import LABELS
from crtstudy.demo.crowd import CARELESS_SHARE, take_part

SLIPS = {"expert": 0.005, "honest": 0.02, "careless": 0.5}
QUESTION_MILLISECONDS, LABEL_MILLISECONDS = 1200, 3400
EASY = (0, 0)

Hardships = Mapping[str, tuple[float, float]]


class SimulatedWalker:
    """`hard` has, by concept, a layperson's chances of missing its differentia and its word."""

    def __init__(self, tree: Tree, kind: str, hard: Hardships, rng: random.Random) -> None:
        self.tree, self.kind, self.rng = tree, kind, rng
        self.hard = {} if kind == "expert" else hard

    def walk(self, truth: str) -> Value:
        true = {concept.id for concept in self.tree.path(truth)}
        places = {concept.id: place for place, concept in enumerate(self.tree)}
        pace = QUESTION_MILLISECONDS / (4 if self.kind == "careless" else 1)
        steps: list[Value] = []
        while question := find_position(self.tree, [step["answer"] for step in steps]).question:
            fits = (question.id in true) != (self.rng.random() < SLIPS[self.kind])
            unsure = self.rng.random() < self.hard.get(question.id, EASY)[0]
            steps.append(
                {
                    "question": places[question.id],
                    "answer": UNSURE if unsure else YES if fits else NO,
                    "milliseconds": round(pace * self.rng.lognormvariate(0, 0.4)),
                }
            )
        return {"steps": steps}

    def pick(self, truth: str) -> str:
        """With labels alone, an unfamiliar concept is mistaken for its parent or a sibling."""
        if self.rng.random() < 2 * SLIPS[self.kind]:
            return self.rng.choice([concept.id for concept in self.tree])
        unfamiliar = self.rng.random() < self.hard.get(truth, EASY)[1]
        if unfamiliar and (parent := self.tree[truth].parent):
            return self.rng.choice([parent, *(other.id for other in self.tree.children(parent))])
        return truth


def simulate_walkers(
    population: Population, people: int, truth: Callable[[Item], str], hard: Hardships
) -> None:
    study = population.study
    rng = random.Random(f"{study.seed}:{population.name}")
    for participant in create_links(population, people, Participant.Role.SIMULATED):
        lay = "careless" if rng.random() < CARELESS_SHARE else "honest"
        kind = "expert" if population.is_expert else lay
        walker = SimulatedWalker(study.require_tree(), kind, hard, rng)
        pace = LABEL_MILLISECONDS / (4 if kind == "careless" else 1)
        take_part(participant, partial(_answer, walker, participant, truth), pace, rng)


def _answer(
    walker: SimulatedWalker,
    participant: Participant,
    truth: Callable[[Item], str],
    task: Task,
    items: Sequence[Item],
) -> list[Value]:
    if task.kind == "piles":
        concepts = (walker.pick(truth(item)) for item in items)
        return [
            {"label": "not sure" if concept == DISCHARGED else walker.tree[concept].label.lower()}
            for concept in concepts
        ]
    kind = Walk(task)
    labels = {concept: label for label, concept in kind.labels.items()}
    return [
        kind.solve_check(item, participant.token)
        if item.is_check and walker.kind != "careless"
        else {"label": labels.get(walker.pick(truth(item)))}
        if item.slot.arm == LABELS
        else walker.walk(truth(item))
        for item in items
    ]
