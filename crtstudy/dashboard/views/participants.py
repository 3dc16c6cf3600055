"""A study's participants: their flags, the researcher's decisions, and erasure."""

from typing import Any

from django.contrib import messages
from django.db.models import Q
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render

from analysis.erasure import erase_and_scrub
from annotation.recruitment.browsers import list_browsers
from annotation.recruitment.filters import lapsed_filter
from annotation.recruitment.identities import can_release_id
from annotation.recruitment.links import build_link
from annotation.recruitment.models import Participant
from annotation.recruitment.progress import measure_population_progress
from annotation.reviewing.answers import summarise_answers
from annotation.reviewing.decisions import apply_decision
from annotation.reviewing.flags import count_unchecked, find_last_flag_job, start_flagging
from annotation.reviewing.pay_lists import describe_debt
from annotation.reviewing.payments import PaymentStatus, parse_amount, payment_status
from annotation.studies.models import Study
from common.errors import UserError
from common.formatting import pluralize
from crtstudy.dashboard.decorators import action, page
from crtstudy.dashboard.live import render_live_tab
from crtstudy.dashboard.shortcuts import Request, paginate, parse_int, read_text
from jobs.models import Job

State = Participant.State
FILTERS = {
    "": ("Everyone who came", ~Q(state=State.INVITED)),
    "flagged": ("Flagged", Q(flags__isnull=False)),
    "counted": ("Counted", Q(claim__counted=True)),
    "unfinished": ("Unfinished", Q(state__in=(State.ARRIVED, State.STARTED))),
    "no_place": ("Found no place", Q(state=State.NO_PLACE)),
    "lapsed": ("Lost their place", lapsed_filter()),
    "excluded": ("Excluded", Q(usable=False)),
    "unpaid": ("Not to be paid", Q(payable=False)),
    "comments": ("With a comment", Q(comments__isnull=False)),
    "invited": ("Unused links", Q(state=State.INVITED)),
}
DECISIONS: dict[str, dict[str, Any]] = {
    "exclude": {"usable": False},
    "reinstate": {"usable": True},
    "withhold": {"payable": False},
    "pay": {"payable": True},
    "release": {"release": True},
}


@page(Study)
def list_participants(request: Request, study: Study) -> HttpResponse:
    """List the study's participants, filtered or searched, with their flags and pay."""
    show, search = read_text(request, "show"), read_text(request, "search")
    people = Participant.objects.filter(FILTERS.get(show, FILTERS[""])[1], population__study=study)
    if search:
        matches = Q(pk=parse_int(search.upper().removeprefix("P")))
        # A viewer could otherwise learn whose answers are whose.
        if request.editable:
            matches |= Q(platform_id__iexact=search) | Q(code__iexact=search)
        people = people.filter(matches)
    people = people.select_related("population", "claim", "bonus")
    people = people.prefetch_related("flags", "payments__pay_list")
    job = find_last_flag_job(study)

    def list_rows() -> tuple[object, list[tuple[Participant, PaymentStatus]]]:
        rows = paginate(request, people.distinct().order_by("-pk"), 100)
        return rows, [(person, payment_status(person)) for person in rows]

    context = {
        "progress": measure_population_progress(study),
        "filters": {key: title for key, (title, _) in FILTERS.items()},
        "show": show,
        "search": search,
        "list_rows": list_rows,
        "unchecked": count_unchecked(study),
        "job": job if job and job.state != Job.State.DONE else None,
    }
    return render_live_tab(request, study, "participants", context)


@action(Study)
def flag_participants(request: Request, study: Study) -> str:
    """Start the job that writes the quality flags."""
    start_flagging(study)
    return "The answers are being checked."


@action(Study)
def decide_on_participants(request: Request, study: Study) -> str:
    """Apply the decision of the button that was pressed to the ticked participants."""
    ticked = map(parse_int, request.POST.getlist("person"))
    people = list(Participant.objects.filter(population__study=study, pk__in=ticked))
    decision = read_text(request, "decision")
    changes = DECISIONS.get(decision)
    if decision == "bonus":
        changes = {"bonus": parse_amount(read_text(request, "amount"))}
    if not changes:
        raise UserError("Choose what to do with the people that you ticked.")
    (logged,) = apply_decision(request.user, people, **changes)
    summary = f"{logged.capitalize()} {pluralize(len(people), 'participant')}."
    return " ".join([summary, *_list_caveats(decision, people)])


@page(Study)
def show_participant(request: Request, study: Study, person: int) -> HttpResponse:
    """Show one participant's answers, replies, flags and pay."""
    participant = get_object_or_404(Participant, population__study=study, pk=person)
    questionnaire = getattr(participant, "questionnaire", None)
    context = {
        "study": study,
        "tab": "participants",
        "person": participant,
        "link": build_link(participant),
        "tasks": summarise_answers(participant),
        "paid": payment_status(participant),
        "debt": describe_debt(participant),
        "browsers": list_browsers(participant),
        "can_release": can_release_id(participant),
        # As pairs, since a template would take a question called "items" for the method.
        "replies": questionnaire.replies.items() if questionnaire else (),
    }
    return render(request, "dashboard/participant.html", context)


@action(Study)
def erase_participant(request: Request, study: Study, person: int) -> HttpResponse:
    """Erase a participant, from the stored results too."""
    participant = get_object_or_404(Participant, population__study=study, pk=person)
    erase_and_scrub(participant, request.user)
    messages.success(request, f"{participant} has been erased, from the stored results too.")
    return redirect("dashboard:people", study.pk)


def _list_caveats(decision: str, people: list[Participant]) -> list[str]:
    """Return a sentence for each thing that a decision left unchanged, against expectation."""
    chosen = Participant.objects.filter(pk__in=[person.pk for person in people])
    withheld = ("Pay is still withheld from {}.", Q(payable=False))
    caveats = {
        "reinstate": [
            withheld,
            ("Not finished, and free to go on by their link: {}.", Q(state=State.STARTED)),
            ("Withdrew, and so can't count: {}.", Q(state=State.WITHDRAWN)),
        ],
        "withhold": [("Already on a pay list: {}.", Q(payments__isnull=False))],
        "bonus": [
            withheld,
            (
                "This is the whole bonus, and {} had some on a list already: only the rest is due.",
                Q(payments__amount__isnull=False),
            ),
        ],
    }
    counts = [(text, chosen.filter(q).distinct().count()) for text, q in caveats.get(decision, [])]
    return [text.format(count) for text, count in counts if count]
