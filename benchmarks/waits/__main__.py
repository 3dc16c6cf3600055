"""How long each heavy operation keeps a live crowd waiting, and holds the database's write lock.

The site runs as `serve` runs it. Simulated people keep arriving at a study that 10,000 have done,
answering and finishing, while the operations run one after another: their jobs in the site's
workers, and the rest through the API or in this process.
"""

import argparse
import os
import sys
import tempfile
from pathlib import Path

from benchmarks.server import DATABASES, serve

# isort: split
from django.conf import settings

from benchmarks.waits import model_runs, payments, preparation, results
from benchmarks.waits.bench import HEADING, Bench, Operation
from benchmarks.waits.crowd import run_crowd
from tests.support.http_participants import count_stored
from tests.support.prolific import serve_prolific

MOST_SECONDS = 1
OPERATIONS: dict[str, Operation] = {
    operation.__name__: operation
    for module in (results, preparation, model_runs, payments)
    for operation in module.OPERATIONS
}


def run_operations(database: str, options: argparse.Namespace) -> bool:
    """Print a line for each operation, and return whether nobody waited too long or lost work."""
    with (
        serve_prolific() as prolific,
        serve(
            database,
            CRTSTUDY_WORKER_NICENESS=str(options.niceness),
            CRTSTUDY_PROLIFIC_URL=prolific.api_url,
        ) as (host, _),
        tempfile.TemporaryDirectory() as scratch,
    ):
        bench = Bench(host, prolific, Path(scratch), options.scale)
        people = bench.invite_crowd(options.people)
        print(f"{database}: {options.people} people at once, each answering once a second")
        print(HEADING, flush=True)
        with run_crowd(people, options.people) as bench.crowd:
            for name in options.operations:
                OPERATIONS[name](bench)
        acknowledged = bench.crowd.acknowledged
        lost = (acknowledged - count_stored(people)).total()
        print(f"Acknowledged {acknowledged.total():,} answers, lost {lost}")
        print(f"Load average {os.getloadavg()[1]:.1f} over 5 minutes, on {os.cpu_count()} cores\n")
        return not lost and all(
            0 < period.longest_wait < MOST_SECONDS and not period.errors for period in bench.periods
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("--databases", nargs="+", choices=DATABASES, default=DATABASES)
    add(
        "--operations",
        nargs="+",
        choices=OPERATIONS,
        default=list(OPERATIONS),
        metavar="NAME",
        help=f"of: {', '.join(OPERATIONS)}",
    )
    add("--scale", type=float, default=1, help="a share of the full sizes, for trials")
    add("--people", type=int, default=50, help="how many answer at once")
    add("--niceness", type=int, default=settings.WORKER_NICENESS, help="of the site's workers")
    options = parser.parse_args()
    passed = [run_operations(database, options) for database in options.databases]
    if not all(passed):
        sys.exit(f"The limits are no error or loss, and no wait of {MOST_SECONDS} s.")


if __name__ == "__main__":
    main()
