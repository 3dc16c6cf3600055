"""The stored versions of a study's result, researchers' edits to it, and datasets' screenings."""

import io
from collections.abc import Container
from dataclasses import astuple, replace
from typing import IO

from django.core.files.base import ContentFile
from django.core.files.storage import default_storage
from django.db import models

from analysis.methods.edits import DecidedPart, Edit
from analysis.report.files import REPORT_FILE
from analysis.report.pdf import draw_pdf, embed_pdfs
from annotation.datasets.models import Dataset
from annotation.studies.models import LabelSet, Study
from common.files import read_stored
from common.tables import read_rows


class Override(models.Model):
    """The stored form of an `Edit` that a researcher made.

    Rows are only ever added: undoing one adds another. Only an erasure changes their text.
    """

    study = models.ForeignKey(Study, models.CASCADE, related_name="overrides")
    number = models.PositiveIntegerField()
    action = models.CharField(max_length=20)
    subject = models.TextField(blank=True)
    value = models.TextField(blank=True)
    population = models.CharField(max_length=100, blank=True, help_text="Empty for everyone.")
    source = models.JSONField(default=list, help_text="Images of its subject's category.")
    target = models.JSONField(default=list, help_text="Images of the category that it joined.")
    parts = models.JSONField(default=list, help_text="The labels that a decision gives.")
    quotes = models.BooleanField(default=True, help_text="False if nobody had typed its subject.")
    author = models.CharField(max_length=150)
    time = models.DateTimeField(auto_now_add=True)

    class Meta:
        ordering = ["number"]
        constraints = [models.UniqueConstraint(fields=["study", "number"], name="override_order")]

    def __str__(self) -> str:
        if self.action == "settle" and self.value in (tree := self.study.require_tree()):
            return replace(self.edit, value=f"“{tree[self.value].label}”").description
        return self.edit.description

    @property
    def edit(self) -> Edit:
        """The row as the `Edit` that the analysis applies."""
        return Edit(
            self.number,
            self.action,
            self.subject,
            self.value,
            self.population,
            self.author,
            f"{self.time:%Y-%m-%dT%H:%M:%SZ}",
            frozenset(self.source) or None,
            frozenset(self.target),
            tuple(
                DecidedPart(category, label, tuple(images), stand_in)
                for category, label, images, stand_in in self.parts
            ),
        )

    @classmethod
    def from_edit(cls, study: Study, edit: Edit, typed_names: Container[str]) -> "Override":
        """Return an unsaved row for an edit, noting whether it quotes one of `typed_names`."""
        images = {"source": sorted(edit.source or ()), "target": sorted(edit.target)}
        quotes = " ".join(edit.subject.split()) in typed_names
        parts = [astuple(part) for part in edit.parts]
        return cls(study=study, quotes=quotes, **vars(edit) | images | {"parts": parts})


class Result(models.Model):
    """One version of a study's analysis. Its files are what `analyze` writes.

    A version is one analysis of one set of answers. Edits revise the latest, until something is
    built on its labels. After that its files catch up with those, and only an erasure changes it.
    """

    BODY = "dashboard.html"
    JSON = "results.json"

    study = models.ForeignKey(Study, models.CASCADE, related_name="results")
    version = models.PositiveIntegerField()
    folder = models.CharField(max_length=100, help_text="Where its files are in the storage.")
    files = models.JSONField(help_text="Their paths within the folder.")
    settings = models.JSONField()
    summary = models.JSONField(help_text="The findings in sentences.")
    settling = models.JSONField(help_text="By population, whether there are enough people.")
    idle_edits = models.JSONField(default=dict, help_text="By population, why edits did nothing.")
    author = models.CharField(max_length=150, blank=True, help_text="Empty if nobody asked.")
    last_edit = models.PositiveIntegerField(help_text="The number of the last edit that it holds.")
    participants = models.PositiveIntegerField()
    people = models.JSONField(default=list, help_text="The ids of those whose answers it holds.")
    erased = models.PositiveIntegerField(default=0, help_text="People taken out of its files.")
    withdrawals = models.PositiveIntegerField(
        null=True, help_text="How many had withdrawn when it was scrubbed. Null while that is due."
    )
    simulated = models.BooleanField()
    read_at = models.DateTimeField(help_text="When its answers were read.")

    class Meta:
        ordering = ["-version"]
        constraints = [models.UniqueConstraint(fields=["study", "version"], name="result_version")]

    def __str__(self) -> str:
        return f"version {self.version}"

    @classmethod
    def for_label_set(cls, label_set: LabelSet) -> "Result":
        """Return the version that published a label set."""
        return label_set.study.results.get(version=label_set.version)

    @property
    def is_legacy(self) -> bool:
        """Whether its files are from a release that listed no changes, and wrote no methods."""
        return "methods.txt" not in self.files

    def has_borrowed_files(self) -> bool:
        """Return whether it still shows the files of the version from which an edit started it."""
        return self.study.results.filter(folder=self.folder, version__lt=self.version).exists()

    def is_revisable(self) -> bool:
        """Return whether edits may replace its files. In the first release none did."""
        return not self.is_legacy or self.has_borrowed_files()

    def open_file(self, name: str) -> IO[bytes]:
        """Open one of its files. PDFs are drawn now, but for those that an old release stored."""
        path = f"{self.folder}/{name}"
        if name == REPORT_FILE:
            return io.BytesIO(embed_pdfs(read_stored(path), self.read_file))
        if name.endswith(".pdf") and not default_storage.exists(path):
            return io.BytesIO(draw_pdf(name, self.read_file))
        return default_storage.open(path)

    def read_file(self, name: str) -> bytes:
        """Return the content of one of its files."""
        with self.open_file(name) as file:
            return file.read()

    def read_csv(self, name: str, columns: tuple[str, ...]) -> list[list[str]]:
        """Return these columns of each row of one of its tables."""
        return [cells for _, cells in read_rows(name, self.read_file(name), columns)]

    def write_file(self, name: str, content: bytes) -> None:
        """Replace one of its files."""
        default_storage.save(f"{self.folder}/{name}", ContentFile(content))


class LabelSetBasis(models.Model):
    """What a label set's rows follow from: the labels that an analysis proposed, and some edits."""

    label_set = models.OneToOneField(LabelSet, models.CASCADE, related_name="basis")
    proposed = models.JSONField(help_text="Its `ProposedLabels`.")
    populations = models.JSONField(help_text="Those whose edits hold in it.")
    after_edit = models.PositiveIntegerField(default=0, help_text="The last edit in `proposed`.")
    last_edit = models.PositiveIntegerField(help_text="The last edit that the rows hold.")

    def __str__(self) -> str:
        return f"basis of {self.label_set}"


class Screening(models.Model):
    """One model's guesses about a dataset's categories. A newer screening takes its place."""

    dataset = models.ForeignKey(Dataset, models.CASCADE, related_name="screenings")
    model = models.CharField(max_length=200)
    ready = models.BooleanField(default=False, help_text="All of its findings are written.")
    images = models.PositiveIntegerField(help_text="How many were screened.")
    skipped = models.JSONField(default=list, help_text="Those that could not be read, and why.")
    created_at = models.DateTimeField(auto_now_add=True)

    def __str__(self) -> str:
        return f"screening by {self.model}"


class Finding(models.Model):
    """One guess of a screening, with the pictures that show it.

    Each of `sides` has a `category` and the names of its `images`. They are a pair's two
    categories, a split's halves, a misfiled picture and its neighbours in the other category, or
    the copies in each category.
    """

    class Kind(models.TextChoices):
        PAIR = "pairs", "Categories that look alike"
        SPLIT = "splits", "Categories that may hold two things"
        MISFILED = "misfiled", "Pictures that may be misfiled"
        DUPLICATE = "duplicates", "Near-duplicates"

    screening = models.ForeignKey(Screening, models.CASCADE, related_name="findings")
    kind = models.CharField(max_length=20, choices=Kind)
    rank = models.PositiveIntegerField(help_text="1 for the likeliest of its kind.")
    score = models.FloatField(null=True, help_text="Near-duplicates have none.")
    likely = models.BooleanField(help_text="Whether it stands out enough to be worth a look.")
    category = models.CharField(max_length=255)
    other = models.CharField(max_length=255, blank=True, help_text="A second category, if any.")
    sides = models.JSONField()

    class Meta:
        ordering = ["kind", "rank"]
        constraints = [
            models.UniqueConstraint(fields=["screening", "kind", "rank"], name="finding_order")
        ]

    def __str__(self) -> str:
        return f"{self.kind} {self.rank}"


class StoredForecast(models.Model):
    """What a simulated study of a dataset found. `digest` stands for what was simulated."""

    dataset = models.ForeignKey(Dataset, models.CASCADE, related_name="forecasts")
    digest = models.CharField(max_length=64)
    outcome = models.JSONField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["dataset", "digest"], name="one_forecast")]

    def __str__(self) -> str:
        return f"forecast {self.digest[:8]}"
