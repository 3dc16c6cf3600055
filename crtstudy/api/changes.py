"""Routes for the changes that a result proposes, and researchers' decisions on them."""

from collections.abc import Sequence
from typing import Any

from django.http import HttpResponseBase
from drf_spectacular.utils import extend_schema, extend_schema_field
from rest_framework import serializers
from rest_framework.exceptions import NotFound, ParseError
from rest_framework.request import Request

from analysis.decisions import DECISION_ACTIONS, record_decisions
from analysis.erasure import scrub_if_due
from analysis.methods.decisions import STATUSES, ReviewedChange
from analysis.methods.edits import MAX_LABEL_LENGTH
from analysis.methods.proposed_changes import CHANGE_KINDS, CONFIDENCE_NOTE
from analysis.overrides import find_label_set
from analysis.reviews import load_review
from annotation.studies.models import LabelSet, Study
from crtstudy.api.base import TeamViewSet, action, validate_data
from crtstudy.api.fields import StrictSerializer
from crtstudy.api.filters import Pagination
from crtstudy.api.jobs import JobSerializer
from crtstudy.api.transforms import MAX_EDITS, add_transform_headers
from jobs.models import Job

PAGE_PARAMETERS = ("page", "page_size", "format")


class GivenNameSerializer(serializers.Serializer):
    name = serializers.CharField()
    answers = serializers.IntegerField()
    share = serializers.FloatField()


class ChangePartSerializer(serializers.Serializer):
    category = serializers.CharField(source="part.category", help_text="The dataset's.")
    proposed = serializers.CharField(source="part.label", help_text="The label from the answers.")
    text = serializers.CharField(help_text="The label that most of them have after all edits.")
    images = serializers.ListField(child=serializers.CharField(), source="part.images")
    names = GivenNameSerializer(many=True, source="part.names", help_text="People's commonest.")


class ProposedChangeSerializer(serializers.Serializer):
    id = serializers.CharField(source="change.id", help_text="The same in every version.")
    rank = serializers.IntegerField()
    kind = serializers.CharField(source="change.kind", help_text=", ".join(CHANGE_KINDS))
    title = serializers.CharField(source="change.title")
    images = serializers.IntegerField(source="change.size")
    confidence = serializers.FloatField(
        source="change.confidence", allow_null=True, help_text=CONFIDENCE_NOTE
    )
    evidence = serializers.CharField(source="change.evidence")
    status = serializers.CharField(help_text=", ".join(STATUSES))
    edit = serializers.IntegerField(
        source="edit.number", allow_null=True, help_text="The number of the edit that decided it."
    )
    parts = serializers.SerializerMethodField()

    @extend_schema_field(ChangePartSerializer(many=True))
    def get_parts(self, reviewed: ReviewedChange) -> Any:
        pairs = zip(reviewed.change.parts, reviewed.labels, strict=True)
        return ChangePartSerializer(
            [{"part": p, "text": text} for p, text in pairs], many=True
        ).data


class ChangePagination(Pagination):
    def get_paginated_response_schema(self, schema: dict[str, Any]) -> dict[str, Any]:
        page = super().get_paginated_response_schema(schema)
        page["properties"] |= {
            "no_better_than_chance": {"type": "boolean", "description": "Then none is proposed."},
            **{status: {"type": "integer", "description": "Of all."} for status in STATUSES},
        }
        return page


class LabelChoice(StrictSerializer):
    population = serializers.CharField(
        max_length=100, allow_blank=True, default="", help_text="Empty for everyone."
    )
    version = serializers.IntegerField(
        min_value=1, max_value=2**31 - 1, required=False, help_text="By default the latest."
    )


class ChangeQuery(LabelChoice):
    search = serializers.CharField(
        max_length=200, required=False, help_text="Words in its categories, labels or names."
    )
    kind = serializers.ChoiceField(CHANGE_KINDS, required=False)
    status = serializers.ChoiceField(STATUSES, required=False)


class NewDecisions(LabelChoice):
    decision = serializers.ChoiceField(DECISION_ACTIONS)
    changes = serializers.ListField(
        child=serializers.CharField(max_length=30), min_length=1, max_length=MAX_EDITS
    )
    labels = serializers.ListField(
        child=serializers.CharField(max_length=MAX_LABEL_LENGTH, allow_blank=True),
        max_length=MAX_EDITS,
        default=list,
        help_text="Of an amendment: one for each part, or one for all. Empty is the dataset's.",
    )


class ChangeViewSet(TeamViewSet[Study]):
    queryset = LabelSet.objects.all()
    serializer_class = ProposedChangeSerializer
    pagination_class = ChangePagination
    filter_backends = ()
    owner_model, owner_path = Study, "study"

    @extend_schema(parameters=[ChangeQuery], responses=ProposedChangeSerializer(many=True))
    def list(self, request: Request, owner: int) -> HttpResponseBase:
        """The proposed changes, ranked by how many pictures they touch and how sure they are.

        An undecided change counts as made.
        """
        given = {k: v for k, v in request.query_params.items() if k not in PAGE_PARAMETERS}
        query = validate_data(ChangeQuery, given)
        scrub_if_due(self.owner)
        label_set = find_label_set(self.owner, query["population"], query.get("version"))
        if label_set is None or self.owner.kind == Study.Kind.WALK:
            raise NotFound("This study has no such result with categories.")
        if (review := load_review(label_set)).is_legacy:
            raise ParseError("This version was stored without its changes. Analyse again.")
        matches = review.search(*(query.get(name, "") for name in ("search", "kind", "status")))
        rows = self.get_serializer(self.paginate_queryset(matches), many=True)
        response = self.get_paginated_response(rows.data)
        response.data["no_better_than_chance"] = review.no_better_than_chance
        response.data |= {status: review.counts[status] for status in STATUSES}
        return add_transform_headers(response, label_set)

    @action("post", NewDecisions, JobSerializer, 202, detail=False)
    def decide(self, decision: str, changes: Sequence[str], population: str, **rest: Any) -> Job:
        """Accept, reject or reopen the changes with these ids, or amend one.

        The labels change at once, and the job brings the scores and the files after them.
        """
        author = self.user.username
        return record_decisions(self.owner, author, population, decision, changes, **rest)
