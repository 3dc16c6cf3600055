"""Walks in waves on ImageNet's classes, with a simulated crowd.

`cost` compares their accuracy and cost with the paper's design. `speed` designs such a study in a
fresh SQLite database, answers its first wave, and times the job that deals the second.
"""

import argparse
import math
import random
import sys
import time
from collections import Counter
from collections.abc import Iterable, Sequence
from functools import cache
from unittest.mock import patch

import pandas as pd

from analysis.methods.walks.concepts import read_concepts
from analysis.methods.walks.majority import majority_votes
from analysis.methods.walks.reliability import weigh_votes
from analysis.methods.waves.objects import (
    StoppingRule,
    assess_objects,
    deal_first_wave,
    deal_objects,
)
from annotation.hierarchy.tree import Tree
from annotation.hierarchy.walk import find_start, is_page, measure_walk, steps_to_concept
from benchmarks.scratch_site import open_scratch_site, run_jobs

MOST_SECONDS = 30
PER_PERSON, PAPER_PEOPLE, ROOT_SHARE = 50, 8, 0.1
# How much of the time a person answers at random, with the share of such people.
CARELESS = {0.0: 0.8, 0.5: 0.1, 1.0: 0.1}
WRONG_LABELS, GENERIC, SLIPS, GOING_ALONG = 0.06, 0.03, 0.02, 0.25
COLUMNS = ["participant", "key", "concept", "start"]

Walk = tuple[str, str, str, str]


def list_classes() -> dict[str, str]:
    """Return the WordNet id of each of ImageNet's classes, by a name of its own."""
    from timm.data import ImageNetInfo

    info = ImageNetInfo()
    names = [names.split(",")[0] for names in info.label_descriptions()]
    uses = Counter(names)
    pairs = zip(names, info.label_names(), strict=True)
    return {f"{name} ({id})" if uses[name] > 1 else name: id for name, id in pairs}


def draft_tree() -> Tree:
    """Return the hierarchy that the site drafts for ImageNet."""
    from annotation.hierarchy.cover import build_covering_tree
    from annotation.hierarchy.from_wordnet import likeliest_senses
    from annotation.lexicon import ensure_wordnet

    ensure_wordnet()
    return build_covering_tree(likeliest_senses(list_classes()))


class Crowd:
    """Simulated objects and people.

    Each object has a look-alike for which people take it, some objects more often than not. People
    differ in how easily they are fooled. Some of the dataset's labels are wrong, and whoever starts
    from one may go along with it.
    """

    def __init__(self, tree: Tree, objects: int, seed: int) -> None:
        self.tree, self.rng, self.people = tree, random.Random(seed), 0
        rng, ids = self.rng, set(list_classes().values())
        self.classes = [concept.id for concept in tree if concept.wordnet in ids]
        self.below: dict[str, list[str]] = {}
        for concept in self.classes:
            for ancestor in tree.path(concept):
                self.below.setdefault(ancestor.id, []).append(concept)
        self.truth = {f"{n}.jpg": rng.choice(self.classes) for n in range(objects)}
        self.lures = {key: self._find_look_alike(true) for key, true in self.truth.items()}
        self.hardness = {key: rng.betavariate(0.5, 4.5) for key in self.truth}
        self.labels = {
            key: rng.choice([self.lures[key], rng.choice(self.classes)])
            if rng.random() < WRONG_LABELS
            else true
            for key, true in self.truth.items()
        }

    def answer(self, keys: Iterable[str], *, helped: bool) -> list[Walk]:
        """Return a new person's walks. If `helped`, most start above the dataset's label."""
        rng, walks = self.rng, []
        self.people += 1
        (careless,) = rng.choices(list(CARELESS), list(CARELESS.values()))
        weakness = rng.lognormvariate(0, 0.4)
        for key in keys:
            is_helped = helped and rng.random() >= ROOT_SHARE
            start = find_start(self.tree, self.labels[key]) if is_helped else ""
            seen = (
                self.lures[key] if rng.random() < weakness * self.hardness[key] else self.truth[key]
            )
            if rng.random() < careless:
                end = rng.choice(
                    self.below[start] if start and rng.random() < 0.5 else self.classes
                )
            elif start and seen not in self.below[start] and rng.random() < GOING_ALONG:
                end = rng.choice(self.below[start])
            elif rng.random() < SLIPS:
                end = rng.choice(self.below[rng.choice(self.tree.path(seen)).id])
            else:
                end = self._find_genus(seen) if rng.random() < GENERIC else seen
            walks.append((str(self.people), key, end, start))
        return walks

    def answer_evenly(self, rounds: int, *, helped: bool) -> list[Walk]:
        """Return the walks of a design in which so many people see each object."""
        from annotation.studies.slots import deal_rounds

        batches = deal_rounds(list(self.truth), PER_PERSON, rounds, self.rng)
        return [walk for batch in batches for walk in self.answer(batch, helped=helped)]

    def _find_genus(self, concept: str) -> str:
        return [c.id for c in self.tree.path(concept)[:-1] if not is_page(self.tree, c)][-1]

    def _find_look_alike(self, concept: str) -> str:
        above = reversed(self.tree.path(concept)[:-1])
        family = next(self.below[c.id] for c in above if len(self.below[c.id]) > 1)
        return self.rng.choice([other for other in family if other != concept])


def compare_costs(objects: int, seed: int) -> None:
    """Print each design's accuracy, answers, seconds and cost."""
    from annotation.designs.walk_waves import size_waves
    from annotation.recruitment.costs import CostAssumptions, estimate_cost

    tree = draft_tree()
    header, rows = tree.to_rows()
    concepts = read_concepts(pd.DataFrame(list(rows), columns=list(header)), ())
    crowd = Crowd(tree, objects, seed)

    @cache
    def time_walk(end: str, start: str, siblings: bool) -> float:
        return measure_walk(tree, end, start, siblings=siblings).seconds

    def report(name: str, walks: Sequence[Walk], *, siblings: bool) -> None:
        table = pd.DataFrame(walks, columns=COLUMNS)
        majority = {key: vote.concept for key, vote in majority_votes(table, concepts).items()}
        weighted = weigh_votes(table, concepts).labels["concept"].to_dict()
        right = (
            f"{sum(labels[key] == true for key, true in crowd.truth.items()) / objects:.1%}"
            for labels in (majority, weighted)
        )
        seconds = sum(time_walk(end, start, siblings) for *_, end, start in walks) / len(walks)
        people = table["participant"].nunique()
        cost = people * estimate_cost(1, len(walks) / people, 1, CostAssumptions(seconds)).cost
        sizes = f"{len(walks) / objects:.2f}", f"{seconds:.1f}", f"{cost:,.0f}"
        print(name, *right, *sizes, sep=" | ", flush=True)

    print("Design | Right by majority | Right by weights | Answers an object | Seconds | GBP")
    for rounds in (PAPER_PEOPLE, 5):
        walks = crowd.answer_evenly(rounds, helped=False)
        report(f"The paper's walk, {rounds} people", walks, siblings=False)
    keys, sizes = list(crowd.truth), size_waves(objects, PER_PERSON, PAPER_PEOPLE)
    first = deal_first_wave(keys, sizes.pictures, PAPER_PEOPLE, seed)
    walks = [walk for batch in first for walk in crowd.answer(batch.keys, helped=True)]
    report("Shorter walks, the first wave alone", walks, siblings=True)
    rule, people = StoppingRule(mean=None), len(first)
    for name, paid in (
        ("the proposed budget", sizes.proposed),
        ("a half more", 1.5 * sizes.proposed),
    ):
        while affordable := min(sizes.wave_size, math.ceil((int(paid) - people) / 2)):
            table = pd.DataFrame(walks, columns=COLUMNS)
            assessment = assess_objects(keys, table, concepts, {}, rule)
            if not (batches := deal_objects(assessment, affordable, sizes.pictures, fills=True)):
                break
            walks += [walk for batch in batches for walk in crowd.answer(batch.keys, helped=True)]
            people += len(batches)
        report(f"Shorter walks in waves, {name}", walks, siblings=True)


def time_job(name: str) -> float:
    """Run the queued jobs, and return their CPU seconds. Print the longest transaction's too."""
    from django.db import connection

    commit, began, longest = connection.commit, [0.0], [0.0]

    def note_begin(execute, sql, *arguments):  # type: ignore[no-untyped-def]
        if sql.startswith("BEGIN"):
            began[0] = time.process_time()
        return execute(sql, *arguments)

    def note_commit() -> None:
        commit()
        longest[0] = max(longest[0], time.process_time() - began[0])

    with connection.execute_wrapper(note_begin), patch.object(connection, "commit", note_commit):
        seconds = run_jobs()
    print(f"{name}: {seconds:.1f} s of CPU, and {longest[0]:.2f} s in the longest transaction")
    return seconds


def measure_speed(objects: int, seed: int) -> float:
    """Print the times of the design and of the second wave, and return the second."""
    from django.core.management import call_command
    from django.utils import timezone

    from accounts.access import get_owning_team
    from accounts.users import create_researcher
    from analysis.waves.schedule import start_wave
    from annotation.datasets.models import Dataset, Image
    from annotation.designs.drafts import save_design
    from annotation.designs.lifecycle import change_state
    from annotation.designs.walk import Walk as WalkKind
    from annotation.designs.walk import WalkPlan
    from annotation.hierarchy.lifecycle import create_hierarchy
    from annotation.recruitment.models import Answer, Claim, Participant
    from annotation.studies.models import Dealing, Study

    call_command("migrate", verbosity=0)
    team, tree = get_owning_team(create_researcher("researcher")[0]), draft_tree()
    crowd, dataset = Crowd(tree, objects, seed), Dataset.objects.create(team=team, ready=True)
    categories = {
        id: dataset.categories.create(name=n, concept=id) for n, id in list_classes().items()
    }
    Image.objects.bulk_create(
        Image(
            dataset=dataset,
            category=categories[tree[label].wordnet],
            name=key,
            digest=key,
            width=1,
            height=1,
        )
        for key, label in crowd.labels.items()
    )
    plan = WalkPlan(create_hierarchy(team, "ImageNet", tree), dealing="waves")
    study = save_design(WalkKind.new_study(dataset), None, plan)
    time_job("The design")
    change_state(study, Study.State.RUNNING)

    @cache
    def list_values(end: str, start: str) -> list[dict[str, object]]:
        """Return what a browser sends: an answer at each step."""
        way = steps_to_concept(tree, end, start, siblings=True)
        steps = [{"concept": c, "answer": answer, "milliseconds": 2000} for c, answer in way]
        return [
            {"steps": steps[:n], "concept": end if n == len(steps) else None, "start": start}
            for n in range(1, len(steps) + 1)
        ]

    population = study.populations.get()
    for slot in population.slots.all():
        person = population.participants.create(
            state=Participant.State.COMPLETED, finished_at=timezone.now()
        )
        Claim.objects.create(participant=person, slot=slot, counted=True)
        items = dict(slot.items.filter(is_check=False).values_list("image__name", "pk"))
        Answer.objects.bulk_create(
            Answer(participant=person, item_id=items[key], sequence=n, value=value, milliseconds=1)
            for _, key, end, start in crowd.answer(items, helped=True)
            for n, value in enumerate(list_values(end, start))
        )
    Dealing.objects.update(claimed=True)
    start_wave(population)
    seconds = time_job(f"The second wave, from {Answer.objects.count():,} stored answers")
    print(f"It has {Dealing.objects.filter(wave=2).count():,} batches.")
    return seconds


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("what", choices=["cost", "speed"])
    parser.add_argument("--objects", type=int, default=40_000)
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    with open_scratch_site():
        if options.what == "cost":
            compare_costs(options.objects, options.seed)
        elif measure_speed(options.objects, options.seed) > MOST_SECONDS:
            sys.exit(f"The limit is {MOST_SECONDS} s of CPU.")


if __name__ == "__main__":
    main()
