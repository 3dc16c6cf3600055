import secrets

from django.db import models
from django.utils import timezone

from annotation.studies.models import Item, Population, Slot

# Nothing that looks like something else (0 and O, 1 and I, 5 and S), since people retype codes;
# and no E, with which a spreadsheet would read a code such as 2346E789 as a number.
CODE_ALPHABET = "ACDFGHJKMNPQRTUVWXY34679"


def make_token() -> str:
    return secrets.token_hex(16)


def make_code() -> str:
    return "C" + "".join(secrets.choice(CODE_ALPHABET) for _ in range(7))


class Participant(models.Model):
    """One person in one study. The token in their link is their whole credential."""

    class Role(models.TextChoices):
        PERSON = "person"
        EXPERT = "expert"
        SIMULATED = "simulated"

    class State(models.TextChoices):
        INVITED = "invited", "Not started"
        STARTED = "started", "Under way"
        COMPLETED = "completed", "Completed"

    population = models.ForeignKey(Population, models.CASCADE, related_name="participants")
    token = models.CharField(max_length=64, unique=True, default=make_token)
    code = models.CharField(max_length=20, default=make_code, help_text="Shown on completion.")
    role = models.CharField(max_length=20, choices=Role, default=Role.PERSON)
    state = models.CharField(max_length=20, choices=State, default=State.INVITED)
    position = models.PositiveSmallIntegerField(default=0, help_text="Of the task they are on.")
    created_at = models.DateTimeField(auto_now_add=True)
    active_at = models.DateTimeField(null=True)
    finished_at = models.DateTimeField(null=True)

    def __str__(self) -> str:
        return self.pseudonym

    @property
    def pseudonym(self) -> str:
        return format_pseudonym(self.pk)

    @property
    def status(self) -> str:
        """As exported. Only `counted` is analysed."""
        if self.state == self.State.COMPLETED:
            return "counted" if self.claim.counted else "surplus"
        return "unfinished" if self.state == self.State.STARTED else self.state


def format_pseudonym(participant_id: int) -> str:
    return f"P{participant_id:05d}"


class Claim(models.Model):
    """Ties a person to a slot. A slot may have several claims, of which one at most counts."""

    participant = models.OneToOneField(Participant, models.CASCADE, related_name="claim")
    slot = models.ForeignKey(Slot, models.RESTRICT, related_name="claims")
    counted = models.BooleanField(default=False)
    created_at = models.DateTimeField(default=timezone.now)

    class Meta:
        constraints = [
            models.UniqueConstraint(
                fields=["slot"], condition=models.Q(counted=True), name="one_counted_claim"
            )
        ]

    def __str__(self) -> str:
        return f"{self.participant} on {self.slot}"


class Answer(models.Model):
    """Appended and never changed. Of a person's answers to an item, the highest sequence stands."""

    participant = models.ForeignKey(
        Participant, models.CASCADE, related_name="answers", db_index=False
    )
    item = models.ForeignKey(Item, models.RESTRICT, related_name="answers")
    sequence = models.PositiveBigIntegerField()
    value = models.JSONField()
    milliseconds = models.PositiveIntegerField(help_text="How long it took, by the browser.")
    received_at = models.DateTimeField(default=timezone.now)

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["participant", "item", "sequence"], name="answer_once")
        ]

    def __str__(self) -> str:
        return f"answer {self.pk}"
