from dataclasses import replace
from unittest import mock

import numpy as np
import pytest

from analysis.waves.images import StudyImages
from analysis.waves.schedule import schedule_waves, start_wave
from analysis.waves.standing import measure_standing
from annotation.designs.drafts import copy_study, refresh_draft, save_design
from annotation.designs.options import TaskOptions, set_options
from annotation.recruitment.costs import read_assumptions, set_assumptions
from annotation.recruitment.entry import find_closed_reason
from annotation.recruitment.withdrawal import erase_participant
from annotation.reviewing.decisions import set_eligibility
from annotation.studies import dealings
from annotation.studies.dealings import list_dealings
from common.errors import UserError
from inference.embeddings.models import Backbone
from inference.embeddings.store import save_vectors
from jobs.models import Job
from jobs.runner import run_job
from tests.support.jobs import run_jobs, run_next_job
from tests.support.studies import launch, make_dataset
from tests.support.waves import (
    PLAN,
    arrive,
    deal_due_waves,
    find_broken_slots,
    finish,
    make_waves_draft,
    make_waves_population,
    read_slots,
)

pytestmark = [pytest.mark.django_db, pytest.mark.slow]


def list_waves(population):
    return list(list_dealings(population).values_list("wave", flat=True))


def test_a_draft_has_a_slot_for_everyone_paid_and_follows_its_pay_and_options():
    study = make_waves_draft(18)
    population = study.populations.get()
    assert list_waves(population) == [1] * 8 + [0] * 4
    set_options(study, TaskOptions(checks=2))
    assert list_waves(population) == [1] * 8 + [0] * 4 and not find_broken_slots(population)
    set_assumptions(study, replace(read_assumptions(study), hourly_pay=7.2))
    with pytest.raises(UserError, match="pay has changed"):
        launch(study)
    refresh_draft(study)
    run_jobs()
    assert launch(study).design["participants"] == population.slots.count() == 10


def test_a_design_job_that_a_later_one_has_overtaken_writes_nothing():
    study = make_waves_draft(18)
    save_design(study, None, replace(PLAN, budget=15))

    def revise(step, *_):
        if step == "Dealing the batches":
            save_design(study, None, replace(PLAN, budget=9))
            run_next_job()

    job = Job.objects.first()
    run_job(job.pk, job.attempt, revise)
    study.refresh_from_db()
    assert study.design["participants"] == study.populations.get().slots.count() == 6
    assert {job.state for job in Job.objects.all()} == {"done"}


def test_a_budget_too_small_for_one_person_is_refused():
    with pytest.raises(UserError, match="too small"):
        make_waves_draft(1.49)


def test_waves_go_on_for_each_population_until_nothing_is_open_and_again_after_exclusions():
    study = launch(make_waves_draft(120, populations=("busy", "quiet")))
    busy, quiet = study.populations.all()
    untouched = read_slots(quiet)
    while people := arrive(busy, 8):
        finish(*people)
        deal_due_waves()
        busy.refresh_from_db()
    done, waiting = measure_standing(study).populations
    assert (done.stopped, done.states["settled"], done.unsettled) == ("waiting", 4, {})
    assert done.counted < 40 and find_closed_reason(busy) == "full"
    assert (waiting.stopped, waiting.states["unseen"]) == (None, 4)
    assert read_slots(quiet) == untouched

    while people := arrive(quiet, 8):
        finish(*people, merged=())
        deal_due_waves()
        deal_due_waves()
        quiet.refresh_from_db()
    done, differing = measure_standing(study).populations
    assert [(row.stopped, row.open_comparisons) for row in (done, differing)] == [
        ("settled", 0)
    ] * 2
    assert list_dealings(quiet).filter(reason="compare", claimed=True).exists()

    set_eligibility(busy.participants.order_by("pk")[1:], usable=False, payable=False)
    deal_due_waves()
    assert arrive(busy)

    copy = copy_study(study)
    run_jobs()
    assert list_waves(copy.populations.first()) == [1] * 8 + [0] * 32


@pytest.fixture
def answered():
    """Its first wave is answered, which leaves categories open."""
    population = make_waves_population(45, make_dataset(categories="abcdefgh", images=4))
    finish(*arrive(population, 8))
    return population


def test_a_wave_replaces_only_slots_that_nobody_has_ever_claimed(answered):
    gone, _ = arrive(answered, 2)
    erase_participant(gone)
    before, job = read_slots(answered), start_wave(answered)

    def rush(step, *_):
        if step == "Dealing the batches":
            arrive(answered, 2)

    run_job(job.pk, job.attempt, rush)
    after, waves = read_slots(answered), list_waves(answered)
    assert waves[:12] == [1] * 8 + [0] * 3 + [2]
    assert [before[n] != after[n] for n in range(30)] == [wave == 2 for wave in waves]
    assert not find_broken_slots(answered)
    asked = list_dealings(answered).filter(wave=2).exclude(reason="even").first()
    assert set() < set(asked.random_images) < set(asked.images)


def test_a_job_that_fails_in_the_middle_of_a_wave_leaves_whole_slots_and_is_not_repeated(
    answered, monkeypatch
):
    steps = iter([dealings.insert_items, mock.Mock(side_effect=MemoryError)])
    monkeypatch.setattr(dealings, "insert_items", lambda *arguments: next(steps)(*arguments))
    schedule_waves()
    assert run_next_job().state == "failed"
    assert list_waves(answered)[8:10] == [2, 0] and not find_broken_slots(answered)
    schedule_waves()
    assert not Job.objects.filter(state="queued").exists()
    assert len(arrive(answered, 23)) == 22


def test_of_two_jobs_at_once_the_one_that_read_later_answers_stands(answered):
    def overtake(step, *_):
        if step == "Dealing the batches":
            finish(*arrive(answered))
            start_wave(answered)
            run_next_job()
            later.update(read_slots(answered))

    later, job = {}, start_wave(answered)
    run_job(job.pk, job.attempt, overtake)
    assert read_slots(answered) == later
    (standing,) = measure_standing(answered.study).populations
    assert standing.assessed == 9
    assert standing.forecast["unsettled_now"] == len(standing.unsettled) > 0
    listed = {name for _, names in standing.open_names for name in names}
    assert listed == {name for name, state in standing.unsettled.items() if state == "open"}
    assert len(listed) == standing.states["open"] > 0


def test_the_embeddings_are_those_of_the_backbone_that_has_most_of_the_images():
    study = make_waves_draft(18)
    assert StudyImages(study, 8).embeddings is None
    images = list(study.images.order_by("name"))
    for key, some in (("few", images[:2]), ("most", images[1:4])):
        keys = [(image.pk, "") for image in some]
        save_vectors(Backbone.objects.create(key=key), keys, np.eye(len(some)))
    embeddings = StudyImages(study, 8).embeddings
    assert list(embeddings.index) == [image.name for image in images[1:4]]
    assert embeddings.to_numpy().tolist() == np.eye(3).tolist()
