"""Requests under /api/ that match no route."""

from django.http import HttpRequest, HttpResponse, HttpResponsePermanentRedirect, JsonResponse
from django.urls import resolve
from django.views.decorators.csrf import csrf_exempt


@csrf_exempt
def answer_stray(request: HttpRequest) -> HttpResponse:
    if resolve(f"{request.path_info}/").func is answer_stray:
        return JsonResponse({"detail": "There is no such route. /api/v1/ lists them."}, status=404)
    # After Django's own 301, a client would send a GET, and take its list for the POST's result.
    address = request.get_full_path(force_append_slash=True)
    return HttpResponsePermanentRedirect(address, preserve_request=True)
