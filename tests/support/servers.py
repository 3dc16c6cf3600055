"""Throwaway PostgreSQL and Redis servers on loopback."""

import fcntl
import itertools
import os
import pwd
import shutil
import signal
import socket
import subprocess
import tempfile
import time
from contextlib import ExitStack, contextmanager, suppress
from functools import partial
from pathlib import Path

import environ
import psycopg2
import pytest
import redis
from django.db import connections

PATIENCE_SECONDS = 60
# Below those that the system gives to outgoing connections, one of which could take a port before
# its server has started.
PORTS = itertools.count(12_000)
# A process locks the byte of each port that it takes, so no other run's server can come between.
PORT_LOCKS = Path(tempfile.gettempdir(), f"crtstudy-ports-{os.getuid()}").open("ab")  # noqa: SIM115


def find_program(name, *folders):
    """Where a program is missing, a user's test is skipped, and CI's fails."""
    if path := shutil.which(name, path=os.pathsep.join([*map(str, folders), os.environ["PATH"]])):
        return Path(path)
    give_up = pytest.fail if os.environ.get("CI") else pytest.skip
    give_up(f"{name} is not installed")


def find_free_port():
    for port in PORTS:
        with suppress(OSError):
            fcntl.lockf(PORT_LOCKS, fcntl.LOCK_EX | fcntl.LOCK_NB, 1, port)
            socket.create_server(("127.0.0.1", port)).close()
            return port


@contextmanager
def run_server(command, folder, ask, errors, stop=signal.SIGTERM, **options):
    """Run `command` until the block ends. It is up once `ask` raises none of `errors`."""
    log = Path(folder, "server.log")
    with log.open("ab") as output:
        process = subprocess.Popen(command, stdout=output, stderr=output, **options)
    try:
        deadline = time.monotonic() + PATIENCE_SECONDS
        while True:
            try:
                ask()
                break
            except errors:
                if process.poll() is not None or time.monotonic() > deadline:
                    pytest.fail(f"{command[0]} did not start:\n{log.read_text()}")
                time.sleep(0.05)
        yield process
    finally:
        process.send_signal(stop)
        process.wait(PATIENCE_SECONDS)


class Server(ExitStack):
    """Runs within its block, where `close` stops it and `start` brings it back at the same URL."""

    def __init__(self, url, run):
        super().__init__()
        self.url, self._run = url, run
        self.start()

    def start(self):
        self.process = self.enter_context(self._run())


@contextmanager
def run_postgres():
    """Yields the URL of an empty database, whose user may create others."""
    with open_postgres() as server:
        yield server.url


@contextmanager
def open_postgres(fsync=False):
    debians = Path("/usr/lib/postgresql").glob("*/bin")
    newest_first = sorted(debians, key=lambda folder: -float(folder.parent.name))
    initdb = find_program("initdb", *newest_first).resolve()
    with tempfile.TemporaryDirectory(prefix="crtstudy-postgres-") as folder:
        options = {"cwd": folder}
        if os.geteuid() == 0:
            # PostgreSQL refuses to run as root.
            nobody = pwd.getpwnam("nobody")
            os.chown(folder, nobody.pw_uid, nobody.pw_gid)
            options |= {"user": nobody.pw_uid, "group": nobody.pw_gid, "extra_groups": []}
        create = [initdb, "-D", "data", "-U", "crtstudy", "-A", "trust", "-E", "UTF8"]
        subprocess.run(
            [*create, "--no-locale", "--no-sync"], check=True, stdout=subprocess.DEVNULL, **options
        )
        port = find_free_port()
        url = f"postgres://crtstudy@127.0.0.1:{port}/postgres"
        command = [initdb.with_name("postgres"), "-D", "data", "-h", "127.0.0.1", "-p", str(port)]
        command += ["-k", "", "-c", f"fsync={fsync}", "-c", "max_connections=250"]
        if not fsync:
            # A test's rows are never committed, so a vacuum would record its tables as empty. The
            # planner would then join them by nested scans, which take minutes.
            command += ["-c", "autovacuum=off"]
        run = partial(
            run_server,
            command,
            folder,
            lambda: psycopg2.connect(url).close(),
            psycopg2.OperationalError,
            # On SIGTERM it would wait for every client to leave.
            stop=signal.SIGINT,
            **options,
        )
        with Server(url, run) as server:
            yield server


@contextmanager
def run_redis():
    """Yields the URL of an empty Redis."""
    with open_redis() as server:
        yield server.url


@contextmanager
def open_redis():
    program, port = find_program("redis-server"), find_free_port()
    url = f"redis://127.0.0.1:{port}/0"
    command = [program, "--bind", "127.0.0.1", "--port", str(port), "--save", ""]
    with (
        tempfile.TemporaryDirectory(prefix="crtstudy-redis-") as folder,
        redis.Redis.from_url(url) as client,
    ):
        run = partial(run_server, command, folder, client.ping, redis.ConnectionError, cwd=folder)
        with Server(url, run) as server:
            yield server


@contextmanager
def use_database(url):
    """Within the block, this process's queries go there."""
    database = environ.Env.db_url_config(url)
    if url.startswith("sqlite"):
        database["OPTIONS"] = {"transaction_mode": "IMMEDIATE", "timeout": 30}
    own_connection, own_settings = connections["default"], connections.settings["default"]
    connections.settings.update(connections.configure_settings({"default": database}))
    del connections["default"]
    try:
        yield
    finally:
        connections["default"].close()
        connections["default"], connections.settings["default"] = own_connection, own_settings
