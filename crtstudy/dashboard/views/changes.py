"""The first screen of a result, on which researchers decide on the proposed changes."""

import re
from bisect import bisect_left
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from django.http import Http404, HttpResponse, JsonResponse
from django.urls import reverse

from analysis.decisions import REOPEN, record_decisions
from analysis.methods.decisions import STATUSES, UNDECIDED, Review, ReviewedChange
from analysis.methods.proposed_changes import SURE
from analysis.models import Result
from analysis.overrides import find_label_set
from analysis.report.cards import HOW_SURE, KIND_TITLES, CardSide, ChangeCard, count_kinds
from analysis.reviews import last_edit_number, load_review
from annotation.studies.models import Study
from common.errors import UserError
from common.formatting import pluralize
from crtstudy.dashboard.decorators import action, page
from crtstudy.dashboard.live import is_poll, render_live
from crtstudy.dashboard.shortcuts import Request, parse_int, read_int, read_text

CHANGES_PER_PAGE = 20
CONFIDENCES = {"sure": f"{SURE:.0%} sure or more", "unsure": f"Under {SURE:.0%} sure"}
DONE = {"accept": "Accepted", "reject": "Rejected", "amend": "Amended", REOPEN: "Undecided again"}
DIFFERENCES = re.compile(r"(The populations differ(?: in \S+ ways)?): (.*?): a difference of \d")

# Each side of a card, with the name and the address of each picture. One without a file has none.
PicturedSides = list[tuple[CardSide, list[tuple[str, str]]]]


@dataclass(frozen=True)
class ChangeFilter:
    """The search and the filters in a page's query."""

    search: str
    kind: str
    status: str
    confidence: str

    @classmethod
    def read(cls, request: Request) -> "ChangeFilter":
        """Return the filter of the request's query, which a form repeats in its own address."""
        known = {"kind": KIND_TITLES, "status": STATUSES, "confidence": CONFIDENCES}
        chosen = {name: request.GET.get(name, "") for name in known}
        valid = {name: value if value in known[name] else "" for name, value in chosen.items()}
        return cls(request.GET.get("search", "").strip(), **valid)

    def __bool__(self) -> bool:
        return any(vars(self).values())

    def select(self, review: Review) -> list[ReviewedChange]:
        """Return the changes that match, by rank."""
        return [
            reviewed
            for reviewed in review.search(self.search, self.kind, self.status)
            if not self.confidence
            or ((reviewed.change.confidence or 0) >= SURE) == (self.confidence == "sure")
        ]


def render_changes(request: Request, context: dict[str, Any]) -> HttpResponse:
    """Render the changes of the label set in the context of `describe_result`."""
    study, result = context["study"], context["result"]
    context |= {"view": "changes", "last_edit": last_edit_number(study)}
    if not is_poll(request):
        review, wanted = load_review(context["label_set"]), ChangeFilter.read(request)
        matching = wanted.select(review)
        context |= _turn_page(matching, read_int(request, "from")) | {
            "review": review,
            "overview": count_kinds(review.changes),
            "differences": _shorten_differences(result),
            "filter": wanted,
            "kinds": KIND_TITLES,
            "statuses": STATUSES,
            "confidences": CONFIDENCES,
            "confidence_note": HOW_SURE,
            "has_confidences": any(r.change.confidence is not None for r in review.changes),
            "counts": _count(review, matching),
        }
        context["cards"] = _add_pictures(study, list(map(ChangeCard, context["shown"])))
    # The page's script follows the decisions, without losing the researcher's place.
    return render_live(request, "results/changes", context, context["edition"])


@action(Study)
def decide(request: Request, study: Study) -> str | HttpResponse:
    """Accept, reject, amend or reopen some changes. The page's script gets their new states."""
    is_script = not request.accepts("text/html")
    try:
        message = _record(request, study)
    except UserError as error:
        if is_script:
            return JsonResponse({"error": str(error)}, status=400)
        raise
    return JsonResponse(_list_states(request, study)) if is_script else message


@page(Study)
def send_states(request: Request, study: Study) -> JsonResponse:
    """Send the state of the changes that a page shows, for when a colleague has decided."""
    return JsonResponse(_list_states(request, study))


def _shorten_differences(result: Result) -> tuple[str, str] | None:
    """Return whether the populations differ, and the strongest difference without its figures."""
    for finding in result.summary:
        if finding.startswith("No difference between "):
            return "No difference is found.", "That does not show that the populations are alike."
        if told := DIFFERENCES.match(finding):
            return f"{told[1]}.", f"{told[2]}."
    return None


def _record(request: Request, study: Study) -> str:
    verdict, population = read_text(request, "action"), request.GET.get("population", "")
    ids, version = request.POST.getlist("change"), read_int(request, "version") or None
    if read_text(request, "scope") == "matching":
        matching = ChangeFilter.read(request).select(_load_review(request, study, version))
        # Accepting or rejecting all that match overrules nobody's decision.
        ids = [r.change.id for r in matching if (r.status == UNDECIDED) != (verdict == REOPEN)]
    labels = _read_amended_labels(request) if verdict == "amend" else []
    record_decisions(
        study, request.user.username, population, verdict, ids, labels, version=version
    )
    return f"{DONE[verdict]}: {pluralize(len(ids), 'change')}."


def _read_amended_labels(request: Request) -> list[str]:
    """Return the typed labels. A merge's form has one, for each of its parts that is ticked."""
    labels = [label.strip() for label in request.POST.getlist("label")]
    if not labels or not all(labels):
        raise UserError("A name can't be empty.")
    if not (parts := min(read_int(request, "parts"), 100_000)):
        return labels
    left_out = set(map(parse_int, request.POST.getlist("leave-out")))
    return ["" if part in left_out else labels[0] for part in range(1, parts + 1)]


def _load_review(request: Request, study: Study, version: int | None = None) -> Review:
    population = request.GET.get("population", "").replace("\0", "")
    if study.kind == Study.Kind.WALK or not (
        label_set := find_label_set(study, population, version)
    ):
        raise Http404("This study has no such labels.")
    return load_review(label_set)


def _list_states(request: Request, study: Study) -> dict[str, Any]:
    # Read first, so that an edit in between makes the page ask again.
    last_edit = last_edit_number(study)
    review, shown = _load_review(request, study), set(read_text(request, "shown").split())
    states = {
        row.change.id: {"status": row.status, "outcome": ChangeCard(row).outcome}
        for row in review.changes
        if row.change.id in shown
    }
    counts = _count(review, ChangeFilter.read(request).select(review))
    return {"changes": states, "counts": counts, "last_edit": last_edit}


def _count(review: Review, matching: Sequence[ReviewedChange]) -> dict[str, int]:
    undecided = Counter(row.status for row in matching)[UNDECIDED]
    return {status: review.counts[status] for status in STATUSES} | {
        "decided": len(review.changes) - review.undecided,
        "matching_undecided": undecided,
        "matching_decided": len(matching) - undecided,
    }


def _turn_page(matching: Sequence[ReviewedChange], rank: int) -> dict[str, Any]:
    """Return the page that starts at a rank, or else the last one.

    Numbered pages of the undecided would skip as many changes as had just been decided.
    """
    start = bisect_left([row.rank for row in matching], rank)
    start = start if start < len(matching) else max(start - CHANGES_PER_PAGE, 0)
    shown = matching[start : start + CHANGES_PER_PAGE]
    end = start + len(shown)
    return {
        "shown": shown,
        "first": start + 1,
        "last": end,
        "matching": len(matching),
        "previous_rank": matching[max(start - CHANGES_PER_PAGE, 0)].rank if start else None,
        "next_rank": matching[end].rank if end < len(matching) else None,
    }


def _add_pictures(
    study: Study, cards: Sequence[ChangeCard]
) -> list[tuple[ChangeCard, PicturedSides]]:
    names = [image for card in cards for side in card.sides for image in side.images]
    pictured = study.images.filter(name__in=names).exclude(digest="")
    urls = {
        name: reverse("dashboard:thumbnail", args=[study.dataset_id, key])
        for name, key in pictured.values_list("name", "key")
    }
    return [
        (card, [(side, [(n, urls.get(n, "")) for n in side.images]) for side in card.sides])
        for card in cards
    ]
