"""What a personal link serves.

No view reads or sets a cookie. A forged request would need the token, which is the whole
credential, so Django's check against forgery, which needs a cookie, is left out.
"""

import json
from collections.abc import Callable
from contextlib import suppress
from dataclasses import asdict
from functools import wraps
from typing import Any
from uuid import UUID

from django.http import HttpRequest, HttpResponse, HttpResponseBase, JsonResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.utils import translation
from django.views.decorators.cache import never_cache
from django.views.decorators.csrf import csrf_exempt
from django.views.decorators.http import require_POST, require_safe

from annotation.datasets.models import Image
from annotation.datasets.storing import send_image
from annotation.recruitment.answers import TaskUnfinishedError, finish_task
from annotation.recruitment.claims import StudyFullError, StudyNotOpenError, claim_slot
from annotation.recruitment.models import Participant
from annotation.recruitment.pages import choose_page
from annotation.recruitment.receiving import receive_answers
from annotation.task_types.base import InvalidAnswerError

View = Callable[..., HttpResponseBase]


def personal(view: View) -> View:
    """Give the view the token's participant, and run it in their language."""

    @csrf_exempt
    @wraps(view)
    def find_participant(request: HttpRequest, token: str, **arguments: Any) -> HttpResponseBase:
        found = Participant.objects.select_related("population__study").filter(token=token).first()
        if found is None:
            return show_unknown_link(request)
        with translation.override(found.population.language):
            return view(request, found, **arguments)

    return find_participant


@csrf_exempt
@never_cache
def show_unknown_link(request: HttpRequest) -> HttpResponse:
    if request.content_type == "application/json":
        return JsonResponse({"error": "This link is not known.", "gone": True}, status=404)
    return render(request, "participant/unknown_link.html", status=404)


@never_cache
@require_safe
@personal
def show_page(request: HttpRequest, participant: Participant) -> HttpResponse:
    page = choose_page(participant)
    context = {**page.context, "notice": request.GET.get("notice")}
    return render(request, f"participant/{page.name}.html", context)


@never_cache
@personal
def start(request: HttpRequest, participant: Participant) -> HttpResponse:
    # Mail scanners and chat previews follow links, and must not take a slot.
    if request.method == "POST":
        # The page that comes next says why there was no place.
        with suppress(StudyNotOpenError, StudyFullError):
            claim_slot(participant)
    return redirect("participant:page", participant.token)


@never_cache
@require_POST
@personal
def take_answers(request: HttpRequest, participant: Participant) -> HttpResponse:
    try:
        return JsonResponse(asdict(receive_answers(participant, _read_field(request, "answers"))))
    except InvalidAnswerError as error:
        return JsonResponse({"error": str(error)}, status=400)


@never_cache
@require_POST
@personal
def finish(request: HttpRequest, participant: Participant) -> HttpResponse:
    position = _read_field(request, "position")
    if type(position) is not int:
        return JsonResponse({"error": "Send the position of the task to finish."}, status=400)
    try:
        finish_task(participant, position)
    except TaskUnfinishedError as error:
        return JsonResponse({"error": str(error)}, status=409)
    return JsonResponse({"position": participant.position})


@require_safe
@personal
def send_picture(
    request: HttpRequest, participant: Participant, key: UUID, small: bool = False
) -> HttpResponseBase:
    theirs = Image.objects.filter(items__slot__claims__participant=participant).distinct()
    return send_image(get_object_or_404(theirs, key=key), small=small)


def _read_field(request: HttpRequest, name: str) -> object:
    try:
        body = json.loads(request.body)
    except (ValueError, RecursionError):
        return None
    return body.get(name) if isinstance(body, dict) else None
