"""Participants, with their identities, claims on slots and answers."""

import secrets
from functools import partial

from django.db import models
from django.utils import timezone
from django.utils.crypto import get_random_string

from annotation.studies.models import Item, Population, Slot, Study, Task
from jobs.models import WithoutHiddenOwner

# Nothing that looks like something else (0 and O, 1 and I, 5 and S), since people retype codes;
# and no E, with which a spreadsheet would read a code such as 2346E789 as a number.
CODE_ALPHABET = "ACDFGHJKMNPQRTUVWXY34679"
# Not functions of our own, which the migrations would have to import.
make_token = partial(secrets.token_hex, 16)
# An X begins the codes of people who did not complete.
make_code = partial(get_random_string, 8, CODE_ALPHABET.replace("X", ""))
# The number of the browser in which a person started, and of any that has their personal link.
FIRST_BROWSER = 1
UNTALLIED_CLAIMS = ~models.Q(counted=models.F("tallied"))


class WithoutPreviews(models.Manager["Participant"]):
    def get_queryset(self) -> models.QuerySet["Participant"]:
        return super().get_queryset().exclude(role=Participant.Role.PREVIEW)


class Participant(models.Model):
    """One person in one study. The token in their link is their whole credential."""

    class Role(models.TextChoices):
        PERSON = "person"
        SIMULATED = "simulated"
        PREVIEW = "preview"

    class State(models.TextChoices):
        INVITED = "invited", "Not started"
        NO_PLACE = "no_place", "Found no place"
        ARRIVED = "arrived", "Before the tasks"
        STARTED = "started", "Under way"
        COMPLETED = "completed", "Completed"
        NO_CONSENT = "no_consent", "Did not consent"
        SCREENED_OUT = "screened_out", "Screened out"
        FAILED_CHECKS = "failed_checks", "Failed attention checks"
        WITHDRAWN = "withdrawn", "Withdrew"

    population = models.ForeignKey(Population, models.CASCADE, related_name="participants")
    token = models.CharField(max_length=64, unique=True, default=make_token)
    code = models.CharField(max_length=20, default=make_code, help_text="Shown on completion.")
    role = models.CharField(max_length=20, choices=Role, default=Role.PERSON)
    state = models.CharField(max_length=20, choices=State, default=State.INVITED)
    position = models.PositiveSmallIntegerField(default=0, help_text="Of the task they are on.")
    practised = models.PositiveSmallIntegerField(default=0, help_text="Tasks, from the first.")
    excused = models.PositiveSmallIntegerField(
        default=0, help_text="Tasks, from the first, whose failed checks were forgiven."
    )
    asked_to_comment = models.BooleanField(default=False)
    platform_id = models.CharField(max_length=100, blank=True)
    parameters = models.JSONField(default=dict, help_text="What else the platform sent.")
    browser_count = models.PositiveIntegerField(
        db_default=1, default=1, help_text="How many browsers have entered with their id."
    )
    replaced_by = models.ForeignKey(
        "self",
        models.CASCADE,
        null=True,
        related_name="earlier_tries",
        help_text="Who started with this one's id after it was released.",
    )
    usable = models.BooleanField(default=True, help_text="Whether their answers may count.")
    payable = models.BooleanField(default=True)
    vacated = models.BooleanField(
        db_default=False,
        default=False,
        help_text="The platform says that they have left, so they hold no slot.",
    )
    created_at = models.DateTimeField(auto_now_add=True)
    arrived_at = models.DateTimeField(null=True, help_text="When they left the first page.")
    active_at = models.DateTimeField(null=True)
    finished_at = models.DateTimeField(null=True, help_text="When they first had an outcome.")

    objects = WithoutPreviews()
    with_previews = models.Manager["Participant"]()
    # Those whose links work, previews too.
    reachable = WithoutHiddenOwner["Participant"]("population__study")

    def __str__(self) -> str:
        return self.pseudonym

    @property
    def pseudonym(self) -> str:
        return format_pseudonym(self.pk)

    @property
    def status(self) -> str:
        """The participant's outcome as it is exported. Only `counted` is analysed."""
        if not self.usable and self.state in (self.State.STARTED, self.State.COMPLETED):
            return "excluded"
        if self.state == self.State.COMPLETED:
            return "counted" if self.claim.counted else "surplus"
        under_way = self.state in (self.State.ARRIVED, self.State.STARTED)
        return "unfinished" if under_way else self.state

    @property
    def minutes(self) -> float | None:
        """The time from the first page to the outcome. A simulated person has none."""
        if self.arrived_at and self.finished_at and self.role != self.Role.SIMULATED:
            return (self.finished_at - self.arrived_at).total_seconds() / 60
        return None

    @property
    def is_preview(self) -> bool:
        return self.role == self.Role.PREVIEW


def format_pseudonym(participant_id: int) -> str:
    """Return the name by which pages and exports know a participant, such as P00042."""
    return f"P{participant_id:05d}"


def parse_pseudonym(pseudonym: str) -> int:
    """Return the participant id in a pseudonym."""
    return int(pseudonym.removeprefix("P"))


class Identity(models.Model):
    """A platform's id, as a keyed hash. It outlives an erasure, so that nobody takes part twice."""

    population = models.ForeignKey(Population, models.CASCADE, related_name="identities")
    digest = models.CharField(max_length=64)
    participant = models.OneToOneField(
        Participant, models.SET_NULL, null=True, related_name="identity"
    )
    released = models.BooleanField(default=False, help_text="Whether it may start once more.")

    class Meta:
        verbose_name_plural = "identities"
        constraints = [models.UniqueConstraint(fields=["digest", "population"], name="enter_once")]

    def __str__(self) -> str:
        return f"identity {self.pk}"


class Browser(models.Model):
    """A further browser that entered with a participant's platform id, and the token it got."""

    participant = models.ForeignKey(Participant, models.CASCADE, related_name="other_browsers")
    number = models.PositiveIntegerField(help_text="From 2, in the order of their entry.")
    token = models.CharField(max_length=80, unique=True)
    entered_at = models.DateTimeField(default=timezone.now)

    class Meta:
        ordering = ["number"]

    def __str__(self) -> str:
        return f"browser {self.number} of {self.participant}"


class Consent(models.Model):
    """The consent text that a participant agreed to, and when."""

    participant = models.OneToOneField(Participant, models.CASCADE, related_name="consent")
    text = models.TextField()
    given_at = models.DateTimeField(default=timezone.now)

    def __str__(self) -> str:
        return f"consent of {self.participant}"


class Questionnaire(models.Model):
    """One participant's replies to their population's questions."""

    participant = models.OneToOneField(Participant, models.CASCADE, related_name="questionnaire")
    replies = models.JSONField(help_text="A list of texts by question's key; empty if skipped.")
    received_at = models.DateTimeField(default=timezone.now)

    def __str__(self) -> str:
        return f"questionnaire of {self.participant}"


class Comment(models.Model):
    """A message that a participant left for the researcher."""

    participant = models.ForeignKey(Participant, models.CASCADE, related_name="comments")
    text = models.TextField()
    received_at = models.DateTimeField(default=timezone.now)

    class Meta:
        ordering = ["pk"]

    def __str__(self) -> str:
        return f"comment {self.pk}"


class FinishedTask(models.Model):
    """When a participant began and finished a task, with its instructions, practice and pauses."""

    participant = models.ForeignKey(Participant, models.CASCADE, related_name="finished_tasks")
    task = models.ForeignKey(Task, models.CASCADE, related_name="finishes")
    started_at = models.DateTimeField()
    finished_at = models.DateTimeField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["participant", "task"], name="finish_once")]

    def __str__(self) -> str:
        return f"{self.task} of {self.participant}"


class Claim(models.Model):
    """A person's hold on a slot. A slot may have several claims, of which one at most counts."""

    participant = models.OneToOneField(Participant, models.CASCADE, related_name="claim")
    slot = models.ForeignKey(Slot, models.RESTRICT, related_name="claims")
    counted = models.BooleanField(default=False)
    tallied = models.BooleanField(
        db_default=False, default=False, help_text="`counted`, as the tally of answers has it."
    )
    created_at = models.DateTimeField(default=timezone.now)

    class Meta:
        constraints = [
            models.UniqueConstraint(
                fields=["slot"], condition=models.Q(counted=True), name="one_counted_claim"
            )
        ]
        indexes = [
            models.Index(fields=["participant"], condition=UNTALLIED_CLAIMS, name="untallied_claim")
        ]

    def __str__(self) -> str:
        return f"{self.participant} on {self.slot}"


class Charge(models.Model):
    """What a place on a budget cost when it was given, with the fee. It outlives an erasure."""

    population = models.ForeignKey(Population, models.CASCADE, related_name="charges")
    participant = models.OneToOneField(
        Participant, models.SET_NULL, null=True, related_name="charge"
    )
    amount = models.DecimalField(max_digits=14, decimal_places=2)

    def __str__(self) -> str:
        return str(self.amount)


class WithoutSetAside(models.Manager["Answer"]):
    def get_queryset(self) -> models.QuerySet["Answer"]:
        return super().get_queryset().filter(set_aside=False)


class Answer(models.Model):
    """One answer to an item. Rows are only appended, and the highest sequence stands.

    Where two browsers began the same item or board, all but one's answers are `set_aside`. Previews
    and attention checks have answers too; `list_answer_records` leaves both out.
    """

    participant = models.ForeignKey(
        Participant, models.CASCADE, related_name="answers", db_index=False
    )
    item = models.ForeignKey(Item, models.RESTRICT, related_name="answers")
    sequence = models.PositiveBigIntegerField()
    value = models.JSONField()
    milliseconds = models.PositiveIntegerField(help_text="How long it took, by the browser.")
    received_at = models.DateTimeField(default=timezone.now)
    browser = models.PositiveIntegerField(db_default=FIRST_BROWSER, default=FIRST_BROWSER)
    set_aside = models.BooleanField(db_default=False, default=False)

    objects = WithoutSetAside()
    with_set_aside = models.Manager["Answer"]()

    class Meta:
        constraints = [
            models.UniqueConstraint(
                fields=["participant", "item", "sequence", "browser"], name="answer_once"
            )
        ]

    def __str__(self) -> str:
        return f"answer {self.pk}"


class AnswerBitmap(models.Model):
    """Which ids of one block are a study's answers with one facet. `tallies` can make it again."""

    # With a constraint, tallying a last answer could make the study's deletion fail.
    study = models.ForeignKey(
        Study, models.CASCADE, related_name="answer_bitmaps", db_index=False, db_constraint=False
    )
    facet = models.CharField(max_length=100)
    block = models.PositiveBigIntegerField()
    bits = models.BinaryField(help_text="Compressed with zlib.")

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["study", "facet", "block"], name="bitmap_once")
        ]

    def __str__(self) -> str:
        return f"{self.facet} in block {self.block}"


class UntalliedRange(models.Model):
    """Ids at which the tally has seen no answer: all above the newest, or a recent gap below it."""

    first = models.PositiveBigIntegerField()
    last = models.PositiveBigIntegerField()
    seen_at = models.DateTimeField(default=timezone.now)

    def __str__(self) -> str:
        return f"{self.first} to {self.last}"


class DeletedAnswers(models.Model):
    """The ids of one person's deleted answers, until they have been taken out of the tally."""

    study = models.ForeignKey(Study, models.CASCADE, related_name="deleted_answers")
    ids = models.JSONField()

    class Meta:
        verbose_name_plural = "deleted answers"

    def __str__(self) -> str:
        return f"{len(self.ids)} deleted answers"
