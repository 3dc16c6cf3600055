"""A team's Prolific account, its studies there, their submissions, and the money sent."""

from decimal import Decimal

from django.db import models
from django.utils import timezone

from accounts.encryption import decrypt_secret
from accounts.models import Team
from annotation.recruitment.models import Participant
from annotation.reviewing.models import PayList
from annotation.studies.models import Population, make_key
from jobs.models import WithoutHiddenOwner


class ProlificAccount(models.Model):
    """The token with which a team acts on Prolific."""

    team = models.OneToOneField(Team, models.CASCADE, related_name="prolific_account")
    encrypted_token = models.TextField(editable=False)
    holder = models.TextField(blank=True, help_text="Whose it is, if Prolific said so.")
    currency = models.CharField(max_length=5, blank=True)

    def __str__(self) -> str:
        return f"Prolific account of {self.team}"

    @property
    def token_state(self) -> str:
        """`none`, `stored`, or `unreadable` after a restore or a new secret key."""
        if not self.encrypted_token:
            return "none"
        return "stored" if decrypt_secret(self.encrypted_token) else "unreadable"


class ProlificStudy(models.Model):
    """A population's study on Prolific, as it was last read. Prices have its fees and tax."""

    class Status(models.TextChoices):
        UNPUBLISHED = "UNPUBLISHED", "Not published"
        SCHEDULED = "SCHEDULED", "Scheduled"
        PUBLISHING = "PUBLISHING", "Being published"
        ACTIVE = "ACTIVE", "Recruiting"
        PAUSED = "PAUSED", "Paused"
        AWAITING_REVIEW = "AWAITING REVIEW", "Awaiting review"
        COMPLETED = "COMPLETED", "Completed"

    population = models.OneToOneField(Population, models.CASCADE, related_name="prolific_study")
    key = models.CharField(
        max_length=32, default=make_key, help_text="In its internal name, to find it again."
    )
    remote_id = models.CharField(max_length=100, blank=True, help_text="Empty until it is made.")
    listing = models.JSONField(default=dict, help_text="What was asked for: a Listing.")
    sent = models.JSONField(default=dict, help_text="The body that Prolific last accepted.")
    status = models.CharField(max_length=20, choices=Status, default=Status.UNPUBLISHED)
    places = models.PositiveIntegerField(default=0)
    reward = models.DecimalField(max_digits=10, decimal_places=2, default=Decimal(0))
    currency = models.CharField(max_length=5, blank=True)
    price = models.DecimalField(
        max_digits=14, decimal_places=2, null=True, help_text="Prolific's, for all the places."
    )
    budget = models.DecimalField(
        max_digits=14, decimal_places=2, null=True, help_text="The most that places may cost."
    )
    shortfall = models.PositiveIntegerField(
        default=0, help_text="Places that are needed, and that the budget does not pay for."
    )
    halted_here = models.BooleanField(
        default=False, help_text="It was paused or stopped from here, and so may be resumed."
    )
    followed_state = models.CharField(
        max_length=20, blank=True, help_text="Our study's state at the last poll."
    )
    locked_until = models.DateTimeField(null=True, help_text="While a request changes it there.")
    polled_at = models.DateTimeField(null=True, help_text="When the last poll began.")
    read_at = models.DateTimeField(null=True, help_text="When its submissions were last read.")
    problem = models.TextField(blank=True, help_text="Why the last poll failed.")

    objects = WithoutHiddenOwner["ProlificStudy"]("population__study")
    with_hidden = models.Manager["ProlificStudy"]()

    class Meta:
        verbose_name_plural = "Prolific studies"

    def __str__(self) -> str:
        return f"{self.population.study}, {self.population}"

    @property
    def team_id(self) -> int:
        return self.population.study.team_id

    @property
    def is_published(self) -> bool:
        return self.status != self.Status.UNPUBLISHED

    def store(self, **values: object) -> None:
        """Set and save these fields alone, since a poll may be saving others."""
        ProlificStudy.objects.filter(pk=self.pk).update(**values)
        vars(self).update(values)


class Submission(models.Model):
    """Prolific's record of one person in a study. Of an erased person it keeps neither id."""

    class Status(models.TextChoices):
        """Where someone has several submissions, the one that is first here stands."""

        APPROVED = "APPROVED", "Approved"
        PARTIALLY_APPROVED = "PARTIALLY APPROVED", "Partly approved"
        AWAITING_REVIEW = "AWAITING REVIEW", "Awaiting review"
        ACTIVE = "ACTIVE", "Under way"
        RESERVED = "RESERVED", "Reserved"
        UNKNOWN = "UNKNOWN", "Unknown"
        SCREENED_OUT = "SCREENED OUT", "Screened out"
        REJECTED = "REJECTED", "Rejected"
        TIMED_OUT = "TIMED-OUT", "Timed out"
        RETURNED = "RETURNED", "Returned"

    SUBMITTED = (Status.APPROVED, Status.PARTIALLY_APPROVED, Status.AWAITING_REVIEW)
    UNDER_WAY = (Status.ACTIVE, Status.RESERVED)
    GIVEN_UP = (Status.TIMED_OUT, Status.RETURNED)

    study = models.ForeignKey(ProlificStudy, models.CASCADE, related_name="submissions")
    digest = models.CharField(max_length=64, help_text="As the person's Identity has it.")
    remote_id = models.CharField(max_length=100, blank=True)
    platform_id = models.CharField(max_length=100, blank=True)
    participant = models.ForeignKey(
        Participant, models.CASCADE, null=True, related_name="submissions"
    )
    status = models.CharField(max_length=20, choices=Status)
    asked_to_return = models.BooleanField(default=False)
    bonuses = models.DecimalField(
        max_digits=14, decimal_places=2, null=True, help_text="Paid, where Prolific says so."
    )
    changed_at = models.DateTimeField(default=timezone.now, help_text="When the status did.")

    class Meta:
        ordering = ["pk"]
        constraints = [models.UniqueConstraint(fields=["study", "digest"], name="submitted_once")]

    def __str__(self) -> str:
        return f"submission {self.pk}"


class Transfer(models.Model):
    """A confirmed pay list on its way to Prolific. Its state only ever moves down this list."""

    class State(models.TextChoices):
        QUEUED = "queued", "Waiting to be sent"
        SENDING = "sending", "Being sent"
        UNKNOWN = "unknown", "Paid or not?"
        SENT = "sent", "Sent"
        FAILED = "failed", "Not sent"

    OPEN = (State.QUEUED, State.SENDING)

    study = models.ForeignKey(ProlificStudy, models.CASCADE, related_name="transfers")
    pay_list = models.OneToOneField(PayList, models.CASCADE, related_name="transfer")
    state = models.CharField(max_length=10, choices=State, default=State.QUEUED)
    people = models.PositiveIntegerField()
    amount = models.DecimalField(max_digits=14, decimal_places=2, help_text="Without fees.")
    price = models.DecimalField(
        max_digits=14, decimal_places=2, null=True, help_text="Prolific's, of bonuses."
    )
    remote_id = models.CharField(max_length=100, blank=True, help_text="Of Prolific's bulk bonus.")
    problem = models.TextField(blank=True)
    changed_at = models.DateTimeField(default=timezone.now)

    class Meta:
        ordering = ["pk"]

    def __str__(self) -> str:
        return f"the {self.pay_list.kind} ({self.pay_list})"
