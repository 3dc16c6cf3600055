"""What a study will take in minutes and money, estimated from the researcher's assumptions."""

import math
from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from decimal import ROUND_CEILING, Decimal
from typing import Any, Self

from django import forms

from annotation.recruitment.pace import MIN_PACE
from annotation.studies.models import Slot, Study
from annotation.task_types import TASK_TYPES
from annotation.task_types.localisation import estimate_seconds

CENT = Decimal("0.01")
KINDS_THAT_DERIVE_SECONDS = (Study.Kind.WALK, Study.Kind.LOCALISATION)


@dataclass(frozen=True)
class CostAssumptions:
    """The pace and the pay that an estimate of time and cost assumes.

    `seconds` is for one picture in one task, and `fee` is a percentage. Unless they were typed,
    a study `derives_seconds` from its proposed boxes or its walks' length. A walk multiplies them
    by the `pace` of its previews once there is one.

    The fee is Prolific's for academic and non-profit work. Companies pay it about 43%.
    """

    seconds: float
    other_minutes: float = 3
    hourly_pay: float = 9
    hourly_floor: float = 6
    fee: float = 33
    currency: str = "GBP"
    derives_seconds: bool = False
    pace: float | None = None

    @property
    def is_pace_raised(self) -> bool:
        """Whether the previews were too quick to be believed, and count as the quickest pace."""
        return self.pace == MIN_PACE

    def count_minutes(self, seconds: float) -> int:
        """Return the minutes of someone whose tasks take so long, as they are told and paid.

        They are rounded up, since people decide by them whether the pay is worth their time.
        """
        return max(1, math.ceil(round(self.other_minutes + seconds / 60, 6)))

    def at_pace(self, seconds: float | None) -> Self:
        """Return the assumptions for a design whose pictures are assumed to take these seconds."""
        if seconds is None or not self.derives_seconds:
            return self
        return replace(self, seconds=round(seconds * (self.pace or 1), 1))

    def revise(self, **changes: Any) -> Self:
        """Return the assumptions with these changes. Given seconds are no longer derived."""
        derives_seconds = self.derives_seconds and "seconds" not in changes
        return replace(self, **changes, derives_seconds=derives_seconds)


def _number_field(label: str, help_text: str, maximum: float) -> forms.FloatField:
    return forms.FloatField(
        label=label, help_text=help_text, min_value=0, max_value=maximum, required=False
    )


class CostAssumptionFields(forms.Form):
    """The labels and limits of `CostAssumptions`, for the dashboard and the API."""

    seconds = _number_field("Seconds a picture", "In each task.", 3600)
    other_minutes = _number_field("Other minutes", "For consent, questions and practice.", 600)
    hourly_pay = _number_field("Hourly pay", "What you mean people to earn.", 1e6)
    hourly_floor = _number_field("Lowest fair hourly pay", "You are warned of pay below it.", 1e6)
    fee = _number_field(
        "Platform fee, %",
        "Prolific adds about 33 for academics and non-profits, and 43 for companies.",
        1000,
    )
    currency = forms.CharField(
        max_length=5, required=False, help_text="Only a label: no amount is converted."
    )


@dataclass(frozen=True)
class CostEstimate:
    """A study's estimated time and cost.

    `pictures`, `minutes` and `reward` are one person's. The reward is for those whole minutes.

    `cost` has the fee, and is for the `people` who count and for the `surplus` that is allowed for.
    A study with a `budget` has no such allowance: all who are paid are among its `people`.
    """

    people: int
    surplus: int
    pictures: float
    tasks: int
    minutes: int
    reward: float
    cost: float
    assumptions: CostAssumptions
    budget: float | None = None


def read_assumptions(study: Study, tasks: Sequence[str] = ()) -> CostAssumptions:
    """Return the study's assumptions. The default seconds are those of its first task type.

    An unsaved study needs the names of its `tasks`.
    """
    tasks = [task.kind for task in study.tasks.all()] if study.pk else tasks
    seconds = TASK_TYPES[tasks[0]].seconds_per_item if tasks else 0
    if study.kind == Study.Kind.LOCALISATION:
        seconds = estimate_seconds(study.region_set)
    derives = study.kind in KINDS_THAT_DERIVE_SECONDS and "seconds" not in study.assumptions
    values = {"seconds": seconds, "derives_seconds": derives, **study.assumptions}
    return CostAssumptions(**values).at_pace((study.design or {}).get("seconds", seconds))


def set_assumptions(study: Study, assumptions: CostAssumptions) -> None:
    """Store the assumptions behind the study's estimates."""
    study.assumptions = asdict(assumptions)
    study.save(update_fields=["assumptions"])


def max_surplus(slots: int) -> int:
    """Return the largest number of people that is under a tenth of the slots."""
    return max(slots - 1, 0) // 10


def price_per_person(reward: float | Decimal, fee: float) -> Decimal:
    """Return a reward with the platform's fee, a percentage, rounded up to a cent."""
    return (Decimal(str(reward)) * (100 + Decimal(str(fee))) / 100).quantize(CENT, ROUND_CEILING)


def count_places(budget: float, populations: int, price: Decimal, most: int) -> int:
    """Return how many people each population's equal share of a budget pays, up to `most`."""
    return min(most, int(Decimal(str(budget)) // (price * populations))) if price else most


def estimate_cost(
    people: int, pictures: float, tasks: int, assumptions: CostAssumptions, populations: int = 1
) -> CostEstimate:
    """Return the time and cost for so many `people`, in all the `populations` together."""
    surplus = populations and populations * max_surplus(people // populations)
    minutes = assumptions.count_minutes(pictures * tasks * assumptions.seconds)
    # Up to the next penny, or the reward would come to less than the hourly pay.
    reward = math.ceil(round(minutes / 60 * assumptions.hourly_pay * 100, 6)) / 100
    cost = (people + surplus) * reward * (1 + assumptions.fee / 100)
    return CostEstimate(people, surplus, pictures, tasks, minutes, reward, cost, assumptions)


def estimate_budgeted_cost(
    budget: float,
    most: int,
    pictures: float,
    tasks: int,
    assumptions: CostAssumptions,
    populations: int,
) -> CostEstimate:
    """Return the time and cost for all whom a budget pays, at `most` so many in each population."""
    one = estimate_cost(1, pictures, tasks, assumptions)
    price = price_per_person(one.reward, assumptions.fee)
    people = populations * count_places(budget, populations, price, most)
    return replace(one, people=people, cost=float(people * price), budget=budget)


def estimate_study_cost(study: Study) -> CostEstimate | None:
    """Return a designed study's estimate, or None. Experts are paid apart, and left out."""
    if not (design := study.design):
        return None
    crowd, assumptions = study.crowd, read_assumptions(study)
    # People name a few piles, and not each picture.
    tasks = study.tasks.exclude(kind="piles").count()
    if budget := study.budget:
        size = design["participants"], design["pictures"], tasks
        return estimate_budgeted_cost(float(budget), *size, assumptions, crowd.count())
    people = Slot.objects.filter(population__in=crowd).count()
    views = design.get("objects", design.get("images", 0)) * design.get("observations", 0)
    pictures = views * len(design.get("arms", [""])) / design["participants"]
    return estimate_cost(people, pictures, tasks, assumptions, crowd.count())
