"""Pay: the time that people took, and the lists to hand to a platform."""

from collections.abc import Callable, Iterable, Sequence

from django.http import HttpResponse

from accounts.errors import UserError
from accounts.events import record_event
from annotation.recruitment.costs import estimate_study
from annotation.reviewing import payment
from annotation.studies.models import Population, Study
from crtstudy.dashboard.pages import Request, action, page, read_text
from crtstudy.dashboard.populations import choose_population, render_tab
from crtstudy.downloads import name_download, send_csv

# A platform reads the first two as they are pasted in, so they have no header.
LISTS: dict[str, tuple[Sequence[str], Callable[[Population], Iterable[Sequence[object]]]]] = {
    "approvals": ((), payment.list_approvals),
    "bonuses": ((), payment.list_bonuses),
    "payments": (payment.PAYMENT_COLUMNS, payment.list_payments),
}


@page(Study)
def show_pay(request: Request, study: Study) -> HttpResponse:
    population = choose_population(request, study)
    context = {"pay": payment.measure_pay(population), "bonuses": payment.list_bonuses(population)}
    return render_tab(request, "pay", population, context | {"estimate": estimate_study(study)})


@action(Study)
def set_reward(request: Request, study: Study) -> str:
    amount = payment.read_amount(read_text(request, "amount"))
    payment.set_reward(choose_population(request, study), amount, read_text(request, "currency"))
    return "Saved."


@action(Study)
def send_list(request: Request, study: Study) -> HttpResponse:
    """A POST, since the lists hold platform ids, which those who can only view don't get."""
    if (name := read_text(request, "list")) not in LISTS:
        raise UserError(f"Choose one of these lists: {', '.join(LISTS)}.")
    header, list_rows = LISTS[name]
    population = choose_population(request, study)
    record_event(study.team, request.user, "exported", f"the {name} of {study}, {population}")
    return send_csv(name_download(study, f"-{name}.csv"), header, list_rows(population))
