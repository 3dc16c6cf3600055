"""Studies, their results and their folders."""

from typing import Any, cast

from django.db.models import QuerySet
from django.http import HttpResponse, HttpResponseBase
from rest_framework import viewsets
from rest_framework.decorators import action
from rest_framework.exceptions import NotFound
from rest_framework.negotiation import BaseContentNegotiation
from rest_framework.request import Request
from rest_framework.response import Response

from accounts.access import list_visible
from accounts.models import User
from analysis.versions import count_lost
from annotation.studies.models import Study
from crtstudy.api.serializers import ResultSerializer, StudySerializer
from crtstudy.downloads import send_result_file, send_study_folder


class AnyAccept(BaseContentNegotiation):
    """A client that asks for `application/zip` must get its file, and errors as JSON."""

    def select_renderer(self, request: Request, renderers: Any, format_suffix: Any = None) -> Any:
        return renderers[0], renderers[0].media_type


class StudyViewSet(viewsets.ReadOnlyModelViewSet):
    serializer_class = StudySerializer
    content_negotiation_class = AnyAccept
    lookup_value_converter = "int"

    def get_queryset(self) -> QuerySet[Study]:
        return list_visible(Study, cast(User, self.request.user))

    @action(detail=True)
    def result(self, request: Request, pk: int) -> HttpResponse:
        """The latest `results.json`."""
        latest = self.get_object().results.first()
        if latest is None:
            raise NotFound("This study has not been analysed yet.")
        headers = {
            "Result-Version": latest.version,
            "Result-Stale": str(count_lost(latest) > 0).lower(),
        }
        return HttpResponse(latest.read_file("results.json"), "application/json", headers=headers)

    @action(detail=True)
    def results(self, request: Request, pk: int) -> Response:
        """Every version of the result, the latest first."""
        rows = self.paginate_queryset(self.get_object().results.all())
        return self.get_paginated_response(ResultSerializer(rows, many=True).data)

    def file(self, request: Request, pk: int, version: int, name: str) -> HttpResponseBase:
        """One of the files that a version lists."""
        return send_result_file(cast(User, request.user), self.get_object(), version, name)

    @action(detail=True)
    def folder(self, request: Request, pk: int) -> HttpResponseBase:
        """The study folder as a zip, which `analyze` reads."""
        return send_study_folder(cast(User, request.user), self.get_object())
