"""A walk study's Objects page: settling disputes, and taking the labelled objects away."""

from typing import Any
from uuid import UUID

from django.http import Http404, HttpResponse, HttpResponseBase
from django.shortcuts import get_object_or_404, redirect

from analysis.derived_datasets import start_crop_dataset
from analysis.disputes import OBJECT_LISTS, ObjectReview
from analysis.label_sets import describe_confidence
from analysis.models import Result
from analysis.object_exports import OBJECT_FORMATS
from analysis.overrides import find_label_set
from analysis.results import assess_freshness, count_removed_participants
from analysis.reviews import last_edit_number, list_active_edits
from annotation.datasets.storage import image_response
from annotation.studies.models import LabelSet, Study
from annotation.studies.usable_labels import UNSUPPORTED, list_usable_labels
from common.errors import UserError
from crtstudy.dashboard.decorators import action, page
from crtstudy.dashboard.live import is_poll, render_live_tab
from crtstudy.dashboard.shortcuts import Request, paginate, read_int, read_text, show_refusal
from crtstudy.dashboard.views.referrals import describe_referral
from crtstudy.downloads import send_objects

OBJECTS_PER_PAGE, EDITS_SHOWN = 48, 200


@page(Study)
def show_objects(request: Request, study: Study) -> HttpResponse:
    """Show a walk study's objects with their votes, the disputed ones by default."""
    freshness, label_set = assess_freshness(study), find_label_set(study, "")
    last_edit = last_edit_number(study)
    context: dict[str, Any] = {"freshness": freshness, "last_edit": last_edit}
    if study.kind == Study.Kind.WALK and label_set and (latest := freshness.latest):
        context |= {"label_set": label_set, "stale": count_removed_participants(latest)}
        if not is_poll(request):
            context |= _review_context(request, label_set)
    edition = label_set and (label_set.version, last_edit, freshness.new_edits)
    return render_live_tab(request, study, "objects", context, edition=edition)


@page(Study)
def send_picture(request: Request, study: Study, key: UUID) -> HttpResponseBase:
    """Send one of the study's images at full size."""
    return image_response(get_object_or_404(study.images, key=key), small=False)


@action(Study)
def settle_objects(request: Request, study: Study) -> str:
    """Record the concept that the researcher chose for each object, or for a whole list."""
    review, author = ObjectReview(_require_labels(study)), request.user.username
    if "expected" in request.POST:
        shown = _read_list(request), read_text(request, "label")
        concept, expected = read_text(request, "concept"), read_int(request, "expected")
        count = review.settle_list(author, *shown, concept, expected)
    else:
        pairs = zip(request.POST.getlist("subject"), request.POST.getlist("concept"), strict=False)
        count = review.settle(author, [(key, name.strip()) for key, name in pairs if name.strip()])
    return f"Objects settled: {count:,}. The results will follow."


@page(Study)
def download_objects(request: Request, study: Study) -> HttpResponseBase:
    """Download the labelled objects that the page showed."""
    if (file_format := read_text(request, "as")) in OBJECT_FORMATS:
        with show_refusal(request):
            return send_objects(request.user, _find_shown_label_set(request, study), file_format)
    return redirect("dashboard:objects", study.pk)


@action(Study)
def create_crop_dataset(request: Request, study: Study) -> HttpResponse:
    """Start a dataset of the labelled objects that the page showed."""
    dataset = start_crop_dataset(_find_shown_label_set(request, study))
    return redirect("dashboard:dataset", dataset.pk)


def _read_list(request: Request) -> str:
    return name if (name := read_text(request, "show")) in OBJECT_LISTS else "disputed"


def _review_context(request: Request, label_set: LabelSet) -> dict[str, Any]:
    study, review = label_set.study, ObjectReview(label_set)
    show, text, counts = _read_list(request), read_text(request, "label"), review.count_lists()
    labels = review.count_labels(show)
    # Once a label's last dispute is settled, the other labels' come up.
    text = text if text in dict(labels) else ""
    rows = paginate(request, review.list_objects(show, text), OBJECTS_PER_PAGE)
    same_version = study.label_sets.filter(version=label_set.version).order_by("pk")
    return {
        "filters": [(name, title, counts[name]) for name, title in OBJECT_LISTS.items()],
        "show": show,
        "labels": labels,
        "label": text,
        "rows": rows,
        "cards": review.build_cards(list(rows)),
        "confidence_note": describe_confidence(label_set),
        "referral": describe_referral(study),
        "concepts": review.names.values(),
        "formats": OBJECT_FORMATS,
        "label_sets": [(variant, list_usable_labels(variant).count()) for variant in same_version],
        "waiting": label_set.labels.filter(UNSUPPORTED).count(),
        "history": study.overrides.exclude(action="name").reverse()[:EDITS_SHOWN],
        "active_edits": {edit.number for edit in list_active_edits(study)},
    }


def _require_labels(study: Study, version: int | None = None) -> LabelSet:
    label_set = find_label_set(study, "", version)
    if study.kind != Study.Kind.WALK or not label_set:
        raise Http404("This study has no labelled objects yet.")
    return label_set


def _find_shown_label_set(request: Request, study: Study) -> LabelSet:
    """Return the labels that the page showed, unless they lack an edit that it knew of."""
    label_set = _require_labels(study, version := read_int(request, "version"))
    last_edit = read_int(request, "edit") if version else last_edit_number(study)
    if last_edit > Result.for_label_set(label_set).last_edit:
        raise UserError("Your last settlements are not in the labels yet. Try again in a moment.")
    return label_set
