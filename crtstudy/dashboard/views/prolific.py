"""Prolific: a team's token, and making, publishing, watching and paying a population's study."""

from typing import Any

from django.contrib import messages
from django.http import Http404, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.views.decorators.cache import never_cache
from django.views.decorators.debug import sensitive_post_parameters

from accounts.models import Role
from accounts.teams import require_owner
from annotation.prolific import drafts, payouts, places, quotes, submissions, tokens, transfers
from annotation.prolific.listings import DEVICES, WAYS_OUT, describe_redesign, read_listing
from annotation.prolific.models import ProlificStudy, Submission, Transfer
from annotation.prolific.polls import request_poll
from annotation.recruitment.platforms import list_issued_codes
from annotation.reviewing.models import PayList
from annotation.reviewing.payments import parse_amount
from annotation.studies.models import Population, Study
from common.errors import UserError
from crtstudy.dashboard.decorators import action, page
from crtstudy.dashboard.forms.prolific import ListingForm, PublishForm, TokenForm
from crtstudy.dashboard.idempotency import Refusal
from crtstudy.dashboard.live import render_live
from crtstudy.dashboard.shortcuts import (
    Request,
    paginate,
    parse_int,
    post_data,
    read_int,
    read_text,
    save_form,
    show_refusal,
)
from crtstudy.dashboard.views.populations import get_population
from crtstudy.dashboard.views.teams import fetch_team
from jobs.queue import list_jobs
from jobs.workers import find_unserved_queues

MISMATCHES_PER_PAGE = 25


@sensitive_post_parameters("token")
@never_cache
@page()
def edit_token(request: Request, team: int) -> HttpResponse:
    """Say whether a team has a Prolific token. Owners save or remove it."""
    instance, user = fetch_team(request, team), request.user
    if request.method == "POST":
        require_owner(instance, user)
    if "remove" in request.POST:
        tokens.remove_token(instance, user)
        messages.success(request, "The token is removed here. To revoke it, delete it on Prolific.")
        return redirect(request.get_full_path())
    form, problems = TokenForm(post_data(request)), []
    if save_form(
        form, lambda: problems.append(tokens.save_token(instance, user, form.cleaned_data["token"]))
    ):
        if problems[0]:
            messages.warning(request, f"The token is saved, but is not checked. {problems[0]}")
        else:
            messages.success(request, "The token is saved.")
        asked = Population.objects.filter(study__team=team, pk=_read_population(request))
        return redirect(_page_url(asked[0]) if asked else request.path)
    context = {
        "team": instance,
        "account": tokens.find_account(team),
        "form": form,
        "owns": instance.memberships.filter(user=user, role=Role.OWNER).exists(),
    }
    return render(request, "dashboard/prolific/token.html", context)


@page(Study)
def show_prolific(request: Request, study: Study) -> HttpResponse:
    """Show a population's study on Prolific. Until it is published, make or change it."""
    population = get_population(request, study)
    there, account = drafts.find_prolific_study(population), tokens.find_account(study.team_id)
    context = _describe_tab(population) | {"there": there, "account": account}
    if there and there.is_published and request.editable:
        if request.method == "POST":
            messages.error(request, "The study has been published, so it can't change here.")
            return Refusal(_page_url(population))
        context |= _describe_progress(request, there)
    elif request.editable and study.design and not study.imported:
        currency = there.currency if there else drafts.guess_currency(population)
        form = ListingForm(post_data(request), population, currency)
        if save_form(form, lambda: form.save(request.user)):
            messages.success(request, "The draft is on Prolific. Nobody sees it until you publish.")
            return redirect(_page_url(population))
        codes = list_issued_codes(population) if there else {}
        context |= {
            "form": form,
            "unreachable": drafts.describe_unreachable_site(),
            "redesign": there and describe_redesign(there),
            "wanted": places.count_people_wanted(population),
            "ways_out": [
                (outcome.label, codes.get(outcome), bool(reason))
                for outcome, (_, reason) in WAYS_OUT.items()
            ],
        }
    return render_live(request, "prolific/study", context, there and there.is_published)


@never_cache
@page(Study, edit=True)
def publish(request: Request, study: Study) -> HttpResponse:
    """Show Prolific's price, and publish once that and a budget are confirmed."""
    population, form = get_population(request, study), PublishForm(post_data(request))
    if save_form(form, lambda: quotes.publish_study(population, request.user, **form.cleaned_data)):
        messages.success(request, "The study is published on Prolific.")
        return redirect(_page_url(population))
    try:
        quote = quotes.fetch_quote(population)
    except UserError as error:
        for text in dict.fromkeys([*map(str, form.non_field_errors()), str(error)]):
            messages.error(request, text)
        return Refusal(_page_url(population))
    form.initial["budget"] = quote.suggested_budget
    form.fields["budget"].label = f"Budget for places, {quote.currency}"
    listing = read_listing(population)
    context = {"form": form, "quote": quote, "listing": listing}
    context["devices"] = [DEVICES[device] for device in listing.devices]
    return render(request, "dashboard/prolific/publish.html", _describe_tab(population) | context)


@never_cache
@page(Study, edit=True)
def pay(request: Request, study: Study) -> HttpResponse:
    """Show the approvals or the bonuses that are due with their total, and send them if told to."""
    population, kind = get_population(request, study), request.GET.get("kind", "approvals")
    if kind not in PayList.Kind.values:
        raise Http404
    with show_refusal(request):
        there = drafts.require_prolific_study(population)
        if request.method != "POST":
            context = _describe_tab(population) | {"payout": payouts.preview_payout(there, kind)}
            return render(request, "dashboard/prolific/pay.html", context)
        payouts.confirm_payout(population, request.user, kind, read_text(request, "confirmation"))
        messages.success(request, f"The {kind} are confirmed. Their list shows when they went.")
        return redirect(_page_url(population))
    return Refusal(_page_url(population))


@never_cache
@page(Study, edit=True)
def send_notices(request: Request, study: Study) -> HttpResponse:
    """Send what needs attention on Prolific, which a study's other pages keep up to date."""
    return render(request, "dashboard/prolific/notices.html", {"study": study})


@action(Study)
def act(request: Request, study: Study) -> str:
    """Poll now, discard a draft, confirm a budget, or say whether bonuses in doubt were paid."""
    population = get_population(request, study)
    there = drafts.require_prolific_study(population)
    match read_text(request, "do"):
        case "poll":
            request_poll(there)
            return "Prolific is being asked. This page follows by itself."
        case "discard":
            drafts.discard_draft(population, request.user)
            return "The draft is deleted on Prolific."
        case "budget":
            quotes.set_budget(population, request.user, parse_amount(read_text(request, "budget")))
            return "The budget is confirmed. Places that it pays for are added as they are needed."
        case "paid" | "unpaid" as answer:
            transfer = get_object_or_404(there.transfers, pk=read_int(request, "transfer"))
            transfers.settle_transfer(transfer, request.user, answer == "paid")
            return "They are marked as paid." if answer == "paid" else "The bonuses are due again."
    raise UserError("Choose what to do on Prolific.")


def _read_population(request: Request) -> int:
    return parse_int(request.GET.get("population", ""))


def _page_url(population: Population) -> str:
    return f"{reverse('dashboard:prolific', args=[population.study_id])}?population={population.pk}"


def _describe_tab(population: Population) -> dict[str, Any]:
    return {
        "study": population.study,
        "tab": "recruiting",
        "at_prolific": True,
        "population": population,
        "back": _page_url(population),
    }


def _describe_progress(request: Request, there: ProlificStudy) -> dict[str, Any]:
    mismatches, counts = submissions.list_mismatches(there), submissions.count_submissions(there)
    sent = list(there.transfers.select_related("pay_list").order_by("-pk"))
    return {
        "counts": [(Submission.Status(status).label, count) for status, count in counts.items()],
        "taken": places.count_places_taken(there),
        "wanted": places.count_people_wanted(there.population),
        "needed_budget": places.estimate_needed_budget(there),
        # To the minute, or the page would be redrawn at each poll.
        "read_minute": there.read_at and there.read_at.replace(second=0, microsecond=0),
        "stopped_there": places.is_stopped_there(there),
        "rows": paginate(request, mismatches, MISMATCHES_PER_PAGE),
        "pressing": sum(not mismatch.is_harmless for mismatch in mismatches),
        "payouts": [payouts.preview_payout(there, kind) for kind in PayList.Kind.values],
        "transfers": sent,
        "doubts": [
            (transfer, transfers.count_seen_bonuses(transfer))
            for transfer in sent
            if transfer.state == Transfer.State.UNKNOWN
        ],
        "unserved": bool(find_unserved_queues(list_jobs(there))),
    }
