"""The people in a study: their flags, the researcher's decisions, and erasure."""

from typing import Any

from django.db.models import Exists, OuterRef
from drf_spectacular.utils import extend_schema, extend_schema_field, extend_schema_view
from rest_framework import serializers

from analysis.erasure import erase_and_scrub
from annotation.recruitment.models import Claim, Participant
from annotation.reviewing.decisions import apply_decision
from annotation.reviewing.flags import start_flagging
from annotation.reviewing.models import Flag
from annotation.reviewing.payments import payment_status
from annotation.studies.models import Study
from common.errors import UserError
from crtstudy.api.base import ListRetrieveViewSet, action, route, validate_data
from crtstudy.api.fields import IdField, MoneyField, StrictSerializer
from crtstudy.api.filters import boolean_filter, choice_filter, integer_filter
from crtstudy.api.jobs import JobSerializer
from crtstudy.downloads import log_export
from jobs.models import Job

MAX_PARTICIPANTS = 10_000


class FlagSerializer(serializers.ModelSerializer):
    class Meta:
        model = Flag
        fields = ["kind", "evidence"]


class PaidSerializer(serializers.Serializer):
    approval = serializers.CharField(help_text="Empty, `listed` or `paid`.")
    bonus_listed = MoneyField(help_text="On lists that are not marked as paid.")
    bonus_paid = MoneyField()


class ParticipantSerializer(serializers.ModelSerializer):
    status = serializers.CharField(help_text="As exported. Only `counted` is analysed.")
    bonus = MoneyField(source="bonus.amount", allow_null=True)
    paid = serializers.SerializerMethodField()
    flags = FlagSerializer(many=True)
    replies = serializers.JSONField(source="questionnaire.replies", allow_null=True)
    comments: serializers.Field = serializers.SlugRelatedField("text", many=True, read_only=True)
    platform_id = serializers.CharField(required=False, help_text="Only where asked for.")

    @extend_schema_field(PaidSerializer)
    def get_paid(self, person: Participant) -> Any:
        return PaidSerializer(payment_status(person)).data

    def to_representation(self, person: Participant) -> dict[str, Any]:
        data = super().to_representation(person)
        if not self.context.get("platform_ids"):
            del data["platform_id"]
        return data

    class Meta:
        model = Participant
        fields = [
            *("id", "pseudonym", "population", "role", "state", "status", "usable", "payable"),
            *("bonus", "flags", "minutes", "replies", "comments", "arrived_at", "finished_at"),
            *("paid", "browser_count", "replaced_by", "platform_id"),
        ]


class Identification(serializers.Serializer):
    platform_ids = serializers.BooleanField(
        default=False, help_text="Add the platform's ids, which identify people. Not for viewers."
    )


class Decision(StrictSerializer):
    participants = serializers.ListField(child=IdField(), min_length=1, max_length=MAX_PARTICIPANTS)
    usable = serializers.BooleanField(required=False, help_text="False excludes them.")
    payable = serializers.BooleanField(required=False)
    bonus = MoneyField(required=False, help_text="In all, with what is paid. 0 takes it away.")
    release = serializers.BooleanField(
        required=False,
        help_text="True lets the id of someone who was screened out or withdrew start again.",
    )


@extend_schema_view(
    list=extend_schema(parameters=[Identification]),
    retrieve=extend_schema(parameters=[Identification]),
)
class ParticipantViewSet(ListRetrieveViewSet[Study]):
    """A study's participants, with their flags. Unused links are among them, as `invited`."""

    queryset = (
        Participant.objects.select_related("claim", "bonus", "questionnaire")
        .prefetch_related("flags", "comments", "payments__pay_list")
        .alias(
            flagged=Exists(Flag.objects.filter(participant=OuterRef("pk"))),
            counted=Exists(Claim.objects.filter(participant=OuterRef("pk"), counted=True)),
        )
        .order_by("pk")
    )
    serializer_class = ParticipantSerializer
    owner_model, owner_path = Study, "population__study"
    other_parameters = ("platform_ids",)
    filters = {
        "population": integer_filter("population"),
        "state": choice_filter("state", Participant.State.choices),
        "role": choice_filter("role", [(role, role) for role in ("person", "simulated")]),
        **{name: boolean_filter(name) for name in ("flagged", "counted", "usable", "payable")},
    }

    def initial(self, *args: Any, **kwargs: Any) -> None:
        super().initial(*args, **kwargs)
        self.identification = validate_data(Identification, self.request.query_params)
        if self.identification["platform_ids"]:
            self.require_editor()
            log_export(self.user, self.owner, "platform ids")

    def get_serializer_context(self) -> dict[str, Any]:
        return {**super().get_serializer_context(), **getattr(self, "identification", {})}

    @route()
    def destroy(self) -> None:
        """Erase a person, from the stored results too. It can't be undone.

        Someone who is still owed money is refused until they are paid, or made not `payable`.
        """
        erase_and_scrub(self.get_object(), self.user)

    @action("post", Decision, detail=False)
    def decide(self, participants: list[int], **decision: Any) -> None:
        """Exclude or reinstate people, withhold their pay, or give them a bonus."""
        people = list(self.get_queryset().filter(pk__in=participants))
        if unknown := set(participants) - {person.pk for person in people}:
            raise UserError(f"The study has no participant {min(unknown)}. Nothing has changed.")
        apply_decision(self.user, people, **decision)

    @action("post", gives=JobSerializer, status=202, detail=False)
    def check(self) -> Job:
        """Write the quality flags afresh."""
        return start_flagging(self.owner)
