"""The CPU time of saving an answer, and of the next picture, against a bare view's one insert.

Both run under the same gunicorn options on the same database, in turns. CPU time is that of the
web server's processes and, for PostgreSQL, of the database's. The limit is for an answer with its
share of the page that holds the next item. A picture is a request of its own, and is only reported.
"""

import argparse
import itertools
import os
import sys
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from tempfile import TemporaryDirectory

import psutil

from benchmarks.server import DATABASES, cpu_seconds, serve

# isort: split
from django.db import connection, transaction
from django.utils import timezone

from annotation.recruitment.links import create_links
from annotation.recruitment.models import Answer, Claim
from annotation.recruitment.tallies import update_tally
from annotation.studies.models import Slot, Study
from tests.support.http_participants import HttpParticipant, RequestError, fetch, invite
from tests.support.live_site import Host
from tests.support.servers import find_free_port, run_server
from tests.support.studies import CRT_TASKS, launch, make_dataset, make_draft

MOST_TIMES = 3
ROUNDS = 10


@contextmanager
def run_floor(host: Host) -> Iterator[tuple[str, psutil.Process]]:
    """Serve the bare view with the site's gunicorn options, and yield its URL and process."""
    key = "integer" if connection.vendor == "sqlite" else "serial"
    connection.cursor().execute(f"CREATE TABLE floor (id {key} PRIMARY KEY, value jsonb)")
    web, address = host.list_processes("gunicorn")[0], f"127.0.0.1:{find_free_port()}"
    command = [
        f"--bind={address}" if word.startswith("--bind") else word
        for word in " ".join(web.cmdline()).replace("crtstudy.wsgi", "benchmarks.floor").split()
    ]
    url, options = f"http://{address}", {"env": web.environ(), "cwd": web.cwd()}
    with (
        TemporaryDirectory() as folder,
        run_server(command, folder, lambda: fetch(url, "/", {}), RequestError, **options) as floor,
    ):
        yield url, psutil.Process(floor.pid)


@transaction.atomic
def store_answers(study: Study, count: int) -> None:
    """Give the study more slots like its first, each with a person who has answered every item."""
    population = study.populations.get()
    first, slots = population.slots.earliest("number"), population.slots.count()
    people = create_links(population, -(-count // first.items.count()))
    added = Slot.objects.bulk_create(
        Slot(population=population, number=slots + number) for number in range(len(people))
    )
    Claim.objects.bulk_create(
        Claim(participant=person, slot=slot) for person, slot in zip(people, added, strict=True)
    )
    with connection.cursor() as cursor:
        if connection.vendor == "postgresql":
            # Checking five million foreign keys would take longer than all the rest.
            cursor.execute("SET LOCAL session_replication_role = replica")
        cursor.execute(
            """INSERT INTO studies_item (slot_id, task_id, image_id, is_check)
            SELECT slot.id, task_id, image_id, is_check FROM studies_slot slot, studies_item item
            WHERE slot.id >= %s AND item.slot_id = %s ORDER BY slot.id""",
            [added[0].pk, first.pk],
        )
        cursor.execute(
            """INSERT INTO recruitment_answer
                (participant_id, item_id, sequence, value, milliseconds, received_at)
            SELECT participant_id, id_of_item, 1, '{"label": "fox"}', 900, %s
            FROM recruitment_claim JOIN (SELECT id AS id_of_item, slot_id FROM studies_item) item
            USING (slot_id) WHERE slot_id >= %s""",
            [timezone.now(), added[0].pk],
        )
        if connection.vendor == "postgresql":
            # The server would do this by itself, in the middle of a measurement.
            cursor.execute("ANALYZE")


def answer_in_turn(people: list[HttpParticipant], pictures: bool) -> Callable[[], None]:
    """Return a function that sends the next answer, from each person and item in turn.

    A task's page holds all of its 40 items, so each answer bears a share of that too.
    """
    turns = itertools.cycle([(person, item) for person in people for item in person.work["items"]])

    def answer() -> None:
        person, item = next(turns)
        if item == person.work["items"][0]:
            person.open_task()
        person.send(person.compose(item))
        if pictures:
            person.look_at(item)

    return answer


def start_on_task(host: Host, study: Study, position: int, count: int) -> list[HttpParticipant]:
    """Return `count` participants who have answered all of the tasks before `position`."""
    people = invite(host.url, study, count)
    for person in people:
        person.start()
        for _ in range(position):
            answers = [person.compose(item) for item in person.work["items"]]
            fetch(host.url, person.link + "answers", {"answers": answers})
            person.finish_task()
    return people


def compare(database: str, requests: int, stored: int) -> Iterator[float]:
    """Print and yield the dearest task's CPU time over the floor's, with few and many answers."""
    with serve(database) as (host, postgres), run_floor(host) as (floor_url, floor):
        web, count = host.list_processes("gunicorn")[0], max(1, requests // 40)
        dataset = make_dataset(categories=[f"kind {n}" for n in range(10)], images=4)
        study = launch(make_draft(dataset, CRT_TASKS, slots=12 * count))
        body = {"answers": [{"item": 1, "sequence": 1, "value": {"label": "fox"}}]}
        for more in (0, stored) if stored else (0,):
            cases = {"floor": (floor, lambda: fetch(floor_url, "/", body))}
            for position, task in enumerate(CRT_TASKS):
                people = start_on_task(host, study, position, count)
                cases[task] = (web, answer_in_turn(people, pictures=False))
            people = start_on_task(host, study, position, count)
            cases["with the next picture"] = (web, answer_in_turn(people, pictures=True))
            if more:
                store_answers(study, more)
                # Or the sweep would, in the middle of a measurement.
                update_tally()
            seconds = Counter[str]()
            for turn in range(ROUNDS + 1):
                for name, (server, ask) in cases.items():
                    before = cpu_seconds(server, postgres)
                    for _ in range(requests // ROUNDS):
                        ask()
                    # The first turn opens each thread's connection.
                    seconds[name] += (cpu_seconds(server, postgres) - before) * (turn > 0)
            base = seconds.pop("floor")
            ratios = " | ".join(f"{name} {spent / base:.2f}" for name, spent in seconds.items())
            heading = f"{database}, {Answer.objects.count():,} answers"
            print(f"{heading} | floor {1000 * base / requests:.2f} ms | {ratios}", flush=True)
            yield max(seconds[task] for task in CRT_TASKS) / base


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--databases", nargs="+", choices=DATABASES, default=DATABASES)
    parser.add_argument("--requests", type=int, default=1000, help="of each kind")
    parser.add_argument("--stored", type=int, default=1_000_000, help="answers, the second time")
    options = parser.parse_args()
    worst = max(max(compare(name, options.requests, options.stored)) for name in options.databases)
    print(f"Load average {os.getloadavg()[0]:.1f}, on {os.cpu_count()} cores.")
    if worst > MOST_TIMES:
        sys.exit(f"The limit is {MOST_TIMES} times the floor.")


if __name__ == "__main__":
    main()
