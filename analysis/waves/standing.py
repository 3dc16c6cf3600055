"""Where a study in waves stands: what is settled, its money, its waves, and why it stopped."""

from collections import Counter
from dataclasses import dataclass
from decimal import Decimal
from itertools import accumulate
from typing import Any, Literal

from django.db.models import Count, QuerySet

from analysis.methods.waves.plan import DOUBTS, REASONS
from annotation.recruitment.claims import awaits_wave, count_places_left
from annotation.recruitment.costs import read_assumptions
from annotation.recruitment.models import Claim, Participant
from annotation.recruitment.spending import Spending, measure_spending
from annotation.studies.dealings import UNUSED_RESERVE, list_dealings
from annotation.studies.models import Dealing, Population, Study
from common.errors import UserError
from common.formatting import format_list, pluralize

Stop = Literal["settled", "waiting", "budget", "people"]
STOP_SENTENCES: dict[Stop, str] = {
    "settled": "Stopped: little is left that more people could settle.",
    "waiting": "Stopped for now: the comparison waits for another population. If their answers "
    "call for more people here, places open again by themselves.",
    "budget": "Stopped: the budget is spent.",
    "people": "Stopped: everyone that the design planned for has answered.",
}


@dataclass(frozen=True)
class WaveCount:
    """How many counted people had a batch of one wave, which is 0 for the even reserve."""

    wave: int
    people: int


@dataclass(frozen=True)
class PopulationStanding:
    """Where one population stands, with its categories as `assessed` people's answers left them.

    `states` counts the categories in each state, and `doubts` has the state of each unsettled one
    by name or, if it is open, the key of `DOUBTS` that keeps it so. In a walk `states` counts the
    objects instead, on which those people gave so many `answers`.
    `open_comparisons` counts the questions on which it may yet prove to differ from another.
    """

    population: Population
    counted: int
    places_left: int
    assessed: int
    states: dict[str, int]
    doubts: dict[str, str]
    open_comparisons: int
    forecast: dict[str, Any] | None
    spending: Spending
    waves: list[WaveCount]
    stopped: Stop | None
    answers: int | None

    @property
    def categories(self) -> dict[str, int] | None:
        """The `states`, unless they are a walk's."""
        return self.states if self.answers is None else None

    @property
    def objects(self) -> dict[str, int] | None:
        """The `states`, if they are a walk's."""
        return None if self.answers is None else self.states

    @property
    def answers_each(self) -> float:
        """In a walk, the mean number of answers for an object."""
        return (self.answers or 0) / sum(self.states.values())

    @property
    def forecast_price(self) -> Decimal:
        """In a walk, what one more answer for each open object would cost."""
        return (self.forecast or {}).get("people", 0) * self.spending.price

    @property
    def stop_sentence(self) -> str:
        """Why it takes nobody new, if it doesn't."""
        return STOP_SENTENCES[self.stopped] if self.stopped else ""

    @property
    def unsettled(self) -> dict[str, str]:
        """The state of each category that is not settled, by its name."""
        return {name: _find_state(doubt) for name, doubt in self.doubts.items()}

    @property
    def open_names(self) -> list[tuple[str, list[str]]]:
        """Each kind of doubt in words, with the categories that it keeps open."""
        names = sorted(self.doubts)
        kinds = (
            (text, [n for n in names if self.doubts[n] == key]) for key, text in DOUBTS.items()
        )
        return [(text, kept_open) for text, kept_open in kinds if kept_open]

    @property
    def hundred_price(self) -> Decimal:
        """What another hundred people would cost."""
        return 100 * self.spending.price

    def list_shares(self) -> list[tuple[str, int, float, float]]:
        """Return each state with its count, and where its bar starts and how long it is, in %."""
        unit, starts = 100 / sum(self.states.values()), accumulate(self.states.values(), initial=0)
        return [
            (state, count, start * unit, count * unit)
            for (state, count), start in zip(self.states.items(), starts, strict=False)
        ]

    def describe_waves(self) -> str:
        """Return a sentence on which kinds of batch the counted people had."""
        people = {wave.wave: wave.people for wave in self.waves}
        first, reserve = people.pop(Dealing.FIRST, 0), people.pop(Dealing.RESERVE, 0)
        parts = {
            "the first wave": first,
            pluralize(len(people), "further wave"): sum(people.values()),
            "the even reserve": reserve,
        }
        return f"People: {format_list([f'{n:,} in {what}' for what, n in parts.items() if n])}."


@dataclass(frozen=True)
class Standing:
    """Where a study stands. Its money is that of all its populations, with fees.

    `total` is the number of its categories or, in a walk, of its objects.
    """

    budget: Decimal
    currency: str
    spent: Decimal
    held: Decimal
    total: int
    simulated: bool
    populations: list[PopulationStanding]

    @property
    def left(self) -> Decimal:
        """What is neither spent nor held for people under way."""
        return self.budget - self.spent - self.held


def measure_standing(study: Study) -> Standing:
    """Return where a designed study in waves stands."""
    if study.budget is None or not study.design:
        raise UserError("Only a study in waves has this, and only once it is designed.")
    total = study.design["objects" if study.is_walk_in_waves else "categories"]
    rows = [_measure_population(population, total) for population in study.crowd]
    people = Participant.objects.filter(population__study=study)
    return Standing(
        study.budget,
        read_assumptions(study).currency,
        sum((row.spending.spent for row in rows), Decimal(0)),
        sum((row.spending.held for row in rows), Decimal(0)),
        total,
        people.filter(role=Participant.Role.SIMULATED).exists(),
        rows,
    )


def list_batches(study: Study) -> QuerySet[Dealing]:
    """Return why each batch was dealt, but for the reserve that nobody has needed, newest first."""
    used = Dealing.objects.filter(slot__population__study=study).exclude(UNUSED_RESERVE)
    related = used.select_related("slot__population").prefetch_related("slot__claims")
    return related.order_by("slot__population", "-slot__number")


def name_reason(reason: str) -> str:
    """Return the words for a reason's code. An imported folder may have codes of its own."""
    return REASONS.get(reason, reason)


def _find_state(doubt: str) -> str:
    return "open" if doubt in DOUBTS else doubt


def _measure_population(population: Population, total: int) -> PopulationStanding:
    spending, latest = measure_spending(population), population.assessments.last()
    assert spending is not None
    states = Counter({"unseen": total})
    if latest:
        unsettled = latest.open_objects or Counter(
            map(_find_state, latest.open_categories.values())
        )
        states = Counter({**unsettled, "settled": latest.settled})
    filled = Claim.objects.filter(slot__population=population, counted=True).values("slot")
    by_wave = list_dealings(population).filter(slot__in=filled).order_by("wave").values_list("wave")
    waves = [WaveCount(*row) for row in by_wave.annotate(Count("pk"))]
    stopped: Stop | None = None
    open_comparisons = latest.open_comparisons if latest else 0
    if not (places := count_places_left(population)) and not awaits_wave(population):
        if population.settled:
            stopped = "waiting" if open_comparisons else "settled"
        else:
            stopped = "people" if spending.count_payable(1) else "budget"
    return PopulationStanding(
        population,
        sum(wave.people for wave in waves),
        places,
        latest.people if latest else 0,
        {state: states[state] for state in ("settled", "divided", "open", "unseen")},
        latest.open_categories if latest else {},
        open_comparisons,
        latest.forecast if latest else None,
        spending,
        waves,
        stopped,
        ((latest and latest.answers) or 0) if population.study.is_walk_in_waves else None,
    )
