"""Assigning slots to participants, and deciding whose work on a slot counts.

Most platforms send a replacement without saying who left, so all that tells someone who has gone
from someone who has paused is how long they have been silent. One that does say marks them vacated.
"""

import math
from collections.abc import Collection, Container
from datetime import datetime, timedelta

from django.db import transaction
from django.db.models import Case, Count, Exists, F, Max, OuterRef, Q, QuerySet, When
from django.db.models.functions import Coalesce
from django.utils import timezone

from annotation.recruitment.costs import max_surplus
from annotation.recruitment.filters import (
    ABANDONED_AFTER,
    ADMITTED_STATES,
    under_way_filter,
    waiting_filter,
)
from annotation.recruitment.models import Claim, Participant
from annotation.recruitment.spending import Spending, charge_place, measure_spending
from annotation.studies.models import Dealing, Population, Slot, Study
from common.rows import MAX_VALUES
from common.tables import batched

State = Participant.State
PRE_TASK_STATES = (State.INVITED, State.NO_PLACE, State.ARRIVED)
# After this silence a slot may be shared, while the surplus that could come of it stays small.
IDLE_AFTER = timedelta(minutes=2)


def lock_population(population_id: int) -> Population:
    """Lock and return a population. Whatever reads its claims in order to change them does this."""
    locked = Population.with_hidden.select_for_update(of=["self"], no_key=True)
    return locked.select_related("study").get(pk=population_id)


def lock_population_of(participant: Participant) -> Population:
    """Lock and return a participant's population, and read their row again under that lock."""
    population = lock_population(participant.population_id)
    participant.refresh_from_db()
    participant.population = population
    return population


def list_open_slots(population: Population) -> QuerySet[Slot]:
    """Return the slots that have no counted participant yet."""
    return population.slots.filter(~Exists(Claim.objects.filter(slot=OuterRef("pk"), counted=True)))


def count_places_left(population: Population, at_most: int | None = None) -> int:
    """Return how many more people may come to count, including those who are under way.

    That is fewer than the open slots where the budget ends first, or where nothing is left open.
    """
    slots = 0 if population.settled else list_open_slots(population)[:at_most].count()
    spending = measure_spending(population) if slots else None
    return spending.count_payable(slots) if spending else slots


def is_full(population: Population) -> bool:
    """Return whether the population has no place left, and none is about to be dealt."""
    return not count_places_left(population, at_most=1) and not awaits_wave(population)


def awaits_wave(population: Population) -> bool:
    """Return whether a walk in waves has filled its slots, and may yet deal and pay for more."""
    if population.settled or not population.study.is_walk_in_waves:
        return False
    spending = None if list_open_slots(population).exists() else measure_spending(population)
    return bool(spending and spending.count_payable(1))


def find_free_slot(participant: Participant, spending: Spending | None = None) -> Slot | None:
    """Return a slot for the participant, if there is also one for each who has waited longer.

    Given the population's `spending`, there must be money for all of them too. The answer holds
    only while the population is locked.
    """
    population, now = participant.population, timezone.now()
    earlier = Q(arrived_at__lt=participant.arrived_at or now)
    ahead = population.participants.filter(waiting_filter(), earlier).count()
    if population.settled or (spending and not spending.can_admit(ahead + 1)):
        return None
    if len(unheld := list(_list_unheld_slots(population)[: ahead + 1])) > ahead:
        return unheld[0]
    idle = list(_list_idle_slots(population, now - IDLE_AFTER)[: ahead + 1])
    if len(idle) <= ahead:
        return None
    shared = sum(slot.active_at > now - ABANDONED_AFTER for slot in idle if slot.active_at)
    if shared and shared > _count_shareable_slots(population):
        return None
    return idle[0]


def reserve_slot(participant: Participant, *, begin: bool = False) -> None:
    """Give a slot to someone who has none, or else put them on the waiting list.

    It is held from before the questionnaire, so that nobody answers that and then finds no place.
    With `begin`, whoever gets one starts the tasks. Call after `lock_population_of`.
    """
    if participant.is_preview or participant.state not in PRE_TASK_STATES:
        return
    has_claim = Claim.objects.filter(participant=participant).exists()
    if has_claim and participant.state != State.NO_PLACE:
        return
    population, now = participant.population, timezone.now()
    participant.arrived_at, participant.active_at = participant.arrived_at or now, now
    participant.state, spending = State.NO_PLACE, measure_spending(population)
    is_open = population.study.state == Study.State.RUNNING
    slot = find_free_slot(participant, spending) if is_open else None
    if slot and (not spending or charge_place(participant, spending)):
        # Someone whose place lapsed in the middle of the tasks goes on where they were.
        participant.state = State.STARTED if has_claim or begin else State.ARRIVED
        if not has_claim:
            _hold_slot(participant, slot)
    participant.save(update_fields=["state", "arrived_at", "active_at"])


@transaction.atomic
def claim_slot(participant: Participant) -> None:
    """Start a participant on the tasks, or leave them waiting if there is no place.

    Starting twice changes nothing; a preview takes no slot.
    """
    population = lock_population_of(participant)
    is_pilot, now = population.study.is_questionnaire_only, timezone.now()
    if participant.state not in PRE_TASK_STATES:
        return
    if participant.is_preview or _take_slot(participant, population):
        Participant.with_previews.filter(pk=participant.pk).update(
            state=State.STARTED, arrived_at=Coalesce("arrived_at", now), active_at=now
        )
        if is_pilot:
            end_participation(participant, State.COMPLETED)
    participant.refresh_from_db()


def end_participation(participant: Participant, state: str, **changes: object) -> bool:
    """Give a participant their outcome, and return whether that changed who counts.

    Call with the population locked.
    """
    claims = Claim.objects.filter(participant=participant)
    if state == State.COMPLETED:
        # A closed study's result must not change by itself.
        claims = claims.exclude(slot__population__study__state=Study.State.CLOSED)
    else:
        claims.filter(participant__state=State.ARRIVED).delete()
        claims = claims.filter(counted=True)
    Participant.with_previews.filter(pk=participant.pk).update(
        state=state, finished_at=Coalesce("finished_at", timezone.now()), **changes
    )
    slot = claims.values_list("slot", flat=True).first()
    return slot is not None and recount_slots([slot])


def recount_slots(slot_ids: Collection[int], displace: Container[int] = ()) -> bool:
    """Count the first usable person who finished each slot, and return whether that is a change.

    Someone who counts and is still usable stays, except in the slots in which to `displace` them.
    Call with the population locked.
    """
    is_changed = False
    for ids in batched(slot_ids, MAX_VALUES):
        claims = Claim.objects.filter(slot__in=ids).order_by("participant__finished_at", "pk")
        rows = claims.values_list(
            "pk", "slot", "counted", "participant__state", "participant__usable"
        )
        counted = {pk for pk, _slot, is_counted, *_person in rows if is_counted}
        chosen: dict[int, int] = {}
        for pk, slot, is_counted, state, usable in rows:
            comes_first = slot not in chosen or (is_counted and slot not in displace)
            if state == State.COMPLETED and usable and comes_first:
                chosen[slot] = pk
        due = set(chosen.values())
        for changed, counts in (counted - due, False), (due - counted, True):
            if changed:
                Claim.objects.filter(pk__in=changed).update(counted=counts)
        is_changed |= due != counted
    return is_changed


@transaction.atomic
def count_late_finishers(study: Study) -> None:
    """Count those who finished an open slot while the study was closed, before it admits anyone."""
    for population in study.populations.all():
        lock_population(population.pk)
        finished = Q(claims__participant__state=State.COMPLETED, claims__participant__usable=True)
        slots = list_open_slots(population).filter(finished)
        if recount_slots(set(slots.values_list("pk", flat=True))):
            mark_recounted(study.pk)


def mark_recounted(study_id: int) -> None:
    """Record that the set of counted participants changed, which makes results stale."""
    Study.objects.filter(pk=study_id).update(recounted_at=timezone.now())


def _take_slot(participant: Participant, population: Population) -> bool:
    """Decide which slot the participant works on, and return whether they have one."""
    own_claim = Claim.objects.filter(participant=participant)
    # By now a pilot's person has done all the work, and is owed the code come what may.
    is_owed = population.study.is_questionnaire_only and participant.state == State.ARRIVED
    is_open = population.study.state == Study.State.RUNNING and list_open_slots(population).exists()
    # Someone whose place lapsed keeps their claim, but has to be charged again.
    held = own_claim.exclude(participant__state=State.NO_PLACE)
    if not is_owed and not (is_open and held.exists()):
        held.delete()
        reserve_slot(participant)
        return participant.state == State.ARRIVED
    # A slot that went to someone else during the questionnaire is better swapped than shared.
    on_slot = Claim.objects.filter(slot__in=own_claim.values("slot"))
    others = on_slot.exclude(participant=participant)
    rivals = others.filter(Q(counted=True) | under_way_filter("participant__"))
    own_slot = Slot.objects.filter(claims__participant=participant).first()
    slot = own_slot if own_slot and not rivals.exists() else find_free_slot(participant) or own_slot
    _hold_slot(participant, slot or population.slots.latest("number"))
    return True


def _hold_slot(participant: Participant, slot: Slot) -> None:
    # The first task's time runs from `created_at`.
    Claim.objects.bulk_create(
        [Claim(participant_id=participant.pk, slot=slot)],
        update_conflicts=True,
        unique_fields=["participant"],
        update_fields=["slot", "created_at"],
    )
    Dealing.objects.filter(slot=slot, claimed=False).update(claimed=True)


def _list_unheld_slots(population: Population) -> QuerySet[Slot]:
    """Return the slots with which `_list_idle_slots` begins, without weighing up all the others."""
    holding = Q(participant__state__in=ADMITTED_STATES, participant__usable=True)
    holding &= Q(participant__vacated=False, participant__active_at__isnull=False)
    if population.study.budget is not None:
        holding &= Q(participant__active_at__gt=timezone.now() - ABANDONED_AFTER)
    taken = Claim.objects.filter(Q(counted=True) | holding, slot=OuterRef("pk"))
    return population.slots.filter(~Exists(taken)).order_by("number")


def _list_idle_slots(population: Population, since: datetime) -> QuerySet:
    """Return the open slots on which nobody has been active since then, the longest idle first."""
    holding = Q(claims__participant__state__in=ADMITTED_STATES, claims__participant__usable=True)
    holding &= Q(claims__participant__vacated=False)
    unfinished = list_open_slots(population).annotate(
        active_at=Max("claims__participant__active_at", filter=holding)
    )
    idle = unfinished.filter(Q(active_at=None) | Q(active_at__lte=since))
    order: F | Case = F("active_at")
    if population.study.budget is not None:
        # An abandoned slot of a wave would otherwise wait behind all the later ones.
        order = Case(When(active_at__gt=timezone.now() - ABANDONED_AFTER, then="active_at"))
    return idle.order_by(order.asc(nulls_first=True), "number")


def _count_shareable_slots(population: Population) -> int:
    """Return how many more people may join a slot whose holder is idle but has not abandoned it."""
    may_finish = Q(participant__state=State.COMPLETED) | under_way_filter("participant__")
    claims = Claim.objects.filter(may_finish, slot__population=population, participant__usable=True)
    totals = claims.aggregate(people=Count("pk"), slots=Count("slot", distinct=True))
    # The other half is left for people who were taken for gone, and come back.
    allowed = math.ceil(max_surplus(population.slots.count()) / 2)
    return allowed - (totals["people"] - totals["slots"])
