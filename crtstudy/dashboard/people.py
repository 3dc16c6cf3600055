"""A study's participants: their flags, the researcher's decisions, and erasure."""

from django.contrib import messages
from django.db.models import Q
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.template.defaultfilters import pluralize

from accounts.errors import UserError
from accounts.events import record_event
from analysis.erasing import erase_everywhere
from annotation.recruitment.decisions import decide
from annotation.recruitment.links import build_link
from annotation.recruitment.models import Participant
from annotation.recruitment.progress import measure_progress
from annotation.reviewing.flags import count_unchecked, find_last_check, start_flagging
from annotation.reviewing.payment import measure_minutes, read_amount, set_bonus
from annotation.reviewing.work import describe_work
from annotation.studies.models import Study
from crtstudy.dashboard.pages import (
    Request,
    action,
    page,
    paginate,
    parse_count,
    read_text,
    render_live,
)
from jobs.models import Job

State = Participant.State
VIEWS = {
    "": ("Everyone who came", ~Q(state=State.INVITED)),
    "flagged": ("Flagged", Q(flags__isnull=False)),
    "counted": ("Counted", Q(claim__counted=True)),
    "unfinished": ("Unfinished", Q(state__in=(State.ARRIVED, State.STARTED))),
    "excluded": ("Excluded", Q(usable=False)),
    "unpaid": ("Not to be paid", Q(payable=False)),
    "comments": ("With a comment", Q(comments__isnull=False)),
    "invited": ("Unused links", Q(state=State.INVITED)),
}
DECISIONS = {
    "exclude": ({"usable": False}, "excluded"),
    "reinstate": ({"usable": True}, "reinstated"),
    "withhold": ({"payable": False}, "withheld pay from"),
    "pay": ({"payable": True}, "allowed pay for"),
}
BONUS_SET = "set a bonus for"


@page(Study)
def list_people(request: Request, study: Study) -> HttpResponse:
    show, search = read_text(request, "show"), read_text(request, "search")
    people = Participant.objects.filter(VIEWS.get(show, VIEWS[""])[1], population__study=study)
    if search:
        named = Q(pk=parse_count(search.upper().removeprefix("P")))
        # A viewer could otherwise learn whose answers are whose.
        if request.editable:
            named |= Q(platform_id__iexact=search) | Q(code__iexact=search)
        people = people.filter(named)
    people = people.select_related("population", "claim", "bonus").prefetch_related("flags")
    check = find_last_check(study)

    def list_rows() -> tuple[object, list[tuple[Participant, float | None]]]:
        rows = paginate(request, people.distinct().order_by("-pk"), 100)
        return rows, [(person, measure_minutes(person)) for person in rows]

    context = {
        "study": study,
        "tab": "participants",
        "progress": measure_progress(study),
        "views": {key: title for key, (title, _) in VIEWS.items()},
        "show": show,
        "search": search,
        "list_rows": list_rows,
        "unchecked": count_unchecked(study),
        "job": check if check and check.state != Job.State.DONE else None,
    }
    return render_live(request, "people", context)


@action(Study)
def check(request: Request, study: Study) -> str:
    start_flagging(study)
    return "The answers are being checked."


@action(Study)
def decide_on_people(request: Request, study: Study) -> str:
    ticked = map(parse_count, request.POST.getlist("person"))
    people = list(Participant.objects.filter(population__study=study, pk__in=ticked))
    decision = read_text(request, "decision")
    if decision == "bonus":
        set_bonus(people, read_amount(read_text(request, "amount")))
        outcome = BONUS_SET
    elif decision in DECISIONS:
        facts, outcome = DECISIONS[decision]
        decide(people, **facts)
    else:
        raise UserError("Choose what to do with the people that you ticked.")
    record_event(study.team, request.user, outcome, f"{', '.join(map(str, people))} in {study}")
    return f"{outcome.capitalize()} {len(people)} participant{pluralize(len(people))}."


@page(Study)
def show_person(request: Request, study: Study, person: int) -> HttpResponse:
    found = get_object_or_404(Participant, population__study=study, pk=person)
    context = {"study": study, "tab": "participants", "person": found, "link": build_link(found)}
    context |= {"work": describe_work(found), "minutes": measure_minutes(found)}
    # As pairs, since a template would take a question called "items" for the method.
    replies = found.questionnaire.replies.items() if hasattr(found, "questionnaire") else ()
    return render(request, "dashboard/person.html", context | {"replies": replies})


@action(Study)
def erase(request: Request, study: Study, person: int) -> HttpResponse:
    found = get_object_or_404(Participant, population__study=study, pk=person)
    erase_everywhere(found)
    record_event(study.team, request.user, "erased", f"{found} in {study}")
    messages.success(request, f"{found} has been erased, from the stored results too.")
    return redirect("dashboard:people", study.pk)
