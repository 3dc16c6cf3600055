from contextlib import contextmanager
from types import SimpleNamespace

import pytest
from django.apps import apps
from django.db import connection

from accounts.models import Team
from annotation.recruitment.models import Answer, Claim, Identity, Participant
from annotation.studies.models import Item, Label, Study
from common import bulk
from common.rows import update_rows
from tests.support.studies import make_dataset, make_draft, make_running_study


@pytest.fixture
def clock(monkeypatch):
    clock = SimpleNamespace(now=0.0, sleeps=[])

    def sleep(seconds):
        clock.now += seconds
        clock.sleeps.append(round(seconds, 6))

    monkeypatch.setattr(bulk, "time", SimpleNamespace(monotonic=lambda: clock.now, sleep=sleep))
    monkeypatch.setattr(bulk, "_pause", bulk._Pause())
    return clock


def count_rows():
    models = apps.get_models(include_auto_created=True)
    return {model._meta.label: model._base_manager.count() for model in models}


@pytest.mark.django_db
@pytest.mark.parametrize(
    ("seconds", "sizes"), [(2**-15, [250, 500, 1000, 1638, 612]), (2**-10, [250, 51, 51, 48])]
)
def test_steps_grow_or_shrink_to_a_twentieth_of_a_second(clock, seconds, sizes):
    parts = []

    def write(part):
        clock.now += len(part) * seconds
        parts.append(part)

    bulk.write_in_steps(range(sum(sizes)), write)
    assert list(map(len, parts)) == sizes
    assert [row for part in parts for row in part] == list(range(sum(sizes)))


@pytest.mark.django_db
def test_a_slow_disk_does_not_shrink_the_steps(clock):
    @contextmanager
    def commit_slowly():
        yield
        clock.now += 0.1

    sizes = []
    bulk.write_in_steps(range(1700), lambda part: sizes.append(len(part)), commit_slowly)
    assert len(sizes) == 3


@pytest.mark.django_db(transaction=True)
def test_sqlite_is_left_to_others_for_as_long_as_a_step_took(clock):
    for preparing, writing in ((0, 0.04), (0, 0.06), (0.05, 9), (0, 0)):
        clock.now += preparing
        with bulk.write_step():
            assert connection.in_atomic_block
            clock.now += writing
    assert clock.sleeps == ([0, 0.04, 0.01, 0.25] if connection.vendor == "sqlite" else [])


@pytest.mark.django_db
def test_a_guard_that_refuses_ends_the_steps():
    @contextmanager
    def guard():
        if Team.objects.exists():
            raise InterruptedError
        yield

    with pytest.raises(InterruptedError):
        bulk.create_in_steps((Team(name=str(n)) for n in range(300)), guard)
    assert Team.objects.count() == bulk.FIRST_STEP_ROWS


@pytest.mark.django_db
def test_deleting_takes_all_that_cascades_and_nothing_else_and_is_sound_after_each_step():
    kept = make_running_study()
    before = count_rows()
    study = make_draft(kept.dataset)
    population, item = study.populations.get(), Item.objects.filter(task__study=study).first()
    person = Participant.objects.create(population=population)
    Participant.objects.create(population=population, role="preview", replaced_by=person)
    Identity.objects.create(population=population, participant=person)
    Claim.objects.create(participant=person, slot=item.slot)
    answer = {"sequence": 1, "value": {}, "milliseconds": 1, "set_aside": True}
    Answer.objects.create(participant=person, item=item, **answer)
    added = sum(count_rows().values()) - sum(before.values())
    rows = Study.objects.filter(pk=study.pk)
    assert bulk.exceeds_cascade(rows, added - 1) and not bulk.exceeds_cascade(rows, 2 * added)

    @contextmanager
    def guard():
        yield
        connection.check_constraints()

    bulk.delete_in_steps(rows, guard)
    assert count_rows() == before


def test_updating_rows_gives_each_its_own_values_as_they_are(db):
    study = make_draft(make_dataset(images=3), ("naming",), slots=1)
    label_set = study.label_sets.create(version=1)
    labels = [label_set.labels.create(image=i, text="old", support=1) for i in study.images.all()]
    texts = ("007", "1e3", "it's %s", "狐")
    rows = [(text, None, n / 2, n % 2 == 0, labels[n].pk) for n, text in enumerate(texts)]
    columns = ("text", "support", "confidence", "named")
    update_rows(Label, columns, rows)
    stored = list(label_set.labels.order_by("pk").values_list(*columns, "pk"))
    assert stored[:4] == rows
    assert {row[0] for row in stored[4:]} == {"old"}
