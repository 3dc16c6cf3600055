"""Simulated people for a localisation study. They are told where the objects are, and blur it."""

import random
from collections.abc import Mapping, Sequence
from functools import partial

from annotation.recruitment.links import create_links
from annotation.recruitment.models import Participant
from annotation.studies.models import Item, Population, Task
from annotation.task_types.base import Value
from crtstudy.demo.crowd import take_part
from crtstudy.demo.scenes import Drawn

MISSED_SHARE, TREMOR_PIXELS, PICTURE_MILLISECONDS = 0.06, 5, 6000


def simulate_locators(
    population: Population, people: int, truth: Mapping[str, Sequence[Drawn]]
) -> None:
    rng = random.Random(f"{population.study.seed}:{population.name}")
    for participant in create_links(population, people, Participant.Role.SIMULATED):
        take_part(participant, partial(_mark, truth, rng), PICTURE_MILLISECONDS, rng)


def _mark(
    truth: Mapping[str, Sequence[Drawn]], rng: random.Random, task: Task, items: Sequence[Item]
) -> list[Value]:
    def trace(drawn: Drawn, item: Item) -> Value:
        limits = zip(drawn.box, (item.image.width, item.image.height) * 2, strict=True)
        return {"box": [min(max(rng.gauss(at, TREMOR_PIXELS), 0), most) for at, most in limits]}

    return [
        {
            "regions": [
                trace(d, item) for d in truth[item.image.name] if rng.random() > MISSED_SHARE
            ],
            "done": True,
        }
        for item in items
    ]
