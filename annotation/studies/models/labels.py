"""The labels that come out of a study, and the sample of them that a label check judges."""

from django.db import models

from annotation.datasets.models import Image
from annotation.studies.models.design import Study
from jobs.models import Hideable


class LabelSet(Hideable):
    """A published version of the labels that a study's people gave. Only an erasure changes it."""

    class Variant(models.TextChoices):
        """A walk study has others beside its result, for vTelos's ablation."""

        RESULT = "", "The result"
        ORIGINAL = "original", "Whole images, the dataset's labels"
        C1 = "c1", "Objects, the dataset's labels (C1 only)"
        C2 = "c2", "Whole images, people's concepts (C2 only)"
        EXPERT = "expert", "The experts' concepts"

    study = models.ForeignKey(Study, models.CASCADE, related_name="label_sets")
    population = models.CharField(max_length=100, blank=True, help_text="Empty for everyone.")
    version = models.PositiveIntegerField()
    variant = models.CharField(max_length=10, choices=Variant, blank=True)
    simulated = models.BooleanField(default=False)
    created_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        constraints = [
            models.UniqueConstraint(
                fields=["study", "population", "version", "variant"],
                condition=models.Q(hidden=False),
                name="label_set_version",
            )
        ]

    def __str__(self) -> str:
        return f"{self.population or 'everyone'}, version {self.version}"

    @property
    def owner_id(self) -> int:
        return self.study.team_id


class Label(models.Model):
    """The label of one image or region in a label set."""

    label_set = models.ForeignKey(LabelSet, models.CASCADE, related_name="labels")
    image = models.ForeignKey(Image, models.RESTRICT, related_name="labels")
    region = models.ForeignKey("regions.Region", models.RESTRICT, null=True, related_name="labels")
    text = models.TextField()
    named = models.BooleanField(default=True, help_text="False if nameless or discharged.")
    concept = models.TextField(blank=True, help_text="Its id in a walk study's hierarchy.")
    support = models.FloatField(null=True, help_text="The share of people who reached it.")
    confidence = models.FloatField(null=True, help_text="The chance that a crowd would agree.")
    by_experts = models.BooleanField(default=False, help_text="Experts gave it, not the crowd.")
    disputed = models.BooleanField(default=False)
    doubt = models.TextField(blank=True, help_text="Why it is disputed.")
    settled = models.BooleanField(default=False, help_text="By a researcher.")
    stand_in = models.BooleanField(default=False, help_text="A placeholder that nobody gave.")
    moved = models.BooleanField(default=False, help_text="A researcher put it in its category.")
    renamed = models.BooleanField(default=False, help_text="A researcher named its category.")

    class Meta:
        constraints = [
            models.UniqueConstraint(
                fields=["label_set", "image"], condition=models.Q(region=None), name="label_once"
            ),
            models.UniqueConstraint(fields=["label_set", "region"], name="region_label_once"),
        ]

    def __str__(self) -> str:
        return self.text

    @property
    def subject(self) -> str:
        """The name by which an edit refers to its image or region."""
        return self.image.name + (f"#{self.region.number}" if self.region else "")


class CheckedLabel(models.Model):
    """One label of a label check's sample, as it was when the sample was drawn."""

    study = models.ForeignKey(Study, models.CASCADE, related_name="checked_labels")
    image = models.ForeignKey(Image, models.RESTRICT, related_name="checked_labels")
    text = models.TextField()
    alternatives = models.JSONField(help_text="The other labels that people may choose.")
    source = models.TextField(help_text="What gave the label, such as a rule or a model.")
    out_of = models.PositiveIntegerField(
        null=True, help_text="How many labels of that source the sample was drawn from."
    )

    class Meta:
        constraints = [models.UniqueConstraint(fields=["study", "image"], name="checked_once")]

    def __str__(self) -> str:
        return self.text
