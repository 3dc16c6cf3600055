"""The demo's two vTelos studies: people box the objects, and others then walk them."""

import math
from collections.abc import Callable, Mapping, Sequence
from functools import partial

from analysis.versions import start_analysis
from annotation.datasets.models import Dataset
from annotation.hierarchy.instruments import create_example
from annotation.regions.studies import create_localisation_study
from annotation.studies.lifecycle import change_state
from annotation.studies.models import Item, Study
from annotation.walks.lifecycle import create_walk_study
from annotation.walks.plans import WalkPlan
from crtstudy.demo.locators import simulate_locators
from crtstudy.demo.scenes import Drawn
from crtstudy.demo.walkers import simulate_walkers
from jobs.models import Job
from jobs.queueing import list_jobs

# Where each drawn kind belongs in the paper's hierarchy, which has no banjo.
PLACES = {
    "acoustic guitar": "1_1_1_1",
    "electric guitar": "1_1_1_2",
    "dulcimer": "1_1_2",
    "koto": "1_1_3",
    "banjo": "1_1",
    "grand piano": "1_2",
    "accordion": "1_2",
    "cornet": "1_3",
    "sax": "1_3",
    "flute": "1_3",
}
# Made up for the demo: a socket and thirteen strings are hard to see, and few know a koto by name.
HARD = {"1_1_1_2": (0.2, 0.2), "1_1_3": (0.25, 0.8), "1_1_2": (0.1, 0.8), "1_1": (0, 0.3)}
PLAN = WalkPlan(observations=7, objects_per_person=30, control=True, experts=2, piles=True)
FREE_SLOTS = 2


def build_vtelos(
    dataset: Dataset, truth: Mapping[str, Sequence[Drawn]], wait: Callable[[Job], None]
) -> Study:
    everyone = {"everyone": "en"}
    boxing = create_localisation_study(dataset, "Boxes (simulated crowd)", everyone)
    change_state(boxing, Study.State.RUNNING)
    population = boxing.populations.get()
    simulate_locators(population, population.slots.count(), truth)
    wait(start_analysis(boxing))

    hierarchy, regions = create_example(dataset.team), boxing.region_sets.get()
    name = "Instruments by what is visible (simulated crowd)"
    study = create_walk_study(dataset, name, everyone, hierarchy, regions, PLAN)
    wait(list_jobs(study).get())
    change_state(study, Study.State.RUNNING)
    for population in study.populations.all():
        people = population.slots.count() - (0 if population.is_expert else FREE_SLOTS)
        simulate_walkers(population, people, partial(_find_place, truth), HARD)
    return study


def _find_place(truth: Mapping[str, Sequence[Drawn]], item: Item) -> str:
    assert item.region is not None
    box = item.region.box
    return PLACES[min(truth[item.image.name], key=lambda drawn: math.dist(drawn.box, box)).kind]
