"""A simulated crowd. It claims slots and answers through the same functions as people do.

It never looks at a picture: it knows each one's category, and blurs that as people might.
"""

import random
from collections.abc import Callable, Mapping, Sequence
from functools import partial

from annotation.datasets.models import Category
from annotation.recruitment.answers import (
    MAX_ANSWERS_AT_ONCE,
    SentAnswer,
    find_task,
    finish_task,
    list_items,
    save_answers,
)
from annotation.recruitment.claims import claim_slot
from annotation.recruitment.links import create_links
from annotation.recruitment.models import Participant
from annotation.studies.models import Item, Population, Task
from annotation.task_types import load_task_type
from annotation.task_types.base import Value
from crtstudy.demo.vocabulary import Words

CARELESS_SHARE = 0.1
LUMPING_SHARE = 0.15
SLIP_SHARE = 0.04


class SimulatedPerson:
    """`expertise` is the chance of knowing a category by its exact name."""

    def __init__(self, words: Mapping[str, Words], expertise: float, rng: random.Random) -> None:
        self.rng, self.words = rng, words
        self.careless = rng.random() < CARELESS_SHARE
        self.lumps = rng.random() < LUMPING_SHARE
        self.knows = {category: rng.random() < expertise for category in sorted(words)}
        self.groups: dict[str, int] = {}

    def call(self, category: str) -> str:
        words = self.words[category]
        return words.exact if self.knows[category] else words.everyday

    def group(self, category: str) -> Value:
        if self.careless or self.rng.random() < SLIP_SHARE:
            return {"group": self.rng.randint(1, 3)}
        pile = self.words[category].family if self.lumps else self.call(category)
        return {"group": self.groups.setdefault(pile, len(self.groups) + 1)}

    def name(self, category: str) -> Value:
        if self.careless:
            return {"label": self.rng.choice(["idk", "thing", "asdf", "picture", "?"])}
        name = self.call(category)
        if self.rng.random() < SLIP_SHARE:
            name = self.words[category].family
        slip = self.rng.randrange(1, max(2, len(name) - 1))
        swapped = name[:slip] + name[slip + 1 : slip + 2] + name[slip : slip + 1] + name[slip + 2 :]
        forms = {name.capitalize(): 20, f"a {name}": 4, swapped: 4, "not sure": 2, name: 70}
        return {"label": self.rng.choices(list(forms), list(forms.values()))[0][:200]}

    def classify(self, category: str) -> Value:
        own = self.words[category]
        if self.careless:
            choices: Sequence[str | None] = sorted(self.words)
        elif self.rng.random() < 2 * SLIP_SHARE:
            choices = [c for c in sorted(self.words) if self.words[c].family == own.family]
        elif self.knows[category] or own.exact == own.everyday or self.rng.random() < 0.3:
            choices = [category]
        else:
            alike = [c for c in sorted(self.words) if self.words[c].everyday == own.everyday]
            choices = [*alike, *alike, None]
        return {"label": self.rng.choice(choices)}

    def prefer(self, category: str, labels: Sequence[str]) -> Value:
        if self.careless or self.call(category) not in labels:
            return {"side": self.rng.randrange(2)}
        return {"side": labels.index(self.call(category))}


def simulate_crowd(
    population: Population, people: int, words: Mapping[str, Words], expertise: float = 0.2
) -> None:
    categories = dict(Category.objects.filter(studies=population.study).values_list("pk", "name"))
    used = {name: words[name] for name in categories.values()}
    rng = random.Random(f"{population.study.seed}:{population.name}")
    for participant in create_links(population, people, Participant.Role.SIMULATED):
        person = SimulatedPerson(used, expertise, rng)
        pace = 400 if person.careless else 2500
        take_part(participant, partial(_answer, person, participant, categories), pace, rng)


def take_part(
    participant: Participant,
    answer: Callable[[Task, Sequence[Item]], list[Value]],
    milliseconds: float,
    rng: random.Random,
) -> None:
    """Claim a slot and finish it, taking about so long over each item."""
    claim_slot(participant)
    while participant.state == Participant.State.STARTED:
        task = find_task(participant)
        # In the dataset's order and not the person's, which depends on their random token.
        items = sorted(
            list_items(participant, task), key=lambda i: (i.is_check, i.image.name, i.region_id)
        )
        sent = [
            SentAnswer(item.pk, 1, value, round(milliseconds * rng.lognormvariate(0, 0.4)))
            for item, value in zip(items, answer(task, items), strict=True)
        ]
        for start in range(0, len(sent), MAX_ANSWERS_AT_ONCE):
            save_answers(participant, sent[start : start + MAX_ANSWERS_AT_ONCE])
        finish_task(participant, task.position)


def _answer(
    person: SimulatedPerson,
    participant: Participant,
    categories: Mapping[int, str],
    task: Task,
    items: Sequence[Item],
) -> list[Value]:
    kind = load_task_type(task)
    if task.kind == "preference":
        shown = kind.describe(items, participant.token)["labels"]
        return [person.prefer(categories[item.image.category_id], shown[item.pk]) for item in items]
    act = {"grouping": person.group, "naming": person.name, "classification": person.classify}
    return [
        kind.solve_check(item, participant.token)
        if item.is_check and not person.careless
        else act[task.kind](categories[item.image.category_id])
        for item in items
    ]
