"""What an operation gets: the site, a researcher, a dataset, the live study, and a stopwatch."""

import json
import random
import time
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from datetime import timedelta
from itertools import product
from pathlib import Path

from django.db import connection, transaction
from django.db.models import QuerySet
from django.utils import timezone

from accounts.users import create_researcher
from analysis.results import ANALYSIS_JOB
from annotation.datasets.models import Category, Dataset, Image
from annotation.datasets.storage import store_image
from annotation.recruitment.links import create_links
from annotation.recruitment.models import Answer, Claim, Participant
from annotation.recruitment.platforms import PLATFORM_PRESETS, set_platform
from annotation.recruitment.tallies import update_tally
from annotation.studies.models import Item, Slot, Study
from benchmarks.waits.crowd import PACE_SECONDS, Crowd, Period
from common.bulk import write_in_steps
from common.errors import UserError
from common.rows import insert_rows
from jobs.models import OPEN_STATES, Job
from jobs.queue import cancel_job
from tests.support.http_participants import HttpParticipant
from tests.support.live_site import Host
from tests.support.prolific import Account
from tests.support.studies import picture_bytes

HEADING = "operation | took, s | requests | longest wait, s | longest write lock, s | errors"
PEOPLE, BATCH, IMAGES_IN_A_CATEGORY = 10_000, 40, 10
# How many people follow each other in one place of the crowd: enough for an hour.
GENERATIONS = 90

Operation = Callable[["Bench"], None]


class Bench:
    """One site. An operation prepares what it needs, and then acts inside `measure`."""

    crowd: Crowd
    live_study: Study

    def __init__(self, host: Host, prolific: Account, scratch: Path, scale: float) -> None:
        self.host, self.prolific, self.scratch, self.scale = host, prolific, scratch, scale
        self.user, _password = create_researcher("researcher")
        self.team = self.user.memberships.get().team
        self.session = host.sign_in(self.user)
        self.periods: list[Period] = []
        self.dataset = self.make_dataset(self.scaled(1000, least=8), IMAGES_IN_A_CATEGORY)

    def scaled(self, size: int, least: int = 1) -> int:
        """Return a full size, made smaller by `--scale`."""
        return max(least, round(size * self.scale))

    @contextmanager
    def measure(self, title: str, *, analyses: bool = False) -> Iterator[None]:
        """Print what the crowd meets with during the block and the jobs that it starts.

        An analysis that follows by itself is cancelled, unless `analyses` are what is measured.
        """
        self.wait_for_jobs()
        update_tally()
        self.crowd.read()
        start = time.monotonic()
        yield
        self.wait_for_jobs(analyses=analyses)
        seconds = time.monotonic() - start
        time.sleep(PACE_SECONDS / 2)
        self.periods.append(period := self.crowd.read())
        figures = f"{seconds:.1f}", f"{period.requests:,}", f"{period.longest_wait:.2f}"
        errors = dict(period.errors) or 0
        print(title, *figures, f"{period.longest_lock:.2f}", errors, sep=" | ", flush=True)

    def call(self, method: str, path: str, **body: object) -> None:
        """Ask the API, so that the work is done in a web worker that the crowd needs too."""
        url = f"{self.host.url}/api/v1/{path}"
        with self.session.request(method, url, json=body, timeout=600, stream=True) as response:
            if not response.ok:
                raise SystemExit(f"{method} {path}: {response.status_code} {response.text[:500]}")
            deque(response.iter_content(2**20), maxlen=0)

    def wait_for_jobs(self, *, analyses: bool = False) -> None:
        """Wait until no job is open, and stop the benchmark if one has failed or started again."""
        # This process has a broker of its own, and the site's sweep sends what has not been sent.
        Job.objects.filter(state=Job.State.QUEUED).update(sent_at=None)
        while jobs := list(Job.objects.filter(state__in=OPEN_STATES)):
            for job in jobs:
                if job.kind == ANALYSIS_JOB and not analyses:
                    with suppress(UserError):
                        cancel_job(job)
            time.sleep(0.1)
        troubled = Job.objects.filter(state=Job.State.FAILED) | Job.objects.filter(attempt__gt=1)
        if job := troubled.first():
            raise SystemExit(f"“{job}” is {job.state} after attempt {job.attempt}. {job.error}")

    def make_dataset(self, categories: int, images: int) -> Dataset:
        """Make a dataset with so many images in each category, which all share one file."""
        dataset = Dataset.objects.create(team=self.team, name="Simulated", ready=True)
        rows = [Category(dataset=dataset, name=f"kind {n}") for n in range(categories)]
        Category.objects.bulk_create(rows)
        one = store_image(picture_bytes(size=(500, 375)), "", rows[0])
        shared = {"file": one.file.name, "thumbnail": one.thumbnail.name, "dataset": dataset}
        shared |= {"width": one.width, "height": one.height}
        Image.objects.bulk_create(
            Image(category=row, name=f"{row}/{n}.jpg", digest=f"{row.pk}-{n}", **shared)
            for row in rows
            for n in range(images)
        )
        return dataset

    @transaction.atomic
    def invite_crowd(self, at_once: int) -> list[HttpParticipant]:
        """Make the live study, in which 10,000 have named 40 pictures each, and invite more."""
        finished, coming = self.scaled(PEOPLE, least=20), at_once * GENERATIONS
        self.live_study = study = Study.objects.create(
            team=self.team,
            dataset=self.dataset,
            name="Live",
            state=Study.State.RUNNING,
            launched_at=timezone.now(),
            design={"participants": finished + coming},
        )
        study.images.set(images := list(self.dataset.images.values_list("pk", flat=True)))
        study.categories.set(self.dataset.categories.all())
        population = study.populations.create(name="everyone")
        set_platform(population, PLATFORM_PRESETS["prolific"])
        task, rng = study.tasks.create(position=0, kind="naming"), random.Random(0)
        slots = Slot.objects.bulk_create(
            Slot(population=population, number=number) for number in range(finished + coming)
        )
        items = (
            (s.pk, task.pk, image, False) for s in slots for image in rng.sample(images, BATCH)
        )
        insert_rows(Item, ("slot_id", "task_id", "image_id", "is_check"), items)
        # Before the launch, or the site would begin to analyse them by itself.
        long_ago = timezone.now() - timedelta(hours=1)
        done = {"state": Participant.State.COMPLETED, "position": 1, "finished_at": long_ago}
        people = Participant.objects.bulk_create(
            Participant(population=population, role=Participant.Role.SIMULATED, **done)
            for _ in range(finished)
        )
        holders = {slot.pk: person.pk for slot, person in zip(slots, people, strict=False)}
        Claim.objects.bulk_create(
            Claim(slot_id=slot, participant_id=pk, counted=True) for slot, pk in holders.items()
        )
        rows = task.items.filter(slot__number__lt=finished)
        now = connection.ops.adapt_datetimefield_value(long_ago)
        # Two categories get each made-up name, so that the analysis has changes to propose.
        words = map("".join, product("bdfgklmnpr", "aeiou", "stvz", ("onk", "imp", "ulf")))
        names = [json.dumps({"label": word}) for word in words]
        answers = (
            (holders[slot], item, 1, names[kind // 2 % len(names)], rng.randint(900, 4000), now)
            for item, slot, kind in rows.values_list("pk", "slot", "image__category")
        )
        columns = ("participant_id", "item_id", "sequence", "value", "milliseconds", "received_at")
        insert_rows(Answer, columns, answers)
        invited = create_links(population, coming, Participant.Role.SIMULATED)
        return [HttpParticipant(self.host.url, person) for person in invited]


def update_in_steps(rows: QuerySet, **changes: object) -> None:
    """Change rows without holding up the crowd, in preparation for what is measured."""
    ids = list(rows.values_list("pk", flat=True))
    write_in_steps(ids, lambda part: rows.model.objects.filter(pk__in=part).update(**changes))
