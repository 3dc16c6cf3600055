"""Answers, as they were received."""

from typing import Any, cast

from django.db.models import OuterRef, Subquery
from django.db.models.functions import Coalesce
from rest_framework import serializers

from annotation.recruitment.models import Answer, Claim, Participant
from annotation.recruitment.records import restore_times
from annotation.recruitment.tallies import IS_STANDING, AnswerFilter, list_answer_ids
from annotation.studies.models import Study
from annotation.task_types import TASK_TYPES
from crtstudy.api.base import ListViewSet
from crtstudy.api.filters import (
    StrictFilterBackend,
    boolean_filter,
    choice_filter,
    integer_filter,
    text_filter,
)

_AUTHOR = Participant.with_previews.filter(pk=OuterRef("participant"))
_CLAIM = Claim.objects.filter(participant=OuterRef("participant"))


class AnswerSerializer(serializers.ModelSerializer):
    role = serializers.CharField(help_text="`person` or `simulated`.")
    task = serializers.CharField(source="item.task.kind")
    image = serializers.CharField(source="item.image.name")
    object = serializers.IntegerField(
        source="item.region.number", allow_null=True, help_text="Its number within the image."
    )
    standing = serializers.BooleanField(
        help_text="The person did not change it afterwards, and no other browser's work stands."
    )
    browser = serializers.IntegerField(help_text="1, or a later one that came with their id.")
    counted = serializers.BooleanField(help_text="The person is among those analysed.")
    milliseconds = serializers.SerializerMethodField(
        help_text="The time on the picture up to this answer; in a grouping, the time of this "
        "move. Null if imported without a time."
    )

    def get_milliseconds(self, answer: Answer) -> int | None:
        return answer.milliseconds or (None if self.context["view"].owner.imported else 0)

    class Meta:
        model = Answer
        fields = [
            *("id", "participant", "role", "task", "image", "object", "value", "sequence"),
            *("standing", "counted", "milliseconds", "received_at", "browser"),
        ]


class AnswerViewSet(ListViewSet[Study]):
    """Answers, the oldest first, without previews and attention checks.

    Results use those that are both `standing` and `counted`.
    """

    # For a join or an EXISTS, PostgreSQL would read all people and all claims.
    queryset = (
        Answer.with_set_aside.select_related("item__task", "item__image", "item__region")
        .annotate(
            role=Subquery(_AUTHOR.values("role")),
            standing=IS_STANDING,
            counted=Coalesce(Subquery(_CLAIM.values("counted")), False),
        )
        .order_by("pk")
    )
    serializer_class = AnswerSerializer
    owner_model, owner_path = Study, "item__task__study"
    filters = {
        "participant": integer_filter("participant"),
        "population": integer_filter("participant__population"),
        "task": choice_filter("item__task__kind", [(kind, kind) for kind in TASK_TYPES]),
        "image": text_filter("item__image__name"),
        "standing": boolean_filter("standing"),
        "counted": boolean_filter("counted"),
        "after": integer_filter("id", "gt", label="Only answers with a higher id."),
    }

    def paginate_queryset(self, queryset: Any) -> Any:
        """Return a page by the study's tally, since the database would read every answer for it."""
        wanted = AnswerFilter(**StrictFilterBackend().read_values(self))
        ids = super().paginate_queryset(cast(Any, list_answer_ids(self.owner, wanted)))
        return restore_times(list(self.queryset.filter(pk__in=ids or [])))
