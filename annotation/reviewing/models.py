from django.db import models

from annotation.recruitment.models import Participant
from annotation.studies.models import Population


class Flag(models.Model):
    """A reason to look at someone's answers. It has no effect on whether they count."""

    participant = models.ForeignKey(Participant, models.CASCADE, related_name="flags")
    kind = models.CharField(max_length=20)
    evidence = models.TextField()

    class Meta:
        ordering = ["pk"]

    def __str__(self) -> str:
        return self.evidence


class Reward(models.Model):
    """What the platform pays for finishing. Only the hourly pay is computed from it."""

    population = models.OneToOneField(Population, models.CASCADE, related_name="reward")
    amount = models.DecimalField(max_digits=8, decimal_places=2)
    currency = models.CharField(max_length=5, blank=True)

    def __str__(self) -> str:
        return f"{self.amount} {self.currency}".strip()


class Bonus(models.Model):
    participant = models.OneToOneField(Participant, models.CASCADE, related_name="bonus")
    amount = models.DecimalField(max_digits=8, decimal_places=2)

    class Meta:
        verbose_name_plural = "bonuses"

    def __str__(self) -> str:
        return str(self.amount)
