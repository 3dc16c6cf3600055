"""A questionnaire's questions and screening rules."""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal, get_args

from accounts.errors import UserError
from annotation.studies.models import Population, Study

Kind = Literal["choice", "multiple", "number", "text"]
MAX_QUESTIONS, MAX_OPTIONS, MAX_TEXT = 50, 300, 1000


@dataclass(frozen=True)
class Option:
    """`value` is exported, so it should be the same in every language. People read `label`."""

    value: str
    label: str
    screens_out: bool = False


@dataclass(frozen=True)
class Question:
    """`key` names it in the export, and joins it to the same question of other populations.

    A number outside `minimum` and `maximum` is asked for again, as a slip. One outside
    `accept_from` and `accept_to` screens the person out, and those two are never shown.
    """

    key: str
    kind: Kind
    text: str
    options: tuple[Option, ...] = ()
    required: bool = True
    minimum: float | None = None
    maximum: float | None = None
    accept_from: float | None = None
    accept_to: float | None = None

    @classmethod
    def from_json(cls, stored: dict[str, Any]) -> "Question":
        options = tuple(Option(**option) for option in stored.get("options", ()))
        return cls(**{**stored, "options": options})

    def screens_out(self, answers: Sequence[str]) -> bool:
        if self.kind == "number":
            low, high = _widen(self.accept_from, self.accept_to)
            return any(not low <= float(answer) <= high for answer in answers)
        return any(option.screens_out and option.value in answers for option in self.options)


def read_questions(population: Population) -> list[Question]:
    return [Question.from_json(stored) for stored in population.questions]


def list_question_kinds(study: Study) -> dict[str, Kind]:
    """By key. Where populations differ it is text, of which a report prints and tests nothing."""
    kinds: dict[str, Kind] = {}
    for population in study.populations.all():
        for question in read_questions(population):
            if kinds.setdefault(question.key, question.kind) != question.kind:
                kinds[question.key] = "text"
    return kinds


def check_questions(questions: Sequence[Question]) -> None:
    if len(questions) > MAX_QUESTIONS:
        raise UserError(f"A questionnaire can have at most {MAX_QUESTIONS} questions.")
    keys = [question.key for question in questions]
    for number, question in enumerate(questions, 1):
        if keys.index(question.key) + 1 != number:
            raise UserError(f"Question {number}: another is already called “{question.key}”.")
        if problem := _find_problem(question) or _find_problem_with_numbers(question):
            raise UserError(f"Question {number}: {problem}.")


def _find_problem(question: Question) -> str | None:
    options = question.options
    if not re.fullmatch(r"\w([\w -]{0,58}\w)?", question.key):
        return "give it a short name of up to 60 letters, digits, spaces or hyphens"
    if question.kind not in get_args(Kind):
        return f"its kind must be one of: {', '.join(get_args(Kind))}"
    texts = [question.text, *(text for o in options for text in (o.value, o.label))]
    if not all(text.strip() and len(text) <= MAX_TEXT and "\0" not in text for text in texts):
        return f"its text and each option need between 1 and {MAX_TEXT:,} characters"
    if question.kind in ("number", "text"):
        return "only a choice can have options" if options else None
    if not 2 <= len(options) <= MAX_OPTIONS:
        return f"give it between 2 and {MAX_OPTIONS} options"
    if len({option.value.strip() for option in options}) < len(options):
        return "two of its options are the same"
    if all(option.screens_out for option in options):
        return "every option screens people out, so nobody could take part"
    if question.kind == "choice" and not question.required and any(o.screens_out for o in options):
        return "it screens people out, so it can't be optional"
    return None


def _find_problem_with_numbers(question: Question) -> str | None:
    possible = question.minimum, question.maximum
    accepted = question.accept_from, question.accept_to
    given = [limit for limit in (*possible, *accepted) if limit is not None]
    if given and question.kind != "number":
        return "only a number can have limits"
    if not all(map(math.isfinite, given)):
        return "its limits must be numbers"
    lows, highs = zip(_widen(*possible), _widen(*accepted), strict=True)
    if max(lows) > min(highs):
        return "no number lies within its limits, so nobody could take part"
    if accepted != (None, None) and not question.required:
        return "it screens people out, so it can't be optional"
    return None


def _widen(low: float | None, high: float | None) -> tuple[float, float]:
    return -math.inf if low is None else low, math.inf if high is None else high
