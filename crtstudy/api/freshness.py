"""Saying of every result, in a list or beside a file, whether it is simulated or stale."""

from functools import cached_property
from typing import Any

from django.http import HttpResponseBase
from rest_framework import serializers

from analysis.models import Result
from analysis.versions import find_stale
from annotation.regions.models import RegionSet


class VersionSerializer(serializers.ModelSerializer):
    stale = serializers.SerializerMethodField(help_text="It used people who no longer count.")

    def get_stale(self, row: Any) -> bool:
        return row.pk in self._stale

    @cached_property
    def _stale(self) -> set[int]:
        """Once for a whole page."""
        return self.find_stale(self.root.instance if self.parent else [self.instance])

    def find_stale(self, rows: Any) -> set[int]:
        return find_stale(rows)


def mark_version(response: HttpResponseBase, source: Result | RegionSet) -> HttpResponseBase:
    response["Result-Version"] = source.version
    response["Result-Stale"] = str(bool(find_stale([source]))).lower()
    response["Result-Simulated"] = str(source.simulated).lower()
    return response
