"""Reading a request's body, and saying what was wrong with it."""

import io
import json
from collections.abc import Iterator, Mapping
from typing import IO, Any

from django.conf import settings
from django.core.exceptions import SuspiciousOperation
from rest_framework import exceptions, parsers
from rest_framework.negotiation import DefaultContentNegotiation
from rest_framework.request import Request
from rest_framework.response import Response

from accounts.errors import UserError

PROBLEMS_SHOWN = 5


class JSONParser(parsers.JSONParser):
    def parse(
        self,
        stream: IO[Any],
        media_type: str | None = None,
        parser_context: Mapping[str, Any] | None = None,
    ) -> dict[str, Any]:
        most = settings.DATA_UPLOAD_MAX_MEMORY_SIZE
        if len(content := stream.read(most + 1)) > most:
            raise exceptions.ParseError(f"A JSON body can have at most {most:,} bytes.")
        try:
            body = super().parse(io.BytesIO(content), media_type, parser_context)
            # Half of a surrogate pair can be neither stored nor quoted in a message.
            json.dumps(body, ensure_ascii=False).encode()
        except (RecursionError, UnicodeEncodeError):
            raise exceptions.ParseError("The body is nested too deeply, or is not text.") from None
        if not isinstance(body, dict):
            raise exceptions.ParseError("The body must be a JSON object.")
        return body


class AnyAccept(DefaultContentNegotiation):
    """A client that asks for `application/zip` must get its file, and errors as JSON."""

    def select_renderer(self, request: Request, renderers: Any, format_suffix: Any = None) -> Any:
        return renderers[0], renderers[0].media_type


def explain_error(error: Exception, context: dict[str, Any]) -> Response | None:
    # Its module reads the settings that name this one.
    from rest_framework.views import exception_handler

    if isinstance(error, UserError | SuspiciousOperation):
        error = exceptions.ParseError(str(error))
    elif isinstance(error, exceptions.ValidationError):
        problems = list(_list_problems(error.detail))
        error = exceptions.ParseError(" ".join(problems[:PROBLEMS_SHOWN]))
    return exception_handler(error, context)


def _list_problems(detail: Any, *path: str) -> Iterator[str]:
    if isinstance(detail, dict):
        for name, inner in detail.items():
            yield from _list_problems(inner, *path, *[str(name)] * (name != "non_field_errors"))
    elif isinstance(detail, list):
        for place, inner in enumerate(detail):
            yield from _list_problems(inner, *path, *[str(place)] * (not isinstance(inner, str)))
    else:
        yield f"{'.'.join(path)}: {detail}" if path else str(detail)
