from django.db import models

from annotation.datasets.models import Category, Image
from annotation.studies.models import Study


class Evaluation(models.Model):
    """One model's run over a study's images. Running the model again replaces it."""

    study = models.ForeignKey(Study, models.CASCADE, related_name="evaluations")
    model = models.CharField(max_length=200)
    device = models.CharField(max_length=20)
    matches = models.JSONField(help_text="Each category's name → the model's classes within it.")
    created_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        ordering = ["model"]
        constraints = [models.UniqueConstraint(fields=["study", "model"], name="evaluation_once")]

    def __str__(self) -> str:
        return self.model

    @property
    def unmatched(self) -> list[str]:
        return sorted(category for category, classes in self.matches.items() if not classes)


class Prediction(models.Model):
    evaluation = models.ForeignKey(Evaluation, models.CASCADE, related_name="predictions")
    image = models.ForeignKey(Image, models.RESTRICT, related_name="predictions")
    category = models.ForeignKey(
        Category, models.RESTRICT, null=True, help_text="None for a guess outside the study."
    )
    guess = models.TextField(help_text="The model's own name for its top class.")
    guess_concept = models.CharField(max_length=9, blank=True)
    probabilities = models.JSONField(help_text="Of the likeliest categories, by name.")

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["evaluation", "image"], name="prediction_once")
        ]

    def __str__(self) -> str:
        return self.guess
