"""Building the demo's studies, through the same operations and jobs as the dashboard."""

import hashlib
import json
import tempfile
from collections.abc import Callable, Mapping
from functools import partial
from pathlib import Path
from typing import TypeVar

from django.conf import settings

from accounts.access import find_own_team
from accounts.errors import UserError
from accounts.first import DEMO_USER
from accounts.models import User
from accounts.people import create_researcher
from analysis.editing import find_label_set
from analysis.versions import start_analysis
from annotation.datasets.importing import start_folder_import
from annotation.datasets.models import Dataset
from annotation.datasets.sources import list_folder
from annotation.lexicon import ensure_wordnet, load_lexicon
from annotation.recruitment.defaults import create_advised_study, create_follow_up
from annotation.recruitment.links import create_links
from annotation.recruitment.models import Participant
from annotation.reviewing.flags import start_flagging
from annotation.studies.lifecycle import change_state, start_design
from annotation.studies.models import Study
from annotation.studies.plans import Plan
from crtstudy.demo.crowd import simulate_crowd
from crtstudy.demo.pictures import KINDS, write_pictures
from crtstudy.demo.scenes import CONCEPTS, write_scenes
from crtstudy.demo.vocabulary import INSTRUMENTS, Words, derive_words
from crtstudy.demo.vtelos import build_vtelos
from crtstudy.services import Services
from inference.availability import DEFAULT_MODEL
from inference.evaluating import start_evaluation
from jobs.models import OPEN_STATES, Job
from jobs.queueing import list_jobs

PICTURES_PER_KIND = 16
FREE_SLOTS = 4

Truth = TypeVar("Truth")


class Demo:
    def __init__(self, services: Services, say: Callable[[str], None]) -> None:
        self._services, self._say = services, say
        # Which studies have been built, so that the next start need not build them again.
        self._record = settings.HOME / "demo.json"
        found = User.objects.filter(username=DEMO_USER).first()
        self.user = found or create_researcher(DEMO_USER)[0]
        self._team = find_own_team(self.user)

    def build(self, images: Path | None) -> Study:
        key = "drawn" if images is None else _fingerprint(images)
        if study := self._recall(key):
            if not study.evaluations.exists():
                # Nobody waits for this second try; the scheduler analyses what it brings.
                self._say(f"The demo has no model's predictions yet. Trying {DEFAULT_MODEL} again.")
                start_evaluation(study, DEFAULT_MODEL)
            return study
        self._say("Getting WordNet…")
        ensure_wordnet()
        if images is None:
            draw = partial(write_pictures, per_kind=PICTURES_PER_KIND, seed=0)
            dataset, _ = self._import_drawn("Drawn instruments", draw, KINDS)
        else:
            dataset = self._import(images, images.resolve().name)
        study = self._launch(
            dataset, f"{dataset.name[:150]} (simulated crowd)", ["everyone"], Plan()
        )
        evaluation = start_evaluation(study, DEFAULT_MODEL)
        self._say("Answering with a simulated crowd…")
        words = derive_words(study.categories.all(), load_lexicon()) if images else INSTRUMENTS
        self._answer(study, words)
        try:
            self._wait(evaluation)
        except UserError as error:
            self._say(f"The demo goes on without a model. {error}")
        self._wait(start_analysis(study))
        self._remember(key, study)
        return study

    def build_further(self, first: Study) -> None:
        """More studies of drawn pictures, whose jobs finish while the site is up."""
        if not self._recall("vtelos"):
            self._say("Adding a vTelos study…")
            dataset, truth = self._import_drawn(
                "Drawn scenes", partial(write_scenes, seed=0), CONCEPTS
            )
            self._remember("vtelos", build_vtelos(dataset, truth, self._wait))
        if self._recall("further"):
            return
        self._say("Adding a preference follow-up and a study of two populations…")
        label_set = find_label_set(first, "")
        assert label_set is not None
        follow_up = create_follow_up(label_set)
        change_state(follow_up, Study.State.RUNNING)
        self._answer(follow_up, INSTRUMENTS)
        name = "Musicians and others (simulated crowd)"
        study = self._launch(
            first.require_dataset(), name, ["musicians", "others"], Plan(observations=12)
        )
        start_evaluation(study, DEFAULT_MODEL)
        self._answer(study, INSTRUMENTS, {"musicians": 0.9})
        self._remember("further", study)

    def find_free_link(self, study: Study) -> Participant:
        population = study.populations.all()[0]
        unused = population.participants.filter(state=Participant.State.INVITED).first()
        return unused or create_links(population, 1)[0]

    def _import_drawn(
        self, name: str, draw: Callable[[Path], Truth], concepts: Mapping[str, str]
    ) -> tuple[Dataset, Truth]:
        self._say("Drawing the pictures…")
        with tempfile.TemporaryDirectory(dir=settings.HOME) as scratch:
            truth = draw(Path(scratch))
            dataset = self._import(Path(scratch), name)
        for category, concept in concepts.items():
            dataset.categories.filter(name=category).update(concept=concept)
        return dataset, truth

    def _import(self, folder: Path, name: str) -> Dataset:
        dataset = start_folder_import(self._team, name[:200], folder)
        self._wait(list_jobs(dataset).get())
        dataset.refresh_from_db()
        for skipped in dataset.skipped.all()[:10]:
            self._say(f"Skipped {skipped.name}: {skipped.reason}.")
        return dataset

    def _launch(self, dataset: Dataset, name: str, populations: list[str], plan: Plan) -> Study:
        study = create_advised_study(dataset, name, dict.fromkeys(populations, "en"), seed=0)
        self._wait(start_design(study, plan))
        change_state(study, Study.State.RUNNING)
        return study

    def _answer(
        self, study: Study, words: Mapping[str, Words], expertise: Mapping[str, float] | None = None
    ) -> None:
        for population in study.populations.all():
            people = population.slots.count() - FREE_SLOTS
            simulate_crowd(population, people, words, (expertise or {}).get(population.name, 0.2))
            create_links(population, FREE_SLOTS)
        start_flagging(study)

    def _wait(self, job: Job) -> None:
        self._say(f"{job.title}…")
        self._services.wait_until(
            Job.objects.filter(pk=job.pk).exclude(state__in=OPEN_STATES).exists
        )
        job.refresh_from_db()
        if job.state == Job.State.FAILED:
            raise UserError(job.error)

    def _read_record(self) -> dict[str, int]:
        return json.loads(self._record.read_text()) if self._record.exists() else {}

    def _recall(self, key: str) -> Study | None:
        return self._team.studies.filter(pk=self._read_record().get(key, 0)).first()

    def _remember(self, key: str, study: Study) -> None:
        self._record.write_text(json.dumps(self._read_record() | {key: study.pk}))


def _fingerprint(folder: Path) -> str:
    listing = [(str(file.path), file.size) for file in list_folder(folder)]
    return hashlib.sha256(repr((folder.resolve().name, listing)).encode()).hexdigest()
