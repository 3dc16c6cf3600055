"""Refusing an upload that is too large before any of it is read."""

from collections.abc import Callable

from django.http import HttpRequest, HttpResponse

from annotation.datasets.uploads import MAX_UPLOAD_BYTES, TOO_LARGE

Handler = Callable[[HttpRequest], HttpResponse]


def refuse_large_uploads(get_response: Handler) -> Handler:
    def check(request: HttpRequest) -> HttpResponse:
        length = request.headers.get("Content-Length", "")
        if length.isdecimal() and float(length) > MAX_UPLOAD_BYTES:
            return HttpResponse(TOO_LARGE, status=413, content_type="text/plain; charset=utf-8")
        return get_response(request)

    return check
