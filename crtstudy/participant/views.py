"""The views behind participants' links.

No view needs or sets a cookie. A forged request would need the token, which is the whole
credential, so Django's check against forgery, which needs a cookie, is left out.
"""

import json
from collections.abc import Callable
from dataclasses import asdict
from functools import partial, wraps
from typing import Any
from uuid import UUID

from django.http import Http404, HttpRequest, HttpResponse, HttpResponseBase, JsonResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.utils import translation
from django.views.decorators.cache import cache_control, never_cache
from django.views.decorators.csrf import csrf_exempt
from django.views.decorators.http import require_POST, require_safe

from accounts.throttling import ThrottledError, client_bucket
from annotation.datasets.images import encode_jpeg
from annotation.datasets.storage import image_response, jpeg_response
from annotation.designs.drafts import refresh_draft
from annotation.hierarchy.models import Example
from annotation.languages.catalogue import use_language
from annotation.lexicon.suggestions import suggest_spelling
from annotation.recruitment import answers, entry
from annotation.recruitment.attention_checks import picture_key, render_check_svg
from annotation.recruitment.links import Visit, find_visit
from annotation.recruitment.models import Participant, make_token
from annotation.recruitment.questionnaire import QuestionnaireForm, add_comment
from annotation.recruitment.repeats import flag_marked_browser
from annotation.recruitment.sql import fetch_image
from annotation.recruitment.withdrawal import withdraw_participant
from annotation.studies.languages import find_language
from annotation.studies.models import Population
from annotation.task_types import load_task_type
from annotation.task_types.base import InvalidAnswerError
from annotation.task_types.naming import clean_typed_name
from crtstudy.participant import pages
from crtstudy.participant.pages import ParticipantPage

View = Callable[..., HttpResponseBase]
SECRET_CACHE_SECONDS = 7 * 24 * 60 * 60
RENDERED_PICTURE_SIDE = 1280


def participant_view(view: View, *, deferred: bool = False) -> View:
    """Give the view the token's visit, and run it in the participant's language."""

    @csrf_exempt
    @wraps(view)
    def find_participant(request: HttpRequest, token: str, **arguments: Any) -> HttpResponseBase:
        visit = find_visit(token, deferred=deferred)
        if visit is None:
            return show_unknown_link(request)
        population = visit.participant.population
        # Saving an answer shows no text, and needs only the code for the categories' names.
        with use_language(population.language if deferred else find_language(population)):
            return view(request, visit, **arguments)

    return find_participant


def page_view(view: View) -> View:
    """Decorate a `participant_view` that only shows a page."""
    return never_cache(require_safe(participant_view(view)))


def form_view(view: Callable[..., HttpResponse | None]) -> View:
    """Decorate a `participant_view` that acts on a POST.

    Unless it returns a response, and for any other method, the participant's page follows.
    """

    @wraps(view)
    def run(request: HttpRequest, visit: Visit, **arguments: Any) -> HttpResponse:
        response = view(request, visit, **arguments) if request.method == "POST" else None
        return response or redirect(visit.url("page"))

    return never_cache(participant_view(run))


def json_view(view: View, *, deferred: bool = False) -> View:
    """Decorate a `participant_view` that a script posts to. An invalid answer gets a 400."""

    @wraps(view)
    def run(request: HttpRequest, visit: Visit, **arguments: Any) -> HttpResponseBase:
        try:
            return view(request, visit, **arguments)
        except InvalidAnswerError as error:
            return JsonResponse({"error": str(error)}, status=400)

    return never_cache(require_POST(participant_view(run, deferred=deferred)))


@csrf_exempt
@never_cache
def show_unknown_link(request: HttpRequest) -> HttpResponse:
    """Say that the link is not known, as JSON to a script and otherwise as a page."""
    if request.content_type == "application/json":
        return JsonResponse({"error": "This link is not known.", "gone": True}, status=404)
    with use_language(translation.get_language_from_request(request)):
        return render(request, "participant/unknown_link.html", status=404)


@csrf_exempt
@never_cache
def show_entry(request: HttpRequest, key: str) -> HttpResponse:
    """Show the entry URL's page or, on a POST, enter the study.

    Mail scanners follow links, so a GET starts nothing.
    """
    population = _find_population(entry_key=key)
    if population is None:
        return show_unknown_link(request)
    with use_language(find_language(population)):
        arrival = entry.parse_arrival(population, request.GET)
        if arrival is None:
            return _render_page(request, ParticipantPage("no_id"), population, status=400)
        if request.method != "POST":
            page = pages.choose_entry_page(arrival, request.get_full_path(), request.GET)
            return _render_page(request, page, population)
    agrees, secret = _read_consent_reply(request), request.POST.get("secret", "")
    try:
        visit = entry.enter_study(arrival, secret, client_bucket(request), declines=agrees is False)
    except ThrottledError:
        return _render_throttled(request, population)
    if visit is None:
        return redirect(request.get_full_path())
    # Someone who belongs to another population has not read the consent text of their own.
    if visit.participant.population_id == population.pk:
        flag_marked_browser(visit.participant, request.GET)
        entry.start_participation(visit.participant, agrees)
    return redirect(visit.url("page"))


@csrf_exempt
@never_cache
def show_preview(request: HttpRequest, key: str) -> HttpResponse:
    """Show a preview's first page or, on a POST, start it."""
    population = _find_population(preview_key=key)
    if population is None:
        return show_unknown_link(request)
    refresh_draft(population.study)
    page = pages.choose_preview_page(population, request.path)
    if request.method == "POST" and page.name == "welcome":
        try:
            visit = entry.enter_preview(population, client_bucket(request))
        except ThrottledError:
            return _render_throttled(request, population)
        entry.start_participation(visit.participant, _read_consent_reply(request))
        return redirect(visit.url("page"))
    return _render_page(request, page, population, status=409 if request.method == "POST" else 200)


@require_safe
@cache_control(private=True, max_age=SECRET_CACHE_SECONDS)
def send_secret(request: HttpRequest, key: str) -> HttpResponse:
    """Send a secret to a browser that blocks storage, whose cache then gives it to a later tab."""
    return JsonResponse({"secret": make_token()})


@page_view
def show_page(request: HttpRequest, visit: Visit) -> HttpResponse:
    """Show the page that the participant is on."""
    # Without scripts, the waiting page asks by loading itself again.
    had_no_place = visit.participant.state == Participant.State.NO_PLACE
    entry.record_presence(visit.participant)
    if had_no_place and request.GET.get("notice") == "late":
        # Their last answer was refused for want of a place, not because the part was finished.
        goes_on = visit.participant.state == Participant.State.STARTED
        return redirect(visit.url("page") + ("?notice=refused" if goes_on else ""))
    page = pages.choose_page(visit, request.GET)
    if page.name in ("waiting", "lapsed", "questionnaire") or "work" in page.context:
        page.context["presence"] = visit.url("presence")
    return _render_page(request, page, visit)


@json_view
def post_presence(request: HttpRequest, visit: Visit) -> HttpResponse:
    """Record a heartbeat, and say whether the participant still waits for a slot."""
    return JsonResponse({"waiting": entry.record_presence(visit.participant)})


@form_view
def post_start(request: HttpRequest, visit: Visit) -> HttpResponse | None:
    """Take the reply to the consent text, and start the study."""
    if entry.is_repeat_by_link(visit.participant, request.GET):
        return redirect(f"{visit.url('page')}?{request.GET.urlencode()}")
    flag_marked_browser(visit.participant, request.GET)
    entry.start_participation(visit.participant, _read_consent_reply(request))
    return None


@form_view
def post_questionnaire(request: HttpRequest, visit: Visit) -> HttpResponse | None:
    """Take the questionnaire's replies, or show its errors."""
    if entry.needs_questionnaire(visit.participant):
        form = QuestionnaireForm(visit.participant.population, request.POST)
        if not form.is_valid():
            page = ParticipantPage("questionnaire", {"form": form})
            return _render_page(request, page, visit, status=400)
        entry.submit_questionnaire(visit.participant, form.list_replies())
    return None


@page_view
def show_help(request: HttpRequest, visit: Visit) -> HttpResponse:
    """Show the help page."""
    return _render_page(request, pages.help_page(visit), visit)


@form_view
def post_comment(request: HttpRequest, visit: Visit) -> HttpResponse:
    """Store a comment for the researcher."""
    saved = add_comment(visit.participant, request.POST.get("text", ""))
    return redirect(visit.url("page") + ("?notice=commented" if saved else ""))


@never_cache
@participant_view
def withdraw(request: HttpRequest, visit: Visit) -> HttpResponse:
    """Ask the participant to confirm or, on a POST, withdraw them."""
    if not visit.can_withdraw:
        return _render_page(request, pages.help_page(visit), visit, status=403)
    if request.method != "POST":
        return _render_page(request, ParticipantPage("confirm_withdrawal"), visit)
    withdraw_participant(visit.participant)
    return redirect(visit.url("page"))


@form_view
def skip_task(request: HttpRequest, visit: Visit, position: int) -> None:
    """Skip a task, in a preview only."""
    if visit.participant.is_preview:
        answers.finish_task(visit.participant, position)


@partial(json_view, deferred=True)
def post_answers(request: HttpRequest, visit: Visit) -> HttpResponse:
    """Store the answers from a browser's queue, and send their receipt."""
    submitted = _read_json_field(request, "answers")
    receipt = answers.receive_answers(visit.participant, submitted, visit.browser)
    # `asdict` would copy every sequence number, deeply.
    return JsonResponse(receipt, safe=False, json_dumps_params={"default": vars})


@json_view
def post_practice_answers(request: HttpRequest, visit: Visit) -> HttpResponse:
    """Acknowledge practice answers without storing them."""
    return JsonResponse(asdict(answers.AnswerReceipt([], visit.participant.position, {})))


@json_view
def post_finish(request: HttpRequest, visit: Visit, practice: bool = False) -> HttpResponse:
    """Finish a task or its practice, and send the participant's new position."""
    position = _read_json_field(request, "position")
    if type(position) is not int:
        return JsonResponse({"error": "Send the position of the task to finish."}, status=400)
    finish = answers.finish_practice if practice else answers.finish_task
    try:
        finish(visit.participant, position)
    except answers.TaskUnfinishedError as error:
        return JsonResponse({"error": str(error)}, status=409)
    return JsonResponse({"position": visit.participant.position})


@json_view
def send_suggestion(request: HttpRequest, visit: Visit) -> HttpResponse:
    """Send a spelling suggestion for a typed name."""
    name = clean_typed_name(_read_json_field(request, "text"))
    return JsonResponse({"suggestion": suggest_spelling(name)})


@csrf_exempt
@require_safe
def send_picture(
    request: HttpRequest, token: str, key: UUID, small: bool = False
) -> HttpResponseBase:
    """Send an image from the participant's own slot, or its thumbnail."""
    if image := fetch_image(token, key):
        return image_response(image, small=small)
    return _send_picture_by_visit(request, token, key=key, small=small)


@require_safe
@participant_view
def send_rendered_picture(request: HttpRequest, visit: Visit, item: int) -> HttpResponse:
    """Send the picture that a task type draws for an item, such as an outlined object."""
    own_item = get_object_or_404(answers.find_own_items(visit.participant), pk=item)
    task_type, token = load_task_type(own_item.task), visit.participant.token
    if own_item.is_check:
        return HttpResponse(render_check_svg(own_item, token), content_type="image/svg+xml")
    if not task_type.renders_pictures:
        raise Http404
    try:
        picture = task_type.render_picture(own_item, token, visit.browser)
    except InvalidAnswerError:
        raise Http404 from None
    jpeg = encode_jpeg(picture, RENDERED_PICTURE_SIDE, quality=88)
    return HttpResponse(jpeg, content_type="image/jpeg")


@require_safe
@participant_view
def send_example(request: HttpRequest, visit: Visit, key: UUID) -> HttpResponseBase:
    """Send an example picture of a concept in the study's hierarchy."""
    hierarchy = visit.participant.population.study.hierarchy_id
    return jpeg_response(get_object_or_404(Example, hierarchy=hierarchy, key=key).thumbnail)


def _render_page(
    request: HttpRequest, page: ParticipantPage, reader: Visit | Population, status: int = 200
) -> HttpResponse:
    context: dict[str, Any] = {"notice": request.GET.get("notice")}
    if isinstance(visit := reader, Visit):
        reader, state = visit.participant.population, visit.participant.state
        context |= {
            "token": visit.token,
            "other_browser": visit.participant.browser_count > 1,
            "preview": visit.participant.is_preview,
            "offers_help": state not in (Participant.State.INVITED, Participant.State.WITHDRAWN),
        }
    assert isinstance(reader, Population)
    language = find_language(reader)
    context["right_to_left"] = not isinstance(language, str) and language.right_to_left
    with use_language(language, for_templates=True):
        template = f"participant/{page.name}.html"
        return render(request, template, context | page.context, status=status)


def _render_throttled(request: HttpRequest, population: Population) -> HttpResponse:
    """Render a page whose script keeps trying, so that a real person gets in unaided."""
    return _render_page(request, ParticipantPage("not_open"), population, status=429)


def _find_population(**key: str) -> Population | None:
    return Population.objects.select_related("study").filter(**key).first()


def _read_consent_reply(request: HttpRequest) -> bool | None:
    return {"yes": True, "no": False}.get(request.POST.get("consent", ""))


@participant_view
def _send_picture_by_visit(
    request: HttpRequest, visit: Visit, key: UUID, small: bool
) -> HttpResponseBase:
    """Send an attention check, or a picture for a preview or a further browser."""
    items, token = answers.find_own_items(visit.participant), visit.participant.token
    if item := items.filter(image__key=key).select_related("image").first():
        return image_response(item.image, small=small)
    for check in items.filter(is_check=True):
        if picture_key(check, token) == key:
            return HttpResponse(render_check_svg(check, token), content_type="image/svg+xml")
    raise Http404


def _read_json_field(request: HttpRequest, name: str) -> object:
    try:
        body = json.loads(request.body)
    except (ValueError, RecursionError):
        return None
    return body.get(name) if isinstance(body, dict) else None
