"""Counting a study's answers, and finding the nth, without reading them.

The tally is a bitmap index: for each facet, such as `task naming`, the ids of the answers that have
it. Saving an answer or finishing does nothing for it. The sweep, an import and each reader add what
is new, and find that without looking at the rest.
"""

import math
import time
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import timedelta
from itertools import pairwise
from typing import NamedTuple

from django.db.models import Exists, F, OuterRef, Q, QuerySet, Subquery
from django.utils import timezone

from annotation.datasets.models import Image
from annotation.recruitment.bitmaps import IdsByFacet, IdSet, prepare_changes, read_ids
from annotation.recruitment.models import (
    UNTALLIED_CLAIMS,
    Answer,
    Claim,
    DeletedAnswers,
    Participant,
    UntalliedRange,
)
from annotation.studies.models import Item, Study, Task
from common.bulk import write_step
from common.mutex import mutex
from common.rows import MAX_VALUES
from common.tables import batched

ANSWERS_PER_STEP, CLAIMS_PER_STEP = 8192, 200
# On PostgreSQL an answer may be committed after one with a higher id, but not this much later.
COMMIT_DELAY = timedelta(minutes=1)
NO_END = 2**63 - 1
_SIBLINGS = Answer.objects.filter(participant=OuterRef("participant"), item=OuterRef("item"))
IS_STANDING = Q(~Exists(_SIBLINGS.filter(sequence__gt=OuterRef("sequence"))), set_aside=False)


@dataclass(frozen=True)
class AnswerFilter:
    """Which of a study's answers to list. `task` is a kind, `image` a name and `after` an id."""

    participant: int | None = None
    population: int | None = None
    task: str | None = None
    image: str | None = None
    standing: bool | None = None
    counted: bool | None = None
    after: int = 0


class _Row(NamedTuple):
    pk: int
    person: int
    item: int
    task: int | None
    """None for an attention check."""
    image: int
    standing: bool
    replaces: bool
    """Whether the person answered the item before."""


def list_answer_ids(study: Study, wanted: AnswerFilter) -> IdSet:
    """Return the ascending ids of the wanted answers, without previews and attention checks."""
    update_tally()
    required = ["listed"]
    if wanted.participant is not None:
        required += _name_facets("person", wanted.participant)
    if wanted.population is not None:
        required.append(f"population {wanted.population}")
    if wanted.task is not None:
        required.append(f"task {wanted.task}")
    if wanted.image is not None:
        images = Image.objects.filter(dataset=study.dataset_id, name=wanted.image)
        required += _name_facets("image", images.values_list("pk", flat=True).first() or 0)
    states = {"standing": wanted.standing, "counted": wanted.counted}
    facets = {facet: state for facet, state in states.items() if state is not None}
    return read_ids(study.pk, facets | dict.fromkeys(required, True), wanted.after)


def update_tally(seconds: float = math.inf) -> None:
    """Bring every study's tally up to date in short steps, or stop after about `seconds`.

    Never call it inside a transaction.
    """
    deadline = time.monotonic() + seconds
    for step in (_tally_deletions, _tally_claims, _tally_new_answers):
        has_more = True
        while has_more and time.monotonic() < deadline:
            with mutex("tally"):
                has_more = step()


def note_deletion(participant: Participant) -> None:
    """Have a person's answers taken out of the tally. Call it in the transaction that deletes."""
    answers = Answer.with_set_aside.filter(participant=participant)
    if ids := list(answers.values_list("pk", flat=True)):
        DeletedAnswers.objects.create(study_id=participant.population.study_id, ids=ids)


def _name_facets(subject: str, pk: int) -> list[str]:
    """Return two facets that only this id has both of. One each would take a row per answer."""
    high, low = divmod(pk, 128)
    return [f"{subject} high {high}", f"{subject} low {low}"]


def _tally_deletions() -> bool:
    """Take out one person's deleted answers, and return whether there were any."""
    if not (deleted := DeletedAnswers.objects.first()):
        return False
    save = prepare_changes({}, {(deleted.study_id, "listed"): deleted.ids})
    with write_step():
        save()
        deleted.delete()
    return True


def _tally_claims() -> bool:
    """Follow some people who began or ceased to count, and return whether there may be more."""
    changed = Claim.objects.filter(UNTALLIED_CLAIMS).order_by("participant")
    if not (counts := dict(changed.values_list("participant", "counted")[:CLAIMS_PER_STEP])):
        return False
    people = Participant.with_previews.filter(pk__in=counts)
    studies = dict(people.values_list("pk", "population__study"))
    unread = UntalliedRange.objects.filter(last=NO_END).first()
    # Without the `+ 0`, the database may go through all answers by their ids.
    answers = Answer.with_set_aside.alias(number=F("pk") + 0).filter(
        participant__in=studies, number__lt=unread.first if unread else 0
    )
    added: dict[tuple[int, str], list[int]] = defaultdict(list)
    removed: dict[tuple[int, str], list[int]] = defaultdict(list)
    for pk, person in answers.values_list("pk", "participant"):
        (added if counts[person] else removed)[studies[person], "counted"].append(pk)
    save = prepare_changes(added, removed)
    claims = Claim.objects.filter(participant__in=counts)
    with write_step():
        # Waiting for a claim while holding others could deadlock with someone who is finishing.
        if len(claims.select_for_update(skip_locked=True).values_list("pk")) < len(counts):
            return True
        save()
        claims.update(tallied=~F("tallied"))
    return len(counts) == CLAIMS_PER_STEP


def _tally_new_answers() -> bool:
    """Add the first answers of one range of unread ids, and return whether there may be more."""
    if not (unread := _find_answered_range()):
        return False
    answers = Answer.with_set_aside.filter(pk__range=(unread.first, unread.last)).order_by("pk")
    rows = _read_rows(answers, ANSWERS_PER_STEP)
    save = prepare_changes(*_sort_into_facets([*rows, *_read_affected(rows)]))
    edges = pairwise([unread.first - 1, *(row.pk for row in rows), unread.last + 1])
    gaps = [UntalliedRange(first=a + 1, last=b - 1) for a, b in edges if b - a > 1]
    with write_step():
        save()
        UntalliedRange.objects.filter(pk=unread.pk).delete()
        UntalliedRange.objects.bulk_create(gaps)
    return unread.last != NO_END or len(rows) == ANSWERS_PER_STEP


def _find_answered_range() -> UntalliedRange | None:
    """Return the first unread range that holds an answer, and forget gaps that never will."""
    following = Answer.with_set_aside.filter(pk__gte=OuterRef("first")).order_by("pk").values("pk")
    ranges = UntalliedRange.objects.annotate(following=Subquery(following[:1]))
    is_old = Q(seen_at__lt=timezone.now() - COMMIT_DELAY)
    is_answered = Q(following__range=(F("first"), F("last")))
    if not (due := list(ranges.filter(is_answered | is_old | Q(last=NO_END)).order_by("first"))):
        return UntalliedRange(first=1, last=NO_END)
    answered = [one for one in due if one.first <= (one.following or 0) <= one.last]
    lapsed = {one.pk for one in due if one.last != NO_END} - {one.pk for one in answered}
    for ids in batched(lapsed, MAX_VALUES):
        UntalliedRange.objects.filter(pk__in=ids).delete()
    return answered[0] if answered else None


def _read_rows(answers: QuerySet[Answer], limit: int | None = None) -> list[_Row]:
    """Read answers with no join, which would tempt the database to go through all items."""
    item = Item.objects.filter(pk=OuterRef("item"))
    rows = answers.annotate(
        task=Subquery(item.filter(is_check=False).values("task")),
        image=Subquery(item.values("image")),
        standing=IS_STANDING,
        replaces=Exists(_SIBLINGS.filter(sequence__lt=OuterRef("sequence"))),
    ).values_list("pk", "participant", "item", "task", "image", "standing", "replaces")
    return list(map(_Row._make, rows[:limit]))


def _read_affected(rows: list[_Row]) -> Iterator[_Row]:
    """Yield the answers whose standing these may have changed."""
    for items in batched({row.item for row in rows if row.replaces}, MAX_VALUES):
        yield from _read_rows(Answer.with_set_aside.filter(item__in=items))
    # One browser's answer can set aside another's whole board.
    for ids in batched({row.person for row in rows}, MAX_VALUES):
        people = Participant.objects.filter(pk__in=ids, browser_count__gt=1)
        if several := list(people.values_list("pk", flat=True)):
            yield from _read_rows(Answer.with_set_aside.filter(participant__in=several))


def _sort_into_facets(rows: list[_Row]) -> tuple[IdsByFacet, IdsByFacet]:
    """Return the ids to add to each study's facets, and those to remove."""
    tasks = Task.objects.filter(pk__in={row.task for row in rows})
    task_facets: dict[int | None, str] = {
        task.pk: f"task {task.kind}" for task in tasks.only("kind")
    }
    image_facets = {pk: _name_facets("image", pk) for pk in {row.image for row in rows}}
    by_person = defaultdict(list)
    # Of an answer that was read twice, the later reading holds.
    for row in {row.pk: row for row in rows if row.task in task_facets}.values():
        by_person[row.person].append(row)
    added: dict[tuple[int, str], list[int]] = defaultdict(list)
    removed: dict[tuple[int, str], list[int]] = defaultdict(list)
    for some in batched(by_person, MAX_VALUES):
        people = Participant.objects.filter(pk__in=some)
        columns = ("pk", "population", "population__study", "claim__tallied")
        for person, population, study, counted in people.values_list(*columns):
            ids = [row.pk for row in by_person[person]]
            for facet in ("listed", f"population {population}", *_name_facets("person", person)):
                added[study, facet] += ids
            (added if counted else removed)[study, "counted"] += ids
            for row in by_person[person]:
                (added if row.standing else removed)[study, "standing"].append(row.pk)
                for facet in (task_facets[row.task], *image_facets[row.image]):
                    added[study, facet].append(row.pk)
    return added, removed
