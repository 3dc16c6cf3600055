"""Filtering and pagination of the API's lists."""

from typing import Any

import django_filters
from django import forms
from django.db.models import QuerySet
from django_filters.rest_framework import DjangoFilterBackend
from drf_spectacular.utils import extend_schema_field
from rest_framework.exceptions import ParseError
from rest_framework.pagination import PageNumberPagination
from rest_framework.request import Request

from crtstudy.api.fields import MAX_ID


class Pagination(PageNumberPagination):
    page_size_query_param = "page_size"
    max_page_size = 1000

    def paginate_queryset(self, queryset: Any, request: Request, view: Any = None) -> Any:
        """Return a page of rows. It is found by ids, or all rows before it would be read whole."""
        if not isinstance(queryset, QuerySet):
            return super().paginate_queryset(queryset, request, view)
        ids = super().paginate_queryset(queryset.values_list("pk", flat=True), request, view)
        return list(queryset.filter(pk__in=ids))


class StrictFilterBackend(DjangoFilterBackend):
    """Applies the `filters` that a view lists by name.

    One that is misspelt or empty is refused: a script that excludes whomever it lists would get
    everyone.
    """

    def get_filterset_class(self, view: Any, queryset: QuerySet | None = None) -> type:
        return type("Filters", (django_filters.FilterSet,), dict(view.filters))

    def filter_queryset(self, request: Request, queryset: QuerySet, view: Any) -> QuerySet:
        if view.action != "list":
            return queryset
        allowed = [*view.filters, *view.other_parameters, "page", "page_size"]
        if unknown := request.query_params.keys() - {*allowed, "format"}:
            raise ParseError(
                f"There is no filter “{min(unknown)[:100]}”. Use: {', '.join(allowed)}."
            )
        for name, values in request.query_params.lists():
            if len(values) > 1 or not values[0].strip():
                raise ParseError(f"{name}: Give one value, or leave the filter out.")
        return super().filter_queryset(request, queryset, view)

    def read_values(self, view: Any) -> dict[str, Any]:
        """Return the values of the request's filters, once `filter_queryset` has accepted them."""
        given = view.request.query_params
        form = self.get_filterset_class(view)(given, view.queryset).form
        form.full_clean()
        return {name: value for name, value in form.cleaned_data.items() if name in given}


class _IntegerFilter(django_filters.Filter):
    field_class = forms.IntegerField


class _BooleanFilter(django_filters.Filter):
    """A filter that refuses other words. django-filter's own takes “yes” for no filter at all."""

    field_class = forms.TypedChoiceField


def integer_filter(field: str, lookup: str = "exact", **options: Any) -> Any:
    """Return a filter on a whole number."""
    query_filter = _IntegerFilter(field, lookup, min_value=0, max_value=MAX_ID, **options)
    return extend_schema_field({"type": "integer", "minimum": 0, "maximum": MAX_ID})(query_filter)


def text_filter(field: str, lookup: str = "exact") -> Any:
    """Return a filter on a text."""
    return django_filters.CharFilter(field, lookup, max_length=1000)


def choice_filter(field: str, choices: Any) -> Any:
    """Return a filter on one of the choices."""
    return django_filters.ChoiceFilter(field, choices=choices)


def boolean_filter(field: str) -> Any:
    """Return a filter on true or false."""
    # Python's HTTP clients write True with a capital.
    words = {"true": True, "True": True, "false": False, "False": False}
    query_filter = _BooleanFilter(field, choices=[(word, word) for word in words], coerce=words.get)
    return extend_schema_field({"type": "boolean"})(query_filter)
