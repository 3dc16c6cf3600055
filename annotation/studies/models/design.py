"""A study, its populations and tasks, and the slots and items that are dealt to its people."""

import secrets
import uuid
from decimal import Decimal
from functools import cached_property, partial
from itertools import zip_longest

from django.db import models

from accounts.models import Team
from annotation.datasets.models import Category, Dataset, Image
from annotation.hierarchy.models import Hierarchy, HierarchyVersion
from annotation.hierarchy.tree import Tree
from annotation.languages.models import TranslatedPages
from common.errors import UserError
from jobs.models import Hideable, WithoutHiddenOwner

make_key = partial(secrets.token_hex, 12)


class Study(Hideable):
    """A study of any kind. Launching freezes its images, tasks, slots and texts."""

    class Kind(models.TextChoices):
        """The kinds that other code names. `annotation.designs.STUDY_KINDS` has them all."""

        CRT = "crt"
        PREFERENCE = "preference"
        PILOT = "pilot"
        WALK = "walk"
        LOCALISATION = "localisation"
        WAVES = "waves"
        CHECK = "check"

    # The kinds whose result is a transform of the dataset's categories.
    CRT_KINDS = (Kind.CRT, Kind.WAVES)

    class State(models.TextChoices):
        DRAFT = "draft"
        RUNNING = "running"
        PAUSED = "paused"
        CLOSED = "closed"

    team = models.ForeignKey(Team, models.CASCADE, related_name="studies")
    dataset = models.ForeignKey(
        Dataset, models.RESTRICT, null=True, related_name="studies", help_text="A pilot has none."
    )
    name = models.CharField(max_length=200)
    kind = models.CharField(
        max_length=20, default="crt", help_text="A key of annotation.designs.STUDY_KINDS."
    )
    state = models.CharField(max_length=20, choices=State, default=State.DRAFT)
    seed = models.PositiveIntegerField(default=0)
    plan = models.JSONField(default=dict, help_text="What the researcher asked for: a Plan.")
    design = models.JSONField(null=True, help_text="What the plan came to, once slots are dealt.")
    analysis_settings = models.JSONField(default=dict, help_text="Its method and its cleaning.")
    images = models.ManyToManyField(Image, related_name="studies")
    categories = models.ManyToManyField(Category, related_name="studies")
    source = models.ForeignKey(
        "LabelSet",
        models.RESTRICT,
        null=True,
        related_name="follow_ups",
        help_text="The earlier result that a follow-up study builds on.",
    )
    hierarchy = models.ForeignKey(
        Hierarchy, models.RESTRICT, null=True, related_name="studies", help_text="Of a walk."
    )
    hierarchy_version = models.ForeignKey(
        HierarchyVersion, models.RESTRICT, null=True, related_name="studies"
    )
    region_set = models.ForeignKey(
        "regions.RegionSet",
        models.RESTRICT,
        null=True,
        related_name="walks",
        help_text="A walk's objects. With none, each image is one.",
    )
    imported = models.BooleanField(default=False, help_text="Its answers came in a study folder.")
    created_at = models.DateTimeField(auto_now_add=True)
    launched_at = models.DateTimeField(null=True)
    archived = models.BooleanField(default=False, help_text="Kept whole, but off the list.")
    assumptions = models.JSONField(default=dict, help_text="Behind estimates of time and cost.")
    exit_on_failed_checks = models.BooleanField(default=False)
    removed_tasks = models.JSONField(default=dict, help_text="Their settings, by kind of task.")
    recounted_at = models.DateTimeField(
        null=True, help_text="When a decision, withdrawal or erasure last changed who counts."
    )

    class Meta:
        ordering = ["-pk"]
        verbose_name_plural = "studies"

    def __str__(self) -> str:
        return self.name

    @property
    def crowd(self) -> "models.QuerySet[Population]":
        """Its populations other than the expert annotators'."""
        return self.populations.filter(is_expert=False)

    @property
    def is_questionnaire_only(self) -> bool:
        """Whether it has no dataset, and so shows no images. That is true of a pilot."""
        return self.dataset_id is None

    @property
    def is_crt(self) -> bool:
        """Whether its result is a transform of the categories, of a sample or in waves."""
        return self.kind in self.CRT_KINDS

    @property
    def is_walk_in_waves(self) -> bool:
        """Whether it is a walk that asks again only about the objects that are in doubt."""
        return self.kind == self.Kind.WALK and self.plan.get("dealing") == "waves"

    @cached_property
    def related_studies(self) -> list["Study"]:
        """Those that may share no people with it: the one it follows up, or its follow-ups."""
        if self.source:
            return [self.source.study]
        return list(Study.objects.filter(source__study=self)) if self.is_crt else []

    @property
    def budget(self) -> Decimal | None:
        """The most that it may cost. Only a study in waves has one, which a design may propose."""
        if self.kind != self.Kind.WAVES and not self.is_walk_in_waves:
            return None
        budget = self.plan.get("budget") or (self.design or {}).get("budget")
        return None if budget is None else Decimal(str(budget))

    def list_stored_paths(self) -> list[str]:
        return [f"results/{self.pk}/"]

    def refuse_imported(self, action: str) -> None:
        """Raise `UserError` if the study was imported, saying that it can't `action`."""
        if self.imported:
            raise UserError(f"This study was imported, and has only answers, so it can't {action}.")

    def require_dataset(self) -> Dataset:
        """Return the study's dataset, or raise `UserError` for a pilot."""
        if self.dataset is None:
            raise UserError("A pilot is only a questionnaire, and has no images.")
        return self.dataset

    def require_tree(self) -> Tree:
        """Return a walk's hierarchy: as frozen at the launch, and until then as it is now."""
        if (source := self.hierarchy_version or self.hierarchy) is None:
            raise UserError("Only a walk study has a hierarchy.")
        return source.tree


class Protocol(models.Model):
    """What a study set out to do. It is apart from the study, which every participant loads."""

    study = models.OneToOneField(Study, models.CASCADE, related_name="protocol")
    statements = models.JSONField(default=dict, help_text="The researcher's own: a Statements.")
    preregistration = models.JSONField(null=True, help_text="As frozen at the launch.")
    fieldwork = models.JSONField(null=True, help_text="Of an imported study, as its folder said.")
    erased = models.PositiveIntegerField(default=0, help_text="People who had finished.")

    def __str__(self) -> str:
        return f"protocol of {self.study}"


class Task(models.Model):
    """One step of what each participant of a study does."""

    study = models.ForeignKey(Study, models.CASCADE, related_name="tasks")
    position = models.PositiveSmallIntegerField(help_text="From 0.")
    kind = models.CharField(max_length=30, help_text="A key of annotation.task_types.TASK_TYPES.")
    settings = models.JSONField(default=dict)

    class Meta:
        ordering = ["position"]
        constraints = [models.UniqueConstraint(fields=["study", "position"], name="task_order")]

    def __str__(self) -> str:
        return self.kind


class FrozenLanguage(TranslatedPages):
    """A team's language as it was when a study was launched. It never changes."""

    # Processes cache it by its id, which a restore must not give to another.
    id = models.UUIDField(primary_key=True, default=uuid.uuid4)
    study = models.ForeignKey(Study, models.CASCADE, related_name="frozen_languages")


class Population(models.Model):
    """A group of participants with its own language, texts, links and result."""

    study = models.ForeignKey(Study, models.CASCADE, related_name="populations")
    name = models.CharField(max_length=100)
    language = models.CharField(max_length=15, default="en")
    frozen_language = models.ForeignKey(
        FrozenLanguage, models.SET_NULL, null=True, related_name="populations"
    )
    is_expert = models.BooleanField(default=False, help_text="Its answers are the reference.")
    entry_key = models.CharField(max_length=32, unique=True, default=make_key)
    preview_key = models.CharField(max_length=32, unique=True, default=make_key)
    platform = models.JSONField(default=dict, help_text="A Platform; empty for the generic one.")
    consent = models.TextField(blank=True, help_text="Where empty, none is asked for.")
    consent_template = models.TextField(blank=True, help_text="Before the launch filled it in.")
    instructions = models.JSONField(default=dict, help_text="The researcher's, by kind of task.")
    debriefing = models.TextField(blank=True, db_default="", help_text="Read after the tasks.")
    questions = models.JSONField(default=list, help_text="The questionnaire: a list of Question.")
    settled = models.BooleanField(
        default=False, db_default=False, help_text="Its waves left nothing open, so it is full."
    )

    objects = WithoutHiddenOwner["Population"]("study")
    with_hidden = models.Manager["Population"]()

    class Meta:
        ordering = ["pk"]
        constraints = [models.UniqueConstraint(fields=["study", "name"], name="population_once")]

    def __str__(self) -> str:
        return self.name


class Slot(models.Model):
    """The work of one participant, dealt ahead of time. Lower numbers are handed out first."""

    population = models.ForeignKey(Population, models.CASCADE, related_name="slots")
    number = models.PositiveIntegerField()
    arm = models.CharField(max_length=30, blank=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["population", "number"], name="slot_order")]

    def __str__(self) -> str:
        return f"slot {self.number}"


class Dealing(models.Model):
    """Why a slot of a study in waves holds its batch. None of it may reach a participant."""

    RESERVE, FIRST = 0, 1

    slot = models.OneToOneField(Slot, models.CASCADE, related_name="dealing")
    wave = models.PositiveIntegerField(help_text="From 1. The even reserve is 0.")
    reason = models.TextField(help_text="A short code.")
    explanation = models.TextField()
    images = models.JSONField(help_text="The ids of the batch's images.")
    random_images = models.JSONField(help_text="Those drawn without regard to any answer.")
    regions = models.JSONField(null=True, help_text="One for each of `images`, if a walk has any.")
    random_regions = models.JSONField(null=True, help_text="One for each of `random_images`.")
    claimed = models.BooleanField(
        default=False, help_text="Someone has held the slot, so no wave may replace its batch."
    )

    def __str__(self) -> str:
        return f"dealing of {self.slot}"

    def list_stimuli(self) -> dict[tuple[int, int | None], bool]:
        """Return whether each of the batch's pairs of image and region was drawn at random."""
        drawn = set(zip_longest(self.random_images, self.random_regions or ()))
        return {pair: pair in drawn for pair in zip_longest(self.images, self.regions or ())}


class Assessment(models.Model):
    """What a population's answers had settled at one time: categories or, in a walk, objects."""

    population = models.ForeignKey(Population, models.CASCADE, related_name="assessments")
    read_at = models.DateTimeField(help_text="When the answers were read.")
    people = models.PositiveIntegerField(help_text="How many counted.")
    settled = models.PositiveIntegerField(help_text="How many were settled.")
    open_categories = models.JSONField(help_text="The state of each other one, by its name.")
    open_objects = models.JSONField(
        null=True, help_text="In a walk, how many of the other objects were in each state."
    )
    answers = models.PositiveIntegerField(null=True, help_text="In a walk, how many counted.")
    open_comparisons = models.PositiveIntegerField(
        default=0, db_default=0, help_text="How many questions between populations were open."
    )
    forecast = models.JSONField(null=True, help_text="What more people would buy.")

    class Meta:
        ordering = ["pk"]

    def __str__(self) -> str:
        return f"{self.population} after {self.people} people"


class Starts(models.Model):
    """Where the walks of a study's objects may begin. Only a start itself reaches a participant."""

    study = models.OneToOneField(Study, models.CASCADE, related_name="starts")
    model = models.CharField(max_length=200, blank=True, help_text="Which made the guesses.")
    guesses = models.JSONField(
        default=dict, help_text="By object, a model's probability for its likeliest categories."
    )
    concepts = models.JSONField(default=dict, help_text="By object, its proposed start.")
    digest = models.CharField(
        max_length=64, blank=True, help_text="Of the tree and the guesses behind them."
    )

    class Meta:
        verbose_name_plural = "starts"

    def __str__(self) -> str:
        return f"starts of {self.study}"


class Item(models.Model):
    """One thing to answer in one task of a slot."""

    slot = models.ForeignKey(Slot, models.CASCADE, related_name="items")
    task = models.ForeignKey(Task, models.CASCADE, related_name="items", db_index=False)
    image = models.ForeignKey(Image, models.RESTRICT, related_name="items")
    region = models.ForeignKey("regions.Region", models.RESTRICT, null=True, related_name="items")
    is_check = models.BooleanField(
        default=False, help_text="An instruction is shown instead, so it is no view of the image."
    )

    class Meta:
        # With an index on the task alone, SQLite reads everyone's items to find one person's.
        indexes = [models.Index(fields=["task", "slot"], name="item_of_task_and_slot")]

    def __str__(self) -> str:
        return f"item {self.pk}"


class StudyStateError(UserError):
    """The study's state does not allow the change."""


def lock_draft(study: Study) -> None:
    """Lock a draft against a launch until the transaction ends, and refuse any other study."""
    draft = Study.objects.filter(pk=study.pk, state=Study.State.DRAFT)
    if not draft.update(state=Study.State.DRAFT):
        raise StudyStateError("The study has been launched, so its design can't change.")
