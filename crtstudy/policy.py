"""The content security policy: a page runs and loads only what this site serves as a file."""

from django.conf import settings
from django.http import HttpRequest, HttpResponse

from crtstudy.limits import Handler

# A report's figures and pictures are data URLs. As images, they can run no script.
POLICY = (
    "default-src 'self'; img-src 'self' data:; object-src 'none'; base-uri 'none'; "
    "form-action 'self'; frame-ancestors "
)


def set_policy(get_response: Handler) -> Handler:
    unframed = POLICY + "'none'"
    framed = POLICY + " ".join(settings.FRAME_ANCESTORS)

    def add_header(request: HttpRequest) -> HttpResponse:
        response = get_response(request)
        if settings.FRAME_ANCESTORS and request.path_info.startswith("/p/"):
            response.headers.setdefault("Content-Security-Policy", framed)
            response.headers.pop("X-Frame-Options")
        else:
            response.headers.setdefault("Content-Security-Policy", unframed)
        return response

    return add_header
