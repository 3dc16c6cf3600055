"""The rows that hold the state of jobs, their shards, hidden rows and workers' heartbeats."""

from typing import Any, ClassVar, Self, TypeVar

from django.conf import settings
from django.db import models
from django.utils import timezone

from accounts.models import Team

Row = TypeVar("Row", bound=models.Model)


class Job(models.Model):
    """One piece of background work. This row is its whole state; the broker only wakes a worker."""

    class State(models.TextChoices):
        QUEUED = "queued", "Waiting"
        RUNNING = "running", "Running"
        DONE = "done", "Done"
        FAILED = "failed", "Failed"
        CANCELLED = "cancelled", "Cancelled"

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
    dismissed = models.BooleanField(default=False, help_text="Only the list of jobs shows it.")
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

    @property
    def is_stopped(self) -> bool:
        return self.state in STOPPED_STATES

    @property
    def queue(self) -> str:
        return settings.JOB_KINDS[self.kind][1]

    @property
    def can_cancel(self) -> bool:
        """Whether it is unfinished and of a long kind.

        The default queue's other jobs are short, and pages count on their ending.
        """
        is_long = self.queue != settings.CELERY_TASK_DEFAULT_QUEUE
        return self.is_open and (is_long or self.kind in settings.JOB_LONG_KINDS)


OPEN_STATES = (Job.State.QUEUED, Job.State.RUNNING)
STOPPED_STATES = (Job.State.FAILED, Job.State.CANCELLED)


class Shard(models.Model):
    """A part of a job that any worker may do. Its result outlives the attempt that made it."""

    job = models.ForeignKey(Job, models.CASCADE, related_name="shards")
    number = models.PositiveIntegerField()
    function = models.CharField(max_length=200)
    arguments = models.JSONField()
    done = models.PositiveIntegerField(default=0)
    heartbeat_at = models.DateTimeField(null=True, help_text="Null while nobody works on it.")
    result = models.JSONField(null=True)

    class Meta:
        ordering = ["number"]
        constraints = [models.UniqueConstraint(fields=["job", "number"], name="shard_order")]

    def __str__(self) -> str:
        return f"shard {self.number}"


class WithoutHidden(models.Manager[Row]):
    def get_queryset(self) -> models.QuerySet[Row]:
        return super().get_queryset().filter(hidden=False)


class WithoutHiddenOwner(models.Manager[Row]):
    """Leaves out the rows that belong to a hidden one, which `path` leads to.

    Django makes a relation's manager with no arguments, so a hidden row still reaches its own.
    """

    def __init__(self, path: str = "") -> None:
        super().__init__()
        self.path = path

    def get_queryset(self) -> models.QuerySet[Row]:
        if not self.path:
            return super().get_queryset()
        field, *rest = self.path.split("__")
        parent: Any = self.model._meta.get_field(field).related_model
        is_hidden = {"__".join([*rest, "hidden"]): True}
        # With a join, PostgreSQL would lock the owner too, and not recheck an update's conditions.
        hidden = parent._base_manager.filter(pk=models.OuterRef(field), **is_hidden)
        return super().get_queryset().filter(~models.Exists(hidden))


class Hideable(models.Model):
    """A row that `jobs.staging` can hide.

    A model that is swept or looked up without going through it needs a `WithoutHiddenOwner`.
    """

    hidden = models.BooleanField(
        default=False, db_default=False, help_text="It is being written or deleted in steps."
    )

    objects: ClassVar[WithoutHidden[Self]] = WithoutHidden()
    with_hidden: ClassVar[models.Manager[Self]] = models.Manager()

    class Meta:
        abstract = True

    @property
    def owner_id(self) -> Any:
        """The id of the team that it belongs to."""
        return self.serializable_value("team")

    def list_stored_paths(self) -> list[str]:
        """Return the stored files that go when it goes. A folder's path ends in a slash."""
        return []


class HiddenRow(models.Model):
    """Why a row is hidden: someone is still writing it, or it waits to be deleted."""

    team = models.ForeignKey(Team, models.CASCADE, related_name="+")
    model = models.CharField(max_length=100, help_text="Such as 'studies.study'.")
    row_id = models.PositiveBigIntegerField()
    job = models.ForeignKey(Job, models.SET_NULL, null=True, related_name="+")
    attempt = models.PositiveIntegerField(null=True, help_text="Null unless a job writes it.")
    discarded = models.BooleanField(default=False)
    hidden_at = models.DateTimeField(default=timezone.now)

    def __str__(self) -> str:
        return f"{self.model} {self.row_id}"


class Pulse(models.Model):
    """The latest heartbeat of a queue's workers."""

    queue = models.CharField(max_length=50, primary_key=True)
    at = models.DateTimeField()
    warning = models.TextField(blank=True, help_text="What is wrong with a worker's machine.")
    warned_at = models.DateTimeField(null=True)

    def __str__(self) -> str:
        return self.queue
