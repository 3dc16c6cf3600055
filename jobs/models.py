from django.db import models
from django.utils import timezone

from accounts.models import Team


class Job(models.Model):
    """One piece of background work. This row is its whole state; the broker only wakes a worker."""

    class State(models.TextChoices):
        QUEUED = "queued", "Waiting"
        RUNNING = "running", "Running"
        DONE = "done", "Done"
        FAILED = "failed", "Failed"

    team = models.ForeignKey(Team, models.CASCADE, related_name="jobs")
    kind = models.CharField(max_length=50, help_text="A key of settings.JOB_KINDS.")
    title = models.TextField()
    subject = models.CharField(max_length=100, db_index=True, help_text="Such as 'study:3'.")
    arguments = models.JSONField(default=dict)
    state = models.CharField(max_length=20, choices=State, default=State.QUEUED, db_index=True)
    attempt = models.PositiveIntegerField(default=1)
    interruptions = models.PositiveIntegerField(default=0)
    step = models.TextField(blank=True)
    done = models.PositiveIntegerField(default=0)
    total = models.PositiveIntegerField(default=0)
    error = models.TextField(blank=True)
    queued_at = models.DateTimeField(default=timezone.now)
    sent_at = models.DateTimeField(null=True)
    started_at = models.DateTimeField(null=True)
    heartbeat_at = models.DateTimeField(null=True)
    finished_at = models.DateTimeField(null=True)

    class Meta:
        ordering = ["-pk"]

    def __str__(self) -> str:
        return self.title

    @property
    def is_open(self) -> bool:
        return self.state in OPEN_STATES


OPEN_STATES = (Job.State.QUEUED, Job.State.RUNNING)
