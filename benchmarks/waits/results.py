"""The operations on answers and results: importing, analysing, deciding, erasing and deleting."""

import random
import time
from collections.abc import Iterable, Sequence
from pathlib import Path

from django.db.models import QuerySet

from analysis.disputes import ObjectReview
from analysis.folder.upload import find_imported_study, start_study_import
from analysis.overrides import find_label_set
from analysis.results import start_analysis
from analysis.reviews import load_review
from analysis.versions import remove_old_versions
from annotation.designs.populations import rename_populations
from annotation.recruitment.models import Participant
from annotation.reviewing.flags import start_flagging
from annotation.studies.models import Item, LabelSet, Slot, Study, lock_draft
from benchmarks.waits.bench import BATCH, PEOPLE, Bench
from common.bulk import create_in_steps, insert_in_steps, write_step
from common.tables import format_csv
from crtstudy.backups.archive import create_backup
from tests.support.http_participants import fetch
from tests.support.site import wait_for
from tests.support.studies import CATEGORIES

WALKED_OBJECTS, CONCEPTS = 40_000, 20


def idle(bench: Bench) -> None:
    """Do nothing, which shows how long the crowd waits for itself."""
    with bench.measure("Nothing"):
        time.sleep(10)


def import_and_delete(bench: Bench) -> None:
    """Import a study of 1.2 million answers, and delete it."""
    people, rng = bench.scaled(PEOPLE), random.Random(0)
    images = dict(bench.dataset.images.values_list("name", "category__name"))
    names = list(images)
    shown = [(f"p{n}", image) for n in range(people) for image in rng.sample(names, BATCH)]
    folder = bench.scratch / "answers"
    _write_table(folder, "images", "image category", images.items())
    for table, column in ("grouping", "group"), ("naming", "label"), ("classification", "label"):
        rows = ((person, image, images[image]) for person, image in shown)
        _write_table(folder, table, f"participant image {column}", rows)
    with bench.measure(f"Import a study of {3 * len(shown):,} answers"):
        job = start_study_import(bench.team, bench.user, folder)
    job.refresh_from_db()
    study = find_imported_study(job)
    assert study
    with bench.measure("Delete that study"):
        bench.call("DELETE", f"studies/{study.pk}/?name={study.name}")


def back_up(bench: Bench) -> None:
    """Back the site up."""
    with bench.measure("Back up the site"), (bench.scratch / "backup.zip").open("w+b") as file:
        create_backup(file, lambda step: None)


def analyse_and_edit(bench: Bench) -> None:
    """Analyse the live study, reject all of the proposed changes, and rename a category."""
    study = bench.live_study
    with bench.measure(
        f"Analyse the live study of {_list_counted(study).count():,}", analyses=True
    ):
        start_analysis(study)
    label_set = find_label_set(study, "")
    assert label_set
    changes = [reviewed.change.id for reviewed in load_review(label_set).changes]
    with bench.measure(f"Reject its changes to {label_set.labels.count():,} labels"):
        bench.call(
            "POST", f"studies/{study.pk}/changes/decide/", decision="reject", changes=changes
        )
    rename = {"subject": label_set.labels.earliest("pk").text, "value": "renamed"}
    with bench.measure("Rename a category"):
        bench.call("POST", f"studies/{study.pk}/edits/", action="rename", changes=[rename])


def download(bench: Bench) -> None:
    """Download the live study's answers in two forms, and its relabelled dataset."""
    study = bench.live_study
    label_set = _require_labels(bench)
    with bench.measure("Download the study folder"):
        bench.call("GET", f"studies/{study.pk}/folder/")
    with bench.measure("Download its tables for Excel"):
        bench.call("GET", f"studies/{study.pk}/workbook/")
    with bench.measure(f"Download the relabelled dataset of {study.images.count():,} pictures"):
        path = f"studies/{study.pk}/transforms/{label_set.pk}/dataset/?keep_unplaced=true"
        bench.call("GET", path)


def flag(bench: Bench) -> None:
    """Write the live study's quality flags."""
    with bench.measure("Flag its participants"):
        start_flagging(bench.live_study)


def withdraw_and_erase(bench: Bench) -> None:
    """Have someone withdraw from the live study, and erase another, with its result scrubbed."""
    study = bench.live_study
    _require_labels(bench)
    leaving, erased = _list_counted(study)[:2]
    with bench.measure("A participant withdraws, and the result is scrubbed"):
        fetch(bench.host.url, f"/p/{leaving.token}/withdraw", {})
        wait_for(lambda: not study.results.exclude(withdrawals=1).exists())
    decision = {"participants": [erased.pk], "payable": False}
    bench.call("POST", f"studies/{study.pk}/participants/decide/", **decision)
    with bench.measure("Erase a participant"):
        bench.call("DELETE", f"studies/{study.pk}/participants/{erased.pk}/")


def decide(bench: Bench) -> None:
    """Exclude all of the live study's people, and reinstate them with a bonus."""
    counted = _list_counted(bench.live_study).values_list("pk", flat=True)
    people = list(counted[: bench.scaled(PEOPLE)])
    path = f"studies/{bench.live_study.pk}/participants/decide/"
    with bench.measure(f"Exclude {len(people):,} participants"):
        bench.call("POST", path, participants=people, usable=False)
    with bench.measure("Reinstate them, with a bonus"):
        bench.call("POST", path, participants=people, usable=True, bonus="1.00")


def analyse_walk(bench: Bench) -> None:
    """Analyse a walk of 40,000 objects, settle a quarter of them, and remove its first version."""
    count, folder = bench.scaled(WALKED_OBJECTS, least=100), bench.scratch / "walk"
    _write_walk(folder, count)
    job = start_study_import(bench.team, bench.user, folder)
    bench.wait_for_jobs()
    job.refresh_from_db()
    study = find_imported_study(job)
    assert study
    with bench.measure(f"Analyse a walk of {count:,} objects", analyses=True):
        start_analysis(study)
    label_set = find_label_set(study, "")
    assert label_set
    subjects = [f"{n // 2}.jpg#{n % 2 + 1}" for n in range(count // 4)]
    with bench.measure(f"Settle {len(subjects):,} of them, and revise the result", analyses=True):
        ObjectReview(label_set).settle("researcher", ((subject, "c0") for subject in subjects))
    with bench.measure("Analyse it again, and remove the old version"):
        start_analysis(study, "researcher")
        bench.wait_for_jobs(analyses=True)
        assert remove_old_versions(study, bench.user)


def delete_population(bench: Bench) -> None:
    """Delete one of a draft's two populations, with 10,000 slots."""
    study = Study.objects.create(team=bench.team, dataset=bench.dataset, name="Draft")
    kept, doomed = (study.populations.create(name=name) for name in ("kept", "doomed"))
    task = study.tasks.create(position=0, kind="naming")
    images = list(bench.dataset.images.values_list("pk", flat=True)[:BATCH])
    create_in_steps(
        slots := [Slot(population=doomed, number=n) for n in range(bench.scaled(PEOPLE))]
    )
    items = ((slot.pk, task.pk, image, False) for slot in slots for image in images)
    insert_in_steps(Item, ("slot_id", "task_id", "image_id", "is_check"), items)
    with bench.measure(f"Delete a draft's population of {len(slots):,}"), write_step():
        lock_draft(study)
        rename_populations(study, bench.user, {kept.pk: kept.name})


def delete_pictures(bench: Bench) -> None:
    """Delete a dataset of 50,000 pictures."""
    dataset = bench.make_dataset(bench.scaled(1000), 50)
    with bench.measure(f"Delete a dataset of {dataset.images.count():,} pictures"):
        bench.call("DELETE", f"datasets/{dataset.pk}/")


def _require_labels(bench: Bench) -> LabelSet:
    """Return the live study's labels, after analysing it if no earlier operation has."""
    if not bench.live_study.results.exists():
        start_analysis(bench.live_study)
        bench.wait_for_jobs(analyses=True)
    label_set = find_label_set(bench.live_study, "")
    assert label_set
    return label_set


def _list_counted(study: Study) -> QuerySet[Participant]:
    return Participant.objects.filter(population__study=study, claim__counted=True).order_by("pk")


def _write_walk(folder: Path, count: int) -> None:
    """Write a folder in which three people have each labelled every object, two to a picture."""
    rng, concepts = random.Random(0), [f"c{n}" for n in range(CONCEPTS)]
    tree = [("root", "", "thing", ""), *((c, "root", f"kind {c}", f"has {c}") for c in concepts)]
    _write_table(folder, "hierarchy", "concept parent label differentia", tree)
    objects = [(f"{n // 2}.jpg", n % 2 + 1) for n in range(count)]
    images = {image: CATEGORIES[len(image) % 2] for image, _ in objects}
    _write_table(folder, "images", "image category", images.items())
    boxes = ((*pair, 0.1 * pair[1], 0.1, 0.9, 0.9) for pair in objects)
    _write_table(folder, "objects", "image object left top right bottom", boxes)
    walks = (
        (f"p{turn}-{n // 100}", *pair, rng.choice([concepts[n % CONCEPTS]] * 80 + concepts))
        for turn in range(3)
        for n, pair in enumerate(objects)
    )
    _write_table(folder, "walks", "participant image object concept", walks)


def _write_table(folder: Path, name: str, columns: str, rows: Iterable[Sequence[object]]) -> None:
    folder.mkdir(exist_ok=True)
    (folder / f"{name}.csv").write_text(format_csv(columns.split(), rows))


OPERATIONS = (
    idle,
    back_up,
    import_and_delete,
    analyse_and_edit,
    download,
    flag,
    withdraw_and_erase,
    decide,
    analyse_walk,
    delete_population,
    delete_pictures,
)
