"""Which page a participant sees, and the data that a task's script is given."""

from dataclasses import dataclass, field
from statistics import median
from typing import Any
from uuid import UUID

from django.conf import settings
from django.http import QueryDict
from django.templatetags.static import static
from django.urls import reverse

from annotation.recruitment.answers import find_own_slot, list_items
from annotation.recruitment.attention_checks import picture_key
from annotation.recruitment.browsers import find_sealed_items, is_mostly_answered_elsewhere
from annotation.recruitment.entry import (
    classify_arrival,
    find_closed_reason,
    is_repeat_by_link,
    needs_questionnaire,
)
from annotation.recruitment.identities import find_identity
from annotation.recruitment.links import Visit
from annotation.recruitment.models import Answer, Consent, Participant, make_token
from annotation.recruitment.platforms import Outcome, resolve_participant_exit
from annotation.recruitment.questionnaire import MAX_COMMENT_LENGTH, QuestionnaireForm
from annotation.recruitment.repeats import MARK_PARAMETER, MARKED, SOMEBODY_ELSE, make_mark
from annotation.recruitment.texts import render_consent
from annotation.studies.arms import LABELS_ARM
from annotation.studies.models import Item, Population, Study, Task
from annotation.task_types import load_task_type
from annotation.task_types.base import TaskType

State = Participant.State


@dataclass(frozen=True)
class ParticipantPage:
    """A template under `templates/participant/`, with its context.

    The context holds no database rows, so a page can't give away a true label.
    """

    name: str
    context: dict[str, Any] = field(default_factory=dict)


def choose_page(visit: Visit, query: QueryDict) -> ParticipantPage:
    """Return a personal link's page. Once it is used, that follows from their state alone."""
    participant = visit.participant
    population = participant.population
    if participant.state == State.STARTED:
        return _task_page(visit)
    if participant.state in Outcome.values:
        return _outcome_page(participant)
    if participant.state == State.NO_PLACE and find_own_slot(participant).exists():
        return _lapsed_page(participant)
    arrived = participant.state == State.ARRIVED
    admitted = participant.is_preview or (arrived and population.study.is_questionnaire_only)
    if not admitted and (reason := find_closed_reason(population)):
        return _no_entry_page(participant, reason)
    if participant.state == State.NO_PLACE:
        return _no_entry_page(participant, "waiting")
    if is_repeat_by_link(participant, query):
        return _no_entry_page(participant, "repeat")
    if not arrived:
        action = visit.url("start") + (f"?{query.urlencode()}" if query else "")
        return _first_page(participant, action, query)
    if needs_questionnaire(participant):
        return ParticipantPage("questionnaire", {"form": QuestionnaireForm(population)})
    return ParticipantPage("returning", {"action": visit.url("start")})


def choose_entry_page(arrival: Participant, action: str, query: QueryDict) -> ParticipantPage:
    """Return the page that the entry URL shows: a welcome, a way back in, or a refusal."""
    name = classify_arrival(arrival)
    browser = {
        "secret": make_token(),
        "secret_url": reverse("participant:secret", args=[arrival.population.entry_key]),
        "person": arrival.platform_id.casefold(),
    }
    if name == "welcome":
        return _first_page(arrival, action, query, **browser)
    if name == "returning":
        identity = find_identity(arrival, arrival.population.study)
        ended = identity and identity.participant and identity.participant.state in Outcome.values
        # Whoever agreed with this id may have been somebody else.
        consent = None if ended else Consent.objects.filter(participant__identity=identity).first()
        context = {"action": action, "ended": ended, "consent": consent and consent.text}
        return ParticipantPage("returning", context | browser)
    return _no_entry_page(arrival, name)


def choose_preview_page(population: Population, action: str) -> ParticipantPage:
    """Return the first page of a preview."""
    study = population.study
    if study.state == Study.State.DRAFT and study.design is None:
        return ParticipantPage("not_designed")
    return _welcome_page(population, action, preview=True)


def help_page(visit: Visit) -> ParticipantPage:
    """Return the page with the consent text, the comment form and the way to withdraw."""
    consent = getattr(visit.participant, "consent", None)
    context = {
        "consent": consent and consent.text,
        "link": visit.can_withdraw and settings.PUBLIC_URL + visit.url("page"),
        "answered_elsewhere": is_mostly_answered_elsewhere(visit.participant),
        "max_length": MAX_COMMENT_LENGTH,
    }
    return ParticipantPage("help", context)


def _task_payload(visit: Visit, task_type: TaskType) -> dict[str, Any]:
    """Return all that the task's script is told: its items, their answers so far, and URLs."""
    participant, task = visit.participant, task_type.task
    answers = Answer.with_set_aside.filter(participant=participant, item__task=task)
    rows = answers.order_by("sequence").values(
        "browser", "item", "sequence", "value", "milliseconds"
    )
    latest = {row["item"]: row for row in rows if row["browser"] == visit.browser}
    begun_elsewhere = any(row["browser"] != visit.browser for row in rows)
    sealed = find_sealed_items(participant, task_type, visit.browser) if begun_elsewhere else set()
    items = [item for item in list_items(participant, task) if item.pk not in sealed]
    return {
        **_common_payload(visit, task, "answers", "finish"),
        "items": _describe_items(visit, task_type, items),
        "aspect": median([item.image.width / item.image.height for item in items] or [1]),
        "answers": [
            {
                "item": item,
                "sequence": row["sequence"],
                "value": task_type.public_value(row["value"]),
                "milliseconds": row["milliseconds"],
            }
            for item, row in latest.items()
        ],
        "begun_elsewhere": begun_elsewhere,
        **task_type.page_data(items, participant.token),
    }


def _practice_payload(visit: Visit, task_type: TaskType) -> dict[str, Any]:
    """Return the task's payload on drawn shapes. Its answers are acknowledged and thrown away."""
    numbers = range(1, task_type.practice_pictures + 1)
    pictures = {number: static(f"participant/practice/{number}.svg") for number in numbers}
    return {
        **_common_payload(visit, task_type.task, "practice_answers", "practice_finish"),
        "items": [{"id": n, "picture": url, "thumbnail": url} for n, url in pictures.items()],
        "aspect": 1,
        "answers": [],
        **task_type.practice_page_data(numbers),
    }


def _first_page(
    newcomer: Participant, action: str, query: QueryDict, **more: object
) -> ParticipantPage:
    """Return the welcome, or a refusal if the browser has the mark of a related study."""
    population, said = newcomer.population, query.get(MARK_PARAMETER)
    if newcomer.is_preview or said == SOMEBODY_ELSE or not population.study.related_studies:
        return _welcome_page(population, action, **more)
    reply = query.copy()
    reply[MARK_PARAMETER] = SOMEBODY_ELSE if said == MARKED else MARKED
    if said == MARKED:
        page = _no_entry_page(newcomer, "repeat")
        return ParticipantPage(page.name, page.context | {"denial": f"?{reply.urlencode()}"})
    related = " ".join(map(make_mark, population.study.related_studies))
    marks = {"related": related, "refusal": f"?{reply.urlencode()}"}
    return _welcome_page(population, action, marks=marks, **more)


def _welcome_page(population: Population, action: str, **more: object) -> ParticipantPage:
    context = {
        "action": action,
        "consent": render_consent(population),
        "has_questions": bool(population.questions),
        "parts": population.study.tasks.count(),
    }
    return ParticipantPage("welcome", context | more)


def _outcome_page(participant: Participant) -> ParticipantPage:
    """Return the page of someone whose part has ended. Whoever began the tasks is debriefed."""
    state, population = participant.state, participant.population
    exit_ = resolve_participant_exit(participant, state)
    is_debriefed = state in (State.COMPLETED, State.FAILED_CHECKS, State.WITHDRAWN)
    debriefing = population.debriefing if is_debriefed else ""
    context = {"debriefing": debriefing, "max_length": MAX_COMMENT_LENGTH}
    # The redirect happens within seconds, and whoever has their code reads no further.
    if state == State.COMPLETED and (exit_.site or debriefing) and not participant.asked_to_comment:
        return ParticipantPage("comment", context)
    return ParticipantPage(state, context | {"exit": exit_})


def _no_entry_page(participant: Participant, name: str) -> ParticipantPage:
    if name == "not_open" and not participant.platform_id:
        return ParticipantPage(name)
    outcome = Outcome.SCREENED_OUT if name == "repeat" else Outcome.FULL
    return ParticipantPage(name, {"exit": resolve_participant_exit(participant, outcome)})


def _lapsed_page(participant: Participant) -> ParticipantPage:
    context = {
        "exit": resolve_participant_exit(participant, Outcome.FULL),
        "waits": not find_closed_reason(participant.population),
        "max_length": MAX_COMMENT_LENGTH,
    }
    return ParticipantPage("lapsed", context)


def _task_page(visit: Visit) -> ParticipantPage:
    participant = visit.participant
    tasks, arm = (
        list(participant.population.study.tasks.all()),
        find_own_slot(participant).get().arm,
    )
    task = tasks[participant.position]
    task_type = load_task_type(task, arm)
    has_practice = bool(task.settings.get("practice") and task_type.practice_pictures)
    practice = has_practice and participant.practised <= task.position
    work = _practice_payload(visit, task_type) if practice else _task_payload(visit, task_type)
    context = {
        "work": work,
        "part": task.position + 1,
        "parts": sum(arm != LABELS_ARM or other.kind != "piles" for other in tasks),
        "instructions": participant.population.instructions.get(task.kind),
        "practice": practice,
        "after_practice": has_practice and not practice,
    }
    study = participant.population.study
    if (study.is_crt or study.source_id) and not participant.is_preview:
        context["marks"] = {"own": make_mark(study)}
    if not work["items"] and work["begun_elsewhere"]:
        return ParticipantPage("answered_elsewhere", context)
    return ParticipantPage(task_type.template_name, context)


def _describe_items(visit: Visit, task_type: TaskType, items: list[Item]) -> list[dict[str, Any]]:
    """Return each item's id and the URLs of its picture."""
    if task_type.renders_pictures:
        return [{"id": item.pk, "picture": visit.url("drawing", item.pk)} for item in items]
    # Reversing every URL would take a quarter of the page's time.
    blank, sizes = str(UUID(int=0)), ("picture", "thumbnail")
    folders = {size: visit.url(size, blank).removesuffix(blank) for size in sizes}
    keys = {item.pk: picture_key(item, visit.participant.token) for item in items}
    return [
        {"id": item} | {size: f"{folder}{key}" for size, folder in folders.items()}
        for item, key in keys.items()
    ]


def _common_payload(visit: Visit, task: Task, answers: str, finish: str) -> dict[str, Any]:
    urls = {"page": "page", "answers": answers, "finish": finish}
    # The dictionary is English, and would "correct" the words of any other language.
    if task.settings.get("suggestions") and visit.participant.population.language == "en":
        urls["suggest"] = "suggest"
    return {"position": task.position, "urls": {k: visit.url(name) for k, name in urls.items()}}
