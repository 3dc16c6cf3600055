"""The models that have been run over a study's images."""

from typing import Any

from rest_framework import mixins, serializers

from annotation.studies.models import Study
from crtstudy.api.fields import Body
from crtstudy.api.jobs import JobSerializer
from crtstudy.api.listing import by_number, by_text
from crtstudy.api.views import TeamViewSet, route
from inference.availability import DEFAULT_MODEL
from inference.evaluating import count_right, start_evaluation
from inference.models import Evaluation, Prediction
from jobs.models import Job


class EvaluationSerializer(serializers.ModelSerializer):
    images = serializers.IntegerField()
    right = serializers.IntegerField(help_text="By the dataset's own labels.")

    class Meta:
        model = Evaluation
        fields = ["id", "model", "device", "images", "right", "matches", "unmatched", "created_at"]


class NewEvaluation(Body):
    model = serializers.CharField(max_length=200, default=DEFAULT_MODEL)


class Evaluations(mixins.ListModelMixin, mixins.RetrieveModelMixin, TeamViewSet[Study]):
    """Models' runs over a study's images. The result scores them against people."""

    queryset = count_right(Evaluation.objects.all())
    serializer_class = EvaluationSerializer
    owner_model, owner_path = Study, "study"
    filters = {"model": by_text("model")}

    @route(NewEvaluation, JobSerializer, 202)
    def create(self, **given: Any) -> Job:
        """Run a model. Running it again replaces its evaluation."""
        return start_evaluation(self.owner, **given)


class PredictionSerializer(serializers.ModelSerializer):
    image = serializers.CharField(source="image.name")
    category = serializers.CharField(
        source="category.name", allow_null=True, help_text="Null for a guess outside the study."
    )

    class Meta:
        model = Prediction
        fields = ["evaluation", "image", "category", "guess", "guess_concept", "probabilities"]


class Predictions(mixins.ListModelMixin, TeamViewSet[Study]):
    """What each model made of each image."""

    queryset = Prediction.objects.select_related("image", "category").order_by("pk")
    serializer_class = PredictionSerializer
    owner_model, owner_path = Study, "evaluation__study"
    filters = {"evaluation": by_number("evaluation"), "image": by_text("image__name")}
