"""What a budget buys: the proposed study in waves, and its forecast."""

from typing import Any

from rest_framework import serializers

from analysis.forecasts import list_comparison_powers, propose_draft, request_forecast
from analysis.methods.differences import CARELESS, WORSE_CARELESS, describe_target
from annotation.datasets.models import Dataset
from annotation.designs.drafts import check_design
from annotation.designs.proposals import Proposal
from annotation.designs.waves import Waves, WavesPlan
from annotation.studies.models import Study
from crtstudy.api.base import TeamViewSet, action
from crtstudy.api.designs import DESIGN_SERIALIZERS
from crtstudy.api.studies import AssumptionsSerializer, EstimateSerializer

WavesDesign: Any = DESIGN_SERIALIZERS[Waves.name]


class ProposalRequest(WavesDesign):
    name = None
    assumptions = AssumptionsSerializer(required=False, help_text="The pace and the pay.")


class SpreadSerializer(serializers.Serializer):
    typical = serializers.FloatField(help_text="With the usual simulated crowd.")
    low = serializers.FloatField(help_text="The lowest of all simulated studies.")
    high = serializers.FloatField(help_text="The highest of them.")


class ForecastSerializer(serializers.Serializer):
    summary = serializers.CharField()
    merges = SpreadSerializer(allow_null=True, help_text="The share found of the true ones.")
    separations = SpreadSerializer(allow_null=True, help_text="Likewise.")
    renames = SpreadSerializer(allow_null=True, help_text="Likewise.")
    wrong = SpreadSerializer(allow_null=True, help_text="A share of the reported changes.")
    open = SpreadSerializer(allow_null=True, help_text="A share of the covered categories.")
    assumptions = serializers.CharField()


class ProposalSerializer(serializers.Serializer):
    tasks = serializers.ListField(child=serializers.CharField(), source="plan.tasks")
    participants_per_population = serializers.IntegerField(source="plan.people")
    pictures = serializers.IntegerField(source="plan.pictures", help_text="For each person.")
    images_per_category = serializers.IntegerField(source="plan.images_per_category")
    categories = serializers.IntegerField(source="covered", help_text="Those that it covers.")
    categories_left_out = serializers.IntegerField(source="left_out")
    budget_needed = serializers.IntegerField(
        allow_null=True, help_text="For all the categories asked for, if they don't all fit."
    )
    comparison_power = serializers.FloatField(
        allow_null=True,
        help_text=f"With several populations, the chance of finding that {describe_target()}, "
        f"if {CARELESS:.0%} of people are careless.",
    )
    worse_comparison_power = serializers.FloatField(
        allow_null=True, help_text=f"The same, if {WORSE_CARELESS:.0%} are."
    )
    notes = serializers.ListField(child=serializers.CharField())
    estimate = EstimateSerializer(source="cost")
    forecast = ForecastSerializer(
        allow_null=True, help_text="Null while a job simulates it: ask again in a few seconds."
    )
    forecast_error = serializers.CharField(source="error", help_text="Why that job failed.")


class DatasetProposalViewSet(TeamViewSet[Dataset]):
    """Designing from money."""

    queryset = Dataset.objects.all()

    @action("post", ProposalRequest, ProposalSerializer)
    def proposal(self, **values: Any) -> dict[str, Any]:
        """What a study of the kind `waves` would cost and find. No study is made."""
        self.owner.require_images()
        study = Waves.new_study(self.owner)
        study.assumptions = values.get("assumptions", {})
        plan, populations = WavesPlan.from_values(values), len(values["populations"])
        check_design(study, plan, populations)
        return _describe(self.owner, Waves(study).propose(plan, populations))


class StudyProposalViewSet(TeamViewSet[Study]):
    """A draft's proposal."""

    queryset = Study.objects.all()
    tag = "launching"

    @action("get", gives=ProposalSerializer)
    def proposal(self) -> dict[str, Any]:
        """What a draft of the kind `waves` will cost, and is likely to find."""
        proposal = propose_draft(self.owner)
        return _describe(self.owner.require_dataset(), proposal)


def _describe(dataset: Dataset, proposal: Proposal) -> dict[str, Any]:
    covered = len(proposal.sizes)
    counts = {"covered": covered, "left_out": proposal.categories - covered}
    power = list_comparison_powers(proposal)
    return vars(proposal) | vars(request_forecast(dataset, proposal)) | counts | power
