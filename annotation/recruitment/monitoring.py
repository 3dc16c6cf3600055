"""Where a population's people drop out, how long they take, and which images they have seen."""

from collections import Counter, defaultdict
from dataclasses import dataclass
from statistics import quantiles
from typing import NamedTuple

from django.core.cache import cache
from django.db.models import Count, Q, Sum

from annotation.recruitment.models import Claim, FinishedTask, Participant
from annotation.studies.models import Item, Population

State, Role = Participant.State, Participant.Role
CACHE_SECONDS = 600


@dataclass(frozen=True)
class Funnel:
    """`stages` has how many got so far, and `others` what became of those who don't count."""

    came: int
    stages: dict[str, int]
    others: dict[str, int]
    simulated: int


@dataclass(frozen=True)
class Timing:
    """The quartiles, in seconds, of the real people who finished a task."""

    task: str
    people: int
    low: float
    median: float
    high: float


class Sighting(NamedTuple):
    """How many of the people planned for an image, or for one object in it, count so far."""

    seen: int
    planned: int
    image: int
    object: int | None


def measure_funnel(population: Population) -> Funnel:
    people = population.participants.exclude(state=State.INVITED)
    rows = people.values_list("state", "usable", "role", "claim__counted").annotate(Count("pk"))
    states: Counter[str] = Counter()
    started = simulated = 0
    for state, usable, role, counted, number in rows:
        states[state] += number
        if state == State.COMPLETED:
            states["counted" if counted else "surplus" if usable else "excluded"] += number
        started += number * (counted is not None)
        simulated += number * (role == Role.SIMULATED)
    came = sum(states[state] for state in State.values)
    finishes = FinishedTask.objects.filter(participant__population=population)
    finished = dict(finishes.values_list("task").annotate(Count("pk")))
    stages = {"Arrived": came}
    if population.consent:
        stages["Consented"] = came - states[State.NO_CONSENT]
    if tasks := list(population.study.tasks.all()):
        stages["Began the tasks"] = started
    stages |= {f"Finished {task}": finished.get(task.pk, 0) for task in tasks}
    stages |= {"Got their code": states[State.COMPLETED], "Counted": states["counted"]}
    others = {
        "Under way, or left without a word": states[State.ARRIVED] + states[State.STARTED],
        "Did not consent": states[State.NO_CONSENT],
        "Screened out": states[State.SCREENED_OUT],
        "Failed attention checks": states[State.FAILED_CHECKS],
        "Withdrew": states[State.WITHDRAWN],
        "Finished, and excluded": states["excluded"],
        "Finished, but surplus": states["surplus"],
    }
    return Funnel(came, stages, {name: n for name, n in others.items() if n}, simulated)


def measure_timings(population: Population) -> list[Timing]:
    """By the server's clock. A simulated person's time would mean nothing."""
    finishes = FinishedTask.objects.filter(
        participant__population=population, participant__role=Role.PERSON
    )

    def measure() -> list[Timing]:
        seconds = defaultdict(list)
        for task, start, end in finishes.values_list("task", "started_at", "finished_at"):
            seconds[task].append((end - start).total_seconds())
        return [
            Timing(task.kind, len(own), *quantiles(own if own[1:] else own * 2, method="inclusive"))
            for task in population.study.tasks.all()
            if (own := seconds[task.pk])
        ]

    edition = finishes.aggregate(count=Count("pk"), sum=Sum("pk"))
    return cache.get_or_set(_name("timings", population, edition), measure, CACHE_SECONDS) or []


def measure_coverage(population: Population) -> list[Sighting]:
    """The least seen first."""
    claims = Claim.objects.filter(slot__population=population, counted=True)

    def measure() -> list[Sighting]:
        items = Item.objects.filter(slot__population=population, task__position=0, is_check=False)
        rows = items.values("image", "region__number").annotate(
            seen=Count("pk", filter=Q(slot__in=claims.values("slot"))), planned=Count("pk")
        )
        ordered = rows.order_by("seen", "image", "region__number")
        return [Sighting(r["seen"], r["planned"], r["image"], r["region__number"]) for r in ordered]

    edition = claims.aggregate(count=Count("pk"), sum=Sum("pk"))
    return cache.get_or_set(_name("coverage", population, edition), measure, CACHE_SECONDS) or []


def _name(subject: str, population: Population, edition: dict[str, int]) -> str:
    """The page asks every two seconds, so a large study is read only when its rows have changed."""
    return f"{subject}:{population.entry_key}:{edition['count']}:{edition['sum']}"
