"""What an edit costs at 1,000 categories: the time until it shows, and the bytes that it adds.

A simulated study is imported and analysed in a fresh SQLite database. Each edit is timed with the
reading of the changes that follows it. Bytes are those of the database and of the stored files,
counted after the background job that brings the scores after the edit.
"""

import argparse
import sys
import time
from collections.abc import Callable
from pathlib import Path

from benchmarks.evidence import simulate_crowd
from benchmarks.scratch_site import open_scratch_site, run_jobs
from benchmarks.simulation import make_tables, write_study_folder

MOST_SECONDS, MOST_KILOBYTES = 2, 100


def count_kilobytes() -> float:
    """Return the size of the database's pages in use and of all stored files."""
    from django.conf import settings
    from django.db import connection

    with connection.cursor() as cursor:
        pages, free, size = (
            cursor.execute(f"PRAGMA {name}").fetchone()[0]
            for name in ("page_count", "freelist_count", "page_size")
        )
    files = (path for path in Path(settings.MEDIA_ROOT).rglob("*") if path.is_file())
    return ((pages - free) * size + sum(path.stat().st_size for path in files)) / 1000


def measure(folder: Path) -> bool:
    """Print the costs of edits to the study in `folder`, and return whether they are in bounds."""
    from django.core.management import call_command

    from accounts.access import get_owning_team
    from accounts.users import create_researcher
    from analysis.decisions import record_decisions
    from analysis.folder.upload import start_study_import
    from analysis.methods.decisions import Review
    from analysis.overrides import record_edits
    from analysis.reviews import load_review
    from annotation.studies.models import Study

    call_command("migrate", verbosity=0)
    start_study_import(get_owning_team(create_researcher("researcher")[0]), None, folder)
    run_jobs()
    study = Study.objects.get()

    def show() -> Review:
        return load_review(study.label_sets.latest("version"))

    def time_edit(name: str, edit: Callable[[], object]) -> float:
        wall, cpu = time.perf_counter(), time.process_time()
        edit()
        show()
        wall, cpu = time.perf_counter() - wall, time.process_time() - cpu
        print(f"{name} | {cpu:.2f} | {wall:.2f}", flush=True)
        return cpu

    def decide(action: str, ids: list[str], *labels: str) -> Callable[[], object]:
        return lambda: record_decisions(study, "researcher", "", action, ids, labels)

    review = show()
    ids, label = [r.change.id for r in review.changes], review.changes[2].labels[0]
    print(f"{len(review.labels):,} pictures, {len(ids):,} changes\nedit | CPU s | wall s")
    before = count_kilobytes()
    seconds = [
        time_edit(
            "rename", lambda: record_edits(study, "researcher", "", "rename", [(label, "x")])
        ),
        time_edit("reject one", decide("reject", ids[:1])),
        time_edit("amend one", decide("amend", ids[1:2], "y")),
    ]
    job = run_jobs()
    added = count_kilobytes() - before
    print(f"These three add {added:.0f} kB. The scores follow after {job:.0f} s of CPU.")
    before = count_kilobytes()
    seconds += [
        time_edit(f"{action} all", decide(action, ids)) for action in ("reject", "reopen", "accept")
    ]
    seconds.append(time_edit("reject one, after those", decide("reject", ids[:1])))
    print(f"Those add {(count_kilobytes() - before) / (3 * len(ids)):.2f} kB for each decision.")
    return max(seconds) < MOST_SECONDS and added < MOST_KILOBYTES


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--categories", type=int, default=1000)
    parser.add_argument("--people", type=int, default=1600)
    options = parser.parse_args()
    crowd = simulate_crowd(options.people, categories=options.categories, seed=0)
    with open_scratch_site() as scratch:
        if not measure(write_study_folder(make_tables(*crowd), scratch / "study")):
            sys.exit(f"The limits are {MOST_SECONDS} s of CPU and {MOST_KILOBYTES} kB.")


if __name__ == "__main__":
    main()
