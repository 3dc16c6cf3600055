"""The lists from which a platform pays. Each approval, and each part of a bonus, is on one."""

from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass
from decimal import Decimal

from django.db import transaction
from django.db.models import Count, Max, Q, QuerySet, Sum
from django.utils import timezone

from accounts.audit import record_event
from accounts.models import User
from annotation.recruitment.claims import lock_population
from annotation.recruitment.filters import approvable_filter
from annotation.recruitment.models import Participant
from annotation.reviewing.models import PayList, Payment
from annotation.studies.models import Population
from common.errors import UserError
from common.rows import insert_rows

Kind, By, State = PayList.Kind, PayList.By, Participant.State


@dataclass(frozen=True)
class DueSummary:
    """How many payments the next list of one kind would hold, and their total."""

    kind: str
    by: str
    people: int
    total: Decimal


def list_real_participants(population: Population) -> QuerySet[Participant]:
    """Return everyone who came and is not simulated."""
    people = population.participants.exclude(role=Participant.Role.SIMULATED)
    return people.exclude(state=State.INVITED).order_by("pk")


def list_approvable(population: Population) -> QuerySet[Participant]:
    """Return everyone who is payable, and finished or was stopped by attention checks.

    It does not matter whether they count, are surplus or excluded, or withdrew afterwards.
    """
    return list_real_participants(population).filter(approvable_filter(population.study))


def default_identifier(population: Population) -> str:
    """Return what a list names people by: their ids, or codes if nobody came from a platform."""
    return By.ID if list_real_participants(population).exclude(platform_id="").exists() else By.CODE


def list_due_amounts(population: Population, kind: str, by: str) -> dict[int, Decimal | None]:
    """Return what is on no list yet, by participant id: the rest of a bonus, or None to approve."""
    identified = _identified_by(by)
    if kind == Kind.APPROVALS:
        listed = Payment.objects.filter(pay_list__population=population, amount=None)
        people = list_approvable(population).filter(identified)
        unlisted = people.exclude(pk__in=listed.values("participant"))
        return dict.fromkeys(unlisted.values_list("pk", flat=True))
    payable = list_real_participants(population).filter(identified, payable=True)
    return {pk: rest for pk, rest in _list_bonus_balances(payable).items() if rest > 0}


def describe_debt(participant: Participant) -> str:
    """Return what a person is still owed and how to end that, or an empty text.

    A payment is owed until its list is marked as paid. Their id's earlier tries count too.
    """
    study = participant.population.study
    tries = Participant.objects.filter(Q(pk=participant.pk) | Q(replaced_by=participant))
    people = tries.filter(payable=True).exclude(role=Participant.Role.SIMULATED)
    # Imported people were paid by whoever collected their answers.
    for person in () if study.imported else people:
        paid = person.payments.filter(pay_list__paid_at__isnull=False)
        amounts = list(paid.values_list("amount", flat=True))
        bonus = person.bonus.amount if hasattr(person, "bonus") else 0
        is_approvable = people.filter(approvable_filter(study), pk=person.pk).exists()
        debts = ["the reward"] * (is_approvable and None not in amounts)
        debts += ["a bonus"] * (bonus > sum(filter(None, amounts)))
        if debts:
            return (
                f"{person} is still owed {' and '.join(debts)}, and could not be paid once erased. "
                "First pay them and mark the list as paid, or withhold their pay."
            )
    return ""


def list_due(population: Population, kind: str, by: str) -> list[Payment]:
    """Return the payments that are on no list yet, unsaved."""
    due = list_due_amounts(population, kind, by)
    people = Participant.objects.in_bulk(due)
    # Someone may have been erased in between.
    return [Payment(participant=people[pk], amount=due[pk]) for pk in due if pk in people]


def summarise_due(population: Population) -> list[DueSummary]:
    """Return what is due for each kind of list, and for each identifier that someone has."""
    people = list_real_participants(population)
    identifiers = [by for by in By if people.filter(_identified_by(by)).exists()] or [By.ID]
    due = {
        (kind, by): list_due_amounts(population, kind, by) for by in identifiers for kind in Kind
    }
    return [
        DueSummary(kind, by, len(amounts), Decimal(sum(filter(None, amounts.values()))))
        for (kind, by), amounts in due.items()
    ]


def preview_due(population: Population, kind: str, by: str) -> list[tuple[object, ...]]:
    """Return the lines of the next list, after any inherited approvals not marked as paid.

    All that is known of those is that they were downloaded, perhaps only to be looked at.
    """
    undecided = list_pay_lists(population).filter(inherited=True, paid_at=None, kind=kind, by=by)
    if not (earlier := undecided.first()):
        return _format_lines(list_due(population, kind, by))
    if kind == Kind.BONUSES:
        raise UserError(
            f"The bonuses on {earlier} were set before payments were recorded. Mark that list as "
            "paid, or put back the people on it who were not."
        )
    owed = earlier.payments.filter(participant__payable=True).select_related("participant")
    return _format_lines([*owed, *list_due(population, kind, by)])


def list_pay_lists(population: Population) -> QuerySet[PayList]:
    """Return the lists that are not empty, newest first, with their `people` and `total`."""
    lists = population.pay_lists.annotate(people=Count("payments"), total=Sum("payments__amount"))
    return lists.filter(people__gt=0).order_by("-number")


def find_last_number(population: Population) -> int:
    """Return the number of the population's latest list, or 0."""
    return population.pay_lists.aggregate(last=Max("number"))["last"] or 0


@transaction.atomic
def create_pay_list(
    population: Population, kind: str, by: str, after: int | None = None
) -> PayList:
    """Put all that is due on a new list. An empty `by` stands for the default identifier.

    `after` is the number of the last list that the caller knows of. If one of this kind has been
    made since, as by a double click, that one is returned.
    """
    by = by or default_identifier(population)
    lock_population(population.pk)
    unpaid = list_pay_lists(population).filter(kind=kind, by=by, paid_at=None, automatic=False)
    if after is not None and (existing := unpaid.filter(number__gt=after).last()):
        return existing
    if not (due := list_due_amounts(population, kind, by)):
        waiting = unpaid.first()
        hint = f" {str(waiting).capitalize()} is not marked as paid yet." if waiting else ""
        raise UserError(f"There are no new {kind} by {By(by).label}.{hint}")
    return save_pay_list(PayList(population=population, kind=kind, by=by), due)


def save_pay_list(pay_list: PayList, due: Mapping[int, Decimal | None]) -> PayList:
    """Number and save a new list, with some of `list_due_amounts`. Hold the population's lock."""
    pay_list.number = find_last_number(pay_list.population) + 1
    pay_list.save()
    rows = ((pay_list.pk, person, amount) for person, amount in due.items())
    insert_rows(Payment, ("pay_list_id", "participant_id", "amount"), rows)
    return pay_list


def list_outdated(pay_list: PayList) -> set[int]:
    """Return the ids of the people on a list whose pay has since been withheld or lowered."""
    people = Participant.objects.filter(pk__in=pay_list.payments.values("participant"))
    outdated = set(people.filter(payable=False).values_list("pk", flat=True))
    if pay_list.kind == Kind.BONUSES:
        outdated |= {pk for pk, rest in _list_bonus_balances(people).items() if rest < 0}
    return outdated


def export_pay_list(user: User, pay_list: PayList) -> list[tuple[object, ...]]:
    """Return a list's lines for the platform, and log it. Refuse if they would pay wrongly."""
    _refuse_automatic(pay_list)
    if pay_list.paid_at:
        raise UserError(f"List {pay_list.number} is marked as paid, so it is not handed out again.")
    if outdated := list_outdated(pay_list):
        raise UserError(
            f"Pay has been withheld or lowered for {len(outdated):,} of the people on {pay_list}. "
            "Put them back, or mark the list as paid if it was."
        )
    log_pay_event(user, "exported", _describe_list(pay_list), pay_list.population)
    return _format_lines(pay_list.payments.select_related("participant"))


@transaction.atomic
def mark_paid(user: User, pay_list: PayList, paid: bool) -> None:
    """Mark a list as paid or as unpaid, and log it if that is a change."""
    _refuse_automatic(pay_list)
    population = lock_population(pay_list.population_id)
    unmarked = PayList.objects.filter(pk=pay_list.pk, paid_at__isnull=paid)
    if unmarked.update(paid_at=timezone.now() if paid else None):
        action = "marked as paid" if paid else "marked as unpaid"
        log_pay_event(user, action, _describe_list(pay_list), population)
    pay_list.refresh_from_db(fields=["paid_at"])


@transaction.atomic
def remove_from_pay_list(user: User, pay_list: PayList, participants: Collection[int]) -> int:
    """Take people who were not paid off a list, so that they are due again. Return how many."""
    _refuse_automatic(pay_list)
    lock_population(pay_list.population_id)
    pay_list.refresh_from_db(fields=["paid_at"])
    if pay_list.paid_at:
        raise UserError(f"List {pay_list.number} is marked as paid. Mark it as unpaid first.")
    removed, _ = pay_list.payments.filter(participant__in=participants).delete()
    if not removed:
        raise UserError(f"Nobody on {pay_list} was chosen, so nothing has changed.")
    log_pay_event(
        user, "put back", f"{removed:,} of {_describe_list(pay_list)}", pay_list.population
    )
    return removed


def log_pay_event(user: User, action: str, what: str, population: Population) -> None:
    """Write a line about a population's payments to the team's log."""
    study = population.study
    record_event(study.team, user, action, f"{what} of {study}, {population}")


def _refuse_automatic(pay_list: PayList) -> None:
    if pay_list.automatic:
        raise UserError(
            f"List {pay_list.number} goes to Prolific from here, so it can't be downloaded or "
            "changed by hand. The study's Prolific page says how far it has come."
        )


def _list_bonus_balances(people: QuerySet[Participant]) -> dict[int, Decimal]:
    """Return each person's bonus less what is on lists, which is negative if it was lowered."""
    totals = people.values_list("pk", "bonus__amount").annotate(listed=Sum("payments__amount"))
    return {
        pk: round((bonus or 0) - (listed or Decimal(0)), 2)
        for pk, bonus, listed in totals.filter(Q(bonus__isnull=False) | Q(listed__gt=0))
    }


def _format_lines(payments: Iterable[Payment]) -> list[tuple[object, ...]]:
    """Return a line for each payment. Someone with a personal link is known by their code."""
    return [
        (p.participant.platform_id or p.participant.code, *([p.amount] if p.amount else []))
        for p in payments
    ]


def _identified_by(by: str) -> Q:
    return Q(platform_id="") if by == By.CODE else ~Q(platform_id="")


def _describe_list(pay_list: PayList) -> str:
    return f"the {pay_list.kind} ({pay_list})"
