"""Middleware: health probes, the content security policy, the limit on uploads, and a shortcut."""

from collections.abc import Callable

from django.conf import settings
from django.db import DEFAULT_DB_ALIAS, InterfaceError, OperationalError, connections
from django.http import HttpRequest, HttpResponse, JsonResponse

from annotation.datasets.sources import MAX_UPLOAD_BYTES, UPLOAD_TOO_LARGE
from crtstudy.health import PROBES, run_checks
from crtstudy.participant.urls import FREQUENT_ROUTES

GetResponse = Callable[[HttpRequest], HttpResponse]
# A report's figures and pictures are data URLs. As images, they can run no script.
CONTENT_SECURITY_POLICY = (
    "default-src 'self'; img-src 'self' data:; object-src 'none'; base-uri 'none'; "
    "form-action 'self'; frame-ancestors "
)


def upload_limit_middleware(get_response: GetResponse) -> GetResponse:
    """Refuse an upload that is too large, before any of it is read."""

    def middleware(request: HttpRequest) -> HttpResponse:
        length = request.META.get("CONTENT_LENGTH", "")
        if length.isdecimal() and float(length) > MAX_UPLOAD_BYTES:
            return HttpResponse(
                UPLOAD_TOO_LARGE, status=413, content_type="text/plain; charset=utf-8"
            )
        return get_response(request)

    return middleware


def csp_middleware(get_response: GetResponse) -> GetResponse:
    """Set the content security policy: a page runs and loads only this site's own files."""
    unframed = CONTENT_SECURITY_POLICY + "'none'"
    framed = CONTENT_SECURITY_POLICY + " ".join(settings.FRAME_ANCESTORS)

    def middleware(request: HttpRequest) -> HttpResponse:
        response = get_response(request)
        if settings.FRAME_ANCESTORS and request.path_info.startswith("/p/"):
            response.headers.setdefault("Content-Security-Policy", framed)
            response.headers.pop("X-Frame-Options")
        else:
            response.headers.setdefault("Content-Security-Policy", unframed)
        return response

    return middleware


def shortcut_middleware(get_response: GetResponse) -> GetResponse:
    """Answer participants' frequent requests, which have no session, cookie or message.

    It saves them the later middleware, the search of all routes and the connection's health check.
    """

    def middleware(request: HttpRequest) -> HttpResponse:
        if not request.path_info.startswith("/p/"):
            return get_response(request)
        path = request.path_info.removeprefix("/p/")
        for route in FREQUENT_ROUTES:
            if found := route.pattern.match(path):
                break
        else:
            return get_response(request)
        # It refuses a host that is not allowed.
        request.get_host()
        connection = connections[DEFAULT_DB_ALIAS]
        connection.health_check_done = True
        try:
            response = route.callback(request, **found[2], **route.default_args)
        except (InterfaceError, OperationalError):
            if connection.connection is None or connection.is_usable():
                raise
            # The database has restarted since this thread last used it.
            connection.close()
            return get_response(request)
        response["X-Frame-Options"] = "DENY"
        response["Content-Length"] = len(response.content)
        return response

    return middleware


def health_check_middleware(get_response: GetResponse) -> GetResponse:
    """Answer the health probes. It comes first, since a balancer asks by IP and without TLS."""

    def middleware(request: HttpRequest) -> HttpResponse:
        if request.path_info not in PROBES:
            return get_response(request)
        passed = run_checks(PROBES[request.path_info])
        is_healthy = all(passed.values())
        return JsonResponse(
            {"ok": is_healthy, **passed},
            status=200 if is_healthy else 503,
            headers={"Cache-Control": "no-store"},
        )

    return middleware
