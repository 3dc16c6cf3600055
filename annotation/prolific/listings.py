"""What Prolific shows of a study and to whom, and the request that says so."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from decimal import ROUND_UP, Decimal
from difflib import get_close_matches
from html import escape
from typing import Any

from annotation.languages.codes import name_team_language
from annotation.prolific.client import to_cents
from annotation.prolific.models import ProlificStudy
from annotation.recruitment.costs import CENT, estimate_study_cost
from annotation.recruitment.platforms import Outcome
from annotation.recruitment.texts import render_consent
from annotation.reviewing.models import Reward
from annotation.studies.models import Population
from common.errors import UserError
from common.formatting import format_list, pluralize, quote
from common.languages import LANGUAGE_NAMES

DEVICES = {"desktop": "Computer", "tablet": "Tablet", "mobile": "Phone"}
MAX_TITLE, MAX_DESCRIPTION, MAX_MINUTES, MAX_PLACES, MAX_COUNTRIES = 200, 20_000, 1440, 100_000, 250
LANGUAGE_FILTER, COUNTRY_FILTER = "fluent-languages", "current-country-of-residence"
BLOCK_FILTER = "previous_studies_blocklist"
SHORT_NAMES = dict.fromkeys(("uk", "gb"), "united kingdom")
SHORT_NAMES |= dict.fromkeys(("us", "usa"), "united states")
# Each outcome's type of code, and why its people are asked to return the study. The others wait
# for the researcher: an approval can't be taken back, and nobody is rejected automatically.
WAYS_OUT = {
    Outcome.COMPLETED: ("COMPLETED", ""),
    Outcome.FAILED_CHECKS: ("FAILED_ATTENTION_CHECK", ""),
    Outcome.NO_CONSENT: ("NO_CONSENT", "You did not consent to take part."),
    Outcome.SCREENED_OUT: ("OTHER", "This study is looking for a different group of people."),
    Outcome.FULL: ("OTHER", "The study had no place for you."),
    Outcome.WITHDRAWN: ("OTHER", "You withdrew before the end of the study."),
}

Filters = Mapping[str, Mapping[str, str]]


@dataclass(frozen=True)
class Listing:
    """A study as people see it on Prolific, and who may take it.

    An empty `language` or `countries` admits anyone. `places` is for a trial with fewer people.
    `design_minutes` is the estimate for which the reward and the minutes were chosen.
    """

    title: str
    description: str
    reward: Decimal
    minutes: int
    devices: Sequence[str]
    language: str
    countries: Sequence[str] = ()
    places: int | None = None
    design_minutes: int | None = None

    @classmethod
    def from_json(cls, stored: Mapping[str, Any]) -> "Listing":
        return cls(**{**stored, "reward": Decimal(stored["reward"])})

    def to_json(self) -> dict[str, Any]:
        return asdict(self) | {"reward": str(self.reward)}


def read_listing(population: Population) -> Listing:
    """Return the listing that the population has on Prolific, or else one that fits its design.

    An unpublished one follows a design that has changed since, at the same pay by the hour.
    """
    study, estimate = population.study, estimate_study_cost(population.study)
    if made := ProlificStudy.objects.filter(population=population, remote_id__gt="").first():
        listing = Listing.from_json({**made.listing, "reward": made.reward})
        if estimate and describe_redesign(made):
            reward = (listing.reward * estimate.minutes / listing.minutes).quantize(CENT, ROUND_UP)
            listing = replace(listing, reward=reward, minutes=estimate.minutes)
        return replace(listing, design_minutes=estimate.minutes if estimate else None)
    if not estimate:
        raise UserError("The study can go on Prolific once its design has been made.")
    recorded = Reward.objects.filter(population=population).first()
    subject = "yourself" if study.is_questionnaire_only else "some pictures"
    # The consent text is in the population's language, and names no category.
    description = render_consent(population) or f"You will answer questions about {subject}."
    code = population.language
    return Listing(
        title=study.name,
        description=description,
        reward=recorded.amount if recorded else Decimal(str(estimate.reward)).quantize(CENT),
        minutes=estimate.minutes,
        devices=list(DEVICES) if study.is_questionnaire_only else ["desktop", "tablet"],
        language=LANGUAGE_NAMES.get(code.partition("-")[0])
        or name_team_language(study.team_id, code),
        design_minutes=estimate.minutes,
    )


def describe_redesign(draft: ProlificStudy) -> str:
    """Return why an unpublished study's minutes and reward are out of date, or an empty text."""
    listing = Listing.from_json(draft.listing)
    if draft.is_published or not (estimate := estimate_study_cost(draft.population.study)):
        return ""
    if listing.design_minutes in (None, estimate.minutes) or listing.minutes == estimate.minutes:
        return ""
    return (
        f"The design now takes about {pluralize(estimate.minutes, 'minute')}, but the draft on "
        f"Prolific pays for {listing.minutes}. Save it again, with the new minutes and reward."
    )


def check_listing(listing: Listing) -> None:
    """Refuse a listing that nobody could take, or that pays nothing."""
    if not listing.title.strip() or not listing.description.strip():
        raise UserError("A study on Prolific needs a title and a description.")
    if listing.reward <= 0:
        raise UserError("Give a reward of more than 0.")
    if not listing.devices:
        raise UserError("Choose at least one kind of device.")


def find_choice(filters: Filters, filter_id: str, name: str) -> str | None:
    """Return the id of a filter's choice that has this name, in any case."""
    wanted = SHORT_NAMES.get(name.casefold(), name.casefold())
    choices = filters.get(filter_id, {}).items()
    return next((key for key, label in choices if label.casefold() == wanted), None)


def build_filters(population: Population, listing: Listing, filters: Filters) -> list[object]:
    """Return who may take the study, in the ids of Prolific's own list of `filters`."""
    selected = {
        LANGUAGE_FILTER: _choose(filters, LANGUAGE_FILTER, "language", [listing.language]),
        COUNTRY_FILTER: _choose(filters, COUNTRY_FILTER, "country", listing.countries),
        BLOCK_FILTER: list(_list_related_studies(population)) if BLOCK_FILTER in filters else [],
    }
    return [{"filter_id": name, "selected_values": ids} for name, ids in selected.items() if ids]


def build_completion_codes(codes: Mapping[str, str]) -> list[object]:
    """Return each code with its action, from the codes by outcome. Outcomes may share one."""
    by_code: dict[str, object] = {}
    for outcome, (code_type, reason) in WAYS_OUT.items():
        action = {"action": "REQUEST_RETURN", "return_reason": reason}
        actions = [action if reason else {"action": "MANUALLY_REVIEW"}]
        code = codes[outcome]
        by_code.setdefault(code, {"code": code, "code_type": code_type, "actions": actions})
    return list(by_code.values())


def build_fields(listing: Listing) -> dict[str, object]:
    """Return the listing's texts, pay and devices as Prolific takes them."""
    lines = filter(None, map(str.strip, listing.description.splitlines()))
    return {
        "name": listing.title,
        "description": "".join(f"<p>{escape(line, quote=False)}</p>" for line in lines),
        "reward": to_cents(listing.reward),
        "estimated_completion_time": listing.minutes,
        "device_compatibility": [device for device in DEVICES if device in listing.devices],
    }


def _choose(filters: Filters, filter_id: str, noun: str, names: Sequence[str]) -> list[str]:
    ids = []
    for name in filter(None, names):
        if (key := find_choice(filters, filter_id, name)) is None:
            similar = get_close_matches(name.title(), filters.get(filter_id, {}).values())
            hint = f" It has {format_list(map(quote, similar))}." if similar else ""
            raise UserError(f"Prolific has no {noun} called “{name}”.{hint}")
        ids.append(key)
    return list(dict.fromkeys(ids))


def _list_related_studies(population: Population) -> Iterator[str]:
    """Yield Prolific's ids of the studies whose people would be turned away here."""
    studies = [population.study, *population.study.related_studies]
    related = ProlificStudy.objects.filter(population__study__in=studies).order_by("pk")
    published = related.exclude(status=ProlificStudy.Status.UNPUBLISHED)
    yield from published.exclude(population=population).values_list("remote_id", flat=True)
