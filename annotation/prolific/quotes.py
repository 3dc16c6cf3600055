"""Prolific's price for a study, publishing it at that price, and its budget for places."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from decimal import Decimal

from django.db import transaction

from accounts.models import User
from annotation.prolific.client import Prolific, ProlificError
from annotation.prolific.drafts import (
    describe_unreachable_site,
    lock_prolific_study,
    refresh_study,
    require_prolific_study,
)
from annotation.prolific.listings import Listing, describe_redesign
from annotation.prolific.models import ProlificStudy
from annotation.prolific.places import count_people_wanted, format_money, log_prolific_event
from annotation.prolific.polls import request_poll
from annotation.prolific.tokens import find_account, open_prolific
from annotation.recruitment.claims import count_places_left
from annotation.recruitment.costs import estimate_study_cost, read_assumptions
from annotation.recruitment.links import build_entry_url
from annotation.recruitment.spending import measure_spending
from annotation.studies.models import Population, Study
from common.errors import UserError

# The suggested budget replaces this share of the people, who may be excluded.
REPLACED_SHARE = 0.1
MAX_BUDGET = Decimal(10**7)


@dataclass(frozen=True)
class Quote:
    """What publishing costs now, by Prolific's calculator, with fees and tax.

    `suggested_budget` also pays for replacements or later waves, up to `most_places` in all.
    """

    places: int
    reward: Decimal
    minutes: int
    currency: str
    price: Decimal
    most_places: int
    suggested_budget: Decimal
    warnings: list[str]

    @property
    def hourly(self) -> Decimal:
        return self.reward * 60 / self.minutes

    @property
    def fees(self) -> Decimal:
        return self.price - self.reward * self.places


def fetch_quote(population: Population) -> Quote:
    """Ask Prolific what it would cost to publish the population's study."""
    return _fetch_quote(open_prolific(population.study.team_id), require_prolific_study(population))


def publish_study(
    population: Population, user: User, price: Decimal, budget: Decimal | None = None
) -> ProlificStudy:
    """Publish the study if it still costs the `price` that the user was shown, and log that.

    Places are later added only within `budget`, which by default is that price.
    """
    study, prolific = require_prolific_study(population), open_prolific(population.study.team_id)
    if population.study.state != Study.State.RUNNING:
        verb = "Resume" if population.study.launched_at else "Launch"
        raise UserError(f"{verb} the study here first, or Prolific's people would be turned away.")
    budget = price if budget is None else budget
    with lock_prolific_study(study):
        quote = _fetch_quote(prolific, study)
        if quote.price != price:
            raise UserError(
                f"Prolific's price is {format_money(quote.price, study)}, and not "
                f"{format_money(price, study)}, so nothing was published. Confirm it again."
            )
        _check_budget(study, budget, price)
        if quote.places != study.places:
            prolific.update_study(study.remote_id, {"total_available_places": quote.places})
        terms = f"{quote.places:,} places for {format_money(price, study)}, within a budget of "
        terms += f"{format_money(budget, study)},"
        # First, so that a study that was published although the call failed is still followed.
        study.store(places=quote.places, price=price, budget=budget, polled_at=None)
        try:
            status = prolific.transition(study.remote_id, "PUBLISH")
        except ProlificError as error:
            if not error.may_have_acted:
                study.store(budget=None)
                raise
            log_prolific_event(user, "confirmed", f"{terms} with no clear answer", study)
            request_poll(study)
            raise ProlificError(
                f"{error} It may have been published all the same. Its Prolific page here will say "
                "so as soon as Prolific does, and publishing again can't publish it twice."
            ) from None
        is_known = status in ProlificStudy.Status.values and status != study.status
        study.store(status=status if is_known else ProlificStudy.Status.ACTIVE)
        log_prolific_event(user, "published", terms, study)
    request_poll(study)
    return study


@transaction.atomic
def set_budget(population: Population, user: User, budget: Decimal) -> ProlificStudy:
    """Confirm a new budget for a published study's places. Any that it lacked are then added."""
    study = require_prolific_study(population)
    if not study.is_published:
        raise UserError("The first budget is confirmed when the study is published.")
    _check_budget(study, budget, study.price or study.reward * study.places)
    study.store(budget=budget)
    log_prolific_event(user, "confirmed", f"a budget of {format_money(budget, study)}", study)
    request_poll(study)
    return study


def _check_budget(study: ProlificStudy, budget: Decimal, price: Decimal) -> None:
    if not price <= budget <= MAX_BUDGET:
        raise UserError(
            f"Give a budget from {format_money(price, study)}, which the places cost, to "
            f"{MAX_BUDGET:,}."
        )


def _fetch_quote(prolific: Prolific, study: ProlificStudy) -> Quote:
    population, listing = study.population, Listing.from_json(study.listing)
    currency = refresh_study(prolific, study).currency or find_account(study.team_id).currency
    if study.is_published:
        raise UserError("The study has been published on Prolific already.")
    if problem := describe_unreachable_site() or describe_redesign(study):
        raise UserError(problem)
    if study.sent["external_study_url"] != build_entry_url(population):
        raise UserError("This site's address has changed. Save the draft again to tell Prolific.")
    if not (wanted := count_people_wanted(population)):
        raise UserError(f"“{population}” takes nobody new, so it needs no places on Prolific.")
    places = min(listing.places or wanted, wanted)
    price = prolific.fetch_price(study.reward, places)
    most = places if places < wanted else max(places, _count_most_places(study, price / places))
    return Quote(
        places=places,
        reward=study.reward,
        minutes=listing.minutes,
        currency=study.currency,
        price=price,
        most_places=most,
        suggested_budget=price if most == places else prolific.fetch_price(study.reward, most),
        warnings=list(_list_warnings(study, listing, currency)),
    )


def _count_most_places(study: ProlificStudy, price_of_one: Decimal) -> int:
    """Return all the places that the study's own budget pays for, or else some replacements too."""
    population = study.population
    if (spending := measure_spending(population)) and spending.price:
        # Prolific's fees and tax may be more than the study assumed.
        is_comparable = study.currency == read_assumptions(population.study).currency.upper()
        price = max(spending.price, price_of_one) if is_comparable else spending.price
        return int((spending.share - spending.spent) / price)
    left = count_places_left(population)
    return left + math.ceil(left * REPLACED_SHARE)


def _list_warnings(study: ProlificStudy, listing: Listing, currency: str) -> Iterator[str]:
    """Yield what to know before publishing. `currency` is empty unless Prolific named it."""
    if not currency:
        yield f"Prolific charges in its account's currency, which may not be {study.currency}."
    estimate = estimate_study_cost(study.population.study)
    assert estimate is not None
    assumed = estimate.assumptions
    if estimate.minutes > listing.minutes:
        yield (
            f"The design takes about {estimate.minutes} minutes, but people are told "
            f"{listing.minutes}. Prolific times out whoever takes much longer."
        )
    if study.currency.casefold() != assumed.currency.casefold():
        yield (
            f"Prolific charges this account in {study.currency}, but the study's estimates are in "
            f"{assumed.currency}. No amount was converted."
        )
    elif float(study.reward) * 60 / max(listing.minutes, estimate.minutes) < assumed.hourly_floor:
        yield f"The reward is below your floor of {assumed.hourly_floor:,.2f} an hour."
    if not listing.language:
        yield "No language is asked for, so people who can't read the study's pages may take it."
