"""Who is to be paid, and what the pay comes to by the hour. The platform does the paying."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from decimal import Decimal
from statistics import median

from django.db import transaction
from django.db.models import QuerySet

from accounts.errors import UserError
from annotation.recruitment.models import Participant
from annotation.reviewing.models import Bonus, Reward
from annotation.studies.models import Population

PAYMENT_COLUMNS = (
    "participant",
    "platform_id",
    "code",
    "status",
    "minutes",
    "usable",
    "payable",
    "bonus",
    "flags",
)


@dataclass(frozen=True)
class Pay:
    """`minutes` is the median of the `timed` people who finished. Bonuses are not in `hourly`."""

    population: Population
    timed: int
    minutes: float | None
    reward: Reward | None
    hourly: float | None
    approvals: int


def read_amount(text: str) -> Decimal:
    if not re.fullmatch(r"\d{0,6}([.,]\d{1,2})?", text, re.ASCII) or not text:
        raise UserError(f"“{text[:20]}” is not an amount. Type one such as 1.50.")
    return Decimal(text.replace(",", "."))


def set_reward(population: Population, amount: Decimal, currency: str) -> None:
    if len(currency) > 5 or not currency.isprintable():
        raise UserError("Give the currency as a short code, such as EUR.")
    values = {"amount": amount, "currency": currency}
    Reward.objects.update_or_create(population=population, defaults=values)


@transaction.atomic
def set_bonus(participants: Iterable[Participant], amount: Decimal) -> None:
    """An amount of 0 takes the bonus away."""
    people = list(participants)
    if not people:
        raise UserError("Nobody was chosen, so nothing has changed.")
    Bonus.objects.filter(participant__in=people).delete()
    if amount:
        Bonus.objects.bulk_create(Bonus(participant=person, amount=amount) for person in people)


def measure_minutes(person: Participant) -> float | None:
    """From the first page to the outcome. A simulated person's time would mean nothing."""
    if person.arrived_at and person.finished_at and person.role != Participant.Role.SIMULATED:
        return (person.finished_at - person.arrived_at).total_seconds() / 60
    return None


def measure_pay(population: Population) -> Pay:
    finished = _list_real(population).filter(state=Participant.State.COMPLETED)
    times = [minutes for minutes in map(measure_minutes, finished) if minutes is not None]
    minutes = median(times) if times else None
    reward = Reward.objects.filter(population=population).first()
    hourly = float(reward.amount) * 60 / minutes if reward and minutes else None
    return Pay(population, len(times), minutes, reward, hourly, len(list_approvals(population)))


def list_approvals(population: Population) -> list[tuple[str]]:
    """Everyone who finished and is payable, whether they count, are surplus or are excluded."""
    ended = (Participant.State.COMPLETED, Participant.State.FAILED_CHECKS)
    finished = _list_real(population).filter(state__in=ended, payable=True)
    return [(_name_for_platform(person),) for person in finished]


def list_bonuses(population: Population) -> list[tuple[str, Decimal]]:
    people = _list_real(population).filter(bonus__isnull=False, payable=True)
    return [(_name_for_platform(p), p.bonus.amount) for p in people.select_related("bonus")]


def list_payments(population: Population) -> Iterator[tuple[object, ...]]:
    """Everyone who came, in `PAYMENT_COLUMNS`, for the cases that the two lists don't cover."""
    people = _list_real(population).exclude(state=Participant.State.INVITED)
    for person in people.select_related("claim", "bonus").prefetch_related("flags"):
        minutes = measure_minutes(person)
        yield (
            person.pseudonym,
            person.platform_id,
            "" if person.platform_id else person.code,
            person.status,
            None if minutes is None else round(minutes, 1),
            "yes" if person.usable else "no",
            "yes" if person.payable else "no",
            getattr(person, "bonus", None),
            " ".join(flag.evidence for flag in person.flags.all()),
        )


def _list_real(population: Population) -> QuerySet[Participant]:
    return population.participants.exclude(role=Participant.Role.SIMULATED).order_by("pk")


def _name_for_platform(person: Participant) -> str:
    """The platform knows someone with a personal link by the code that they handed in."""
    return person.platform_id or person.code
