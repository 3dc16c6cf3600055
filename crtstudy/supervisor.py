"""Starting and supervising the web server, workers and scheduler, for `serve` and `service`."""

import logging
import os
import signal
import socket
import subprocess
import sys
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress

from django.conf import settings
from django.core.management import call_command
from django.db import OperationalError, close_old_connections

from analysis.results import refresh_results
from analysis.waves.schedule import schedule_waves
from annotation.datasets.retention import expire_uploads
from annotation.lexicon import ensure_wordnet
from annotation.prolific.polls import schedule_polls
from annotation.recruitment.tallies import update_tally
from common.errors import UserError
from jobs.models import Job
from jobs.queue import sweep_jobs
from jobs.staging import sweep_hidden_rows
from jobs.workers import WARNING_VARIABLE

logger = logging.getLogger(__name__)
QUEUES = ("default", "models")
# Their workers start with their first job, since most studies never need them.
ON_DEMAND_QUEUES = ("training", "photos", "chat", "endpoints", "waves", "prolific")
SCHEDULE_SECONDS = 3
EXPIRY_SECONDS = 3600
# After an upgrade or a restore, all answers are tallied, this long in each round.
TALLY_SECONDS = 1
GRACE_SECONDS = 5
CRASH_LOOP_SECONDS = 15
MAX_QUICK_CRASHES = 3
# Left alone, glibc keeps a heap for each thread, and holds on to the largest download that it saw.
WEB_ENVIRONMENT = {"MALLOC_ARENA_MAX": "1", "MALLOC_MMAP_THRESHOLD_": "131072"}
# No address and no referrer: the first is never kept, and the second holds a token.
ACCESS_LINE = "%(m)s %(U)s %(s)s %(M)s ms"
# Longer than a proxy keeps an idle connection, or it might send on one that is just closing.
KEEP_ALIVE_SECONDS = 150


class ServiceError(UserError):
    pass


def gunicorn_arguments(bind: str, processes: int = 2) -> list[str]:
    """Return the arguments of `python -m` that run the web server."""
    web = ["gunicorn", "crtstudy.wsgi", f"--bind={bind}", f"--workers={processes}"]
    return [*web, "--threads=8", "--preload", "--graceful-timeout=3", "--no-control-socket"]


def celery_arguments(queue: str) -> list[str]:
    """Return the arguments of `python -m` that run one queue's worker."""
    # One job at a time and no fork, which CUDA and macOS both need.
    worker = ["celery", "--app=crtstudy.celery", "worker", "--pool=solo", "--loglevel=INFO"]
    worker += [f"--queues={queue}", f"--hostname={queue}-{os.getpid()}@%h"]
    return [*worker, "--without-gossip", "--without-mingle", "--without-heartbeat"]


@contextmanager
def open_process_group() -> Iterator[int]:
    """Yield a process group whose members are killed when the block or this process ends.

    Its leader waits on a pipe, which the system closes even if this process is killed.
    """
    command = ["sh", "-c", "read line; kill -s KILL 0"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, process_group=0) as leader:
        yield leader.pid


class Service:
    """A child process in a process group, started again when it dies."""

    def __init__(
        self,
        name: str,
        arguments: list[str],
        group: int,
        listener: socket.socket | None = None,
        niceness: int = 0,
    ) -> None:
        self.name, self.log = name, settings.HOME / "logs" / f"{name}.log"
        self._command = [sys.executable, "-m", *arguments]
        self._sockets = [listener.fileno()] if listener else []
        self._variables = {"CRTSTUDY_HOME": str(settings.HOME)} | (
            WEB_ENVIRONMENT if listener else {}
        )
        self._group, self._niceness, self._short_lives = group, niceness, 0
        self._start()

    def _start(self) -> None:
        self.log.parent.mkdir(exist_ok=True, mode=0o700)
        with self.log.open("ab") as log:
            self.process = subprocess.Popen(
                self._command,
                cwd=settings.PACKAGE.parent,
                env=os.environ | self._variables,
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                pass_fds=self._sockets,
                process_group=self._group,
            )
        self._started = time.monotonic()
        if self._niceness:
            niceness = os.getpriority(os.PRIO_PROCESS, 0)
            os.setpriority(os.PRIO_PROCESS, self.process.pid, niceness + self._niceness)

    def restart_if_dead(self, patient: bool) -> None:
        """Restart the process if it ended. In a crash loop, raise or, if `patient`, wait."""
        if self.process.poll() is None:
            return
        crashed_quickly = time.monotonic() - self._started < CRASH_LOOP_SECONDS
        if crashed_quickly and self._short_lives + 1 >= MAX_QUICK_CRASHES:
            if patient:
                return
            raise ServiceError(f"The {self.name} process keeps stopping. See {self.log}.")
        self._short_lives = self._short_lives + 1 if crashed_quickly else 0
        logger.warning(
            "The %s process stopped, and is starting again. See %s.", self.name, self.log
        )
        self._start()


class Supervisor:
    """Runs the scheduled tasks and, given a process group, keeps child processes alive in it."""

    def __init__(self, group: int = 0) -> None:
        self.children: list[Service] = []
        self._group, self._unserved = group, set(ON_DEMAND_QUEUES if group else ())

    def start_worker(self, queue: str) -> None:
        """Start a queue's worker."""
        # On a small machine, an analysis must not keep participants waiting.
        has_web = any(child.name == "web" for child in self.children)
        niceness = settings.WORKER_NICENESS if has_web else 0
        arguments = celery_arguments(queue)
        self.children.append(Service(f"{queue}-worker", arguments, self._group, niceness=niceness))

    def _start_needed_workers(self) -> None:
        waiting = Job.objects.filter(state=Job.State.QUEUED).only("kind")
        for queue in self._unserved & {job.queue for job in waiting}:
            self._unserved.remove(queue)
            self.start_worker(queue)

    def wait_until(self, is_done: Callable[[], object], patient: bool = False) -> None:
        """Keep the processes alive and recover lost jobs, until `is_done` returns true."""
        due = 0.0
        while not is_done():
            time.sleep(0.2)
            if time.monotonic() > due:
                due = time.monotonic() + SCHEDULE_SECONDS
                for child in self.children:
                    child.restart_if_dead(patient)
                _run_scheduled(sweep_jobs)
                _run_scheduled(sweep_hidden_rows)
                _run_scheduled(self._start_needed_workers)

    def run_forever(self) -> None:
        """Supervise, and queue waves, polls and analyses. No fault ends it: people need it."""
        expiry_due = 0.0
        while True:
            due = time.monotonic() + SCHEDULE_SECONDS
            self.wait_until(lambda: time.monotonic() > due, patient=True)  # noqa: B023
            # First, since people are on their way to a wave, and an analysis can wait.
            _run_scheduled(schedule_waves)
            _run_scheduled(schedule_polls)
            _run_scheduled(refresh_results)
            _run_scheduled(lambda: update_tally(TALLY_SECONDS))
            if due > expiry_due:
                expiry_due = due + EXPIRY_SECONDS
                _run_scheduled(expire_uploads)

    def stop(self) -> None:
        """Terminate the children, and kill those that don't end in time."""
        for child in self.children:
            child.process.terminate()
        deadline = time.monotonic() + GRACE_SECONDS
        for child in self.children:
            try:
                child.process.wait(max(0, deadline - time.monotonic()))
            except subprocess.TimeoutExpired:
                # A worker in mid-job. The sweep queues the job again at the next start.
                child.process.kill()
                child.process.wait()


def _run_scheduled(task: Callable[[], None]) -> None:
    try:
        task()
    except OperationalError as error:
        logger.warning("The scheduler could not use the database: %s", error)
    except Exception:
        logger.exception("A scheduled task failed, and will be tried again")
    close_old_connections()


def listen(host: str, port: int) -> socket.socket:
    """Return a socket bound to the port, and set the public URL from it unless one is given.

    It is called before anything slow, so that a taken port is refused at once.
    """
    if not 0 <= port <= 65535:
        raise ServiceError("The port must be a number from 0 to 65535.")
    try:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        listener = socket.create_server((host, port), family=family, backlog=2048)
    except OSError as error:
        reason = os.strerror(error.errno) if error.errno and error.errno > 0 else "unknown host"
        raise ServiceError(
            f"Can't listen on {host}:{port} ({reason}). Choose another with --port or --host."
        ) from None
    if not os.environ.get("CRTSTUDY_PUBLIC_URL"):
        name = socket.gethostname() if host in ("0.0.0.0", "::") else host
        name = f"[{name}]" if ":" in name else name
        settings.PUBLIC_URL = f"http://{name}:{listener.getsockname()[1]}"
        os.environ["CRTSTUDY_PUBLIC_URL"] = settings.PUBLIC_URL
    if host in ("0.0.0.0", "::"):
        # People on a lab's network may know this machine by any of its names or addresses.
        os.environ.setdefault("CRTSTUDY_ALLOWED_HOSTS", "*")
    return listener


@contextmanager
def supervise(listener: socket.socket | None) -> Iterator[Supervisor]:
    """Migrate, then run the workers and, given a socket, the web server, until the block ends."""
    call_command("migrate", interactive=False, verbosity=0)
    with open_process_group() as group, ExitStack() as cleanup:
        supervisor = Supervisor(group)
        for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
            cleanup.callback(signal.signal, number, signal.signal(number, _interrupt))
        cleanup.callback(supervisor.stop)
        if listener:
            web = gunicorn_arguments(f"fd://{listener.fileno()}")
            supervisor.children.append(Service("web", web, group, listener))
        for queue in QUEUES:
            supervisor.start_worker(queue)
        yield supervisor


def _interrupt(number: int, frame: object) -> None:
    # A second Ctrl-C during the clean-up would leave processes behind.
    signal.signal(number, signal.SIG_IGN)
    raise KeyboardInterrupt


def list_queues(of_models: bool | None = None) -> list[str]:
    """Return all queues, or only those that do or don't need the `cnn` extra."""
    queues = sorted({queue for _, queue in settings.JOB_KINDS.values()})
    return [q for q in queues if of_models in (None, q not in settings.JOB_PLAIN_QUEUES)]


def run_web(bind: str, processes: int) -> None:
    """Replace this process with gunicorn."""
    if processes < 1:
        raise ServiceError("--processes must be at least 1.")
    # The job that fetches it would fill only the worker's own folder.
    ensure_wordnet()
    arguments = [*gunicorn_arguments(bind, processes), f"--keep-alive={KEEP_ALIVE_SECONDS}"]
    arguments += ["--access-logfile=-", f"--access-logformat={ACCESS_LINE}"]
    os.chdir(settings.PACKAGE.parent)
    os.execve(sys.executable, [sys.executable, "-m", *arguments], os.environ | WEB_ENVIRONMENT)


def check_gpu() -> str:
    """Return the warning of a GPU worker that has no usable GPU, or nothing if it has one."""
    command = [sys.executable, "-m", "inference.engine.devices"]
    probe = subprocess.run(command, cwd=settings.PACKAGE.parent, stdout=subprocess.PIPE, text=True)
    problem = "Its check failed: see its log." if probe.returncode else probe.stdout.strip()
    return problem and f"A GPU worker has no usable GPU. {problem}"


def run_workers(queues: Sequence[str], *, gpu: bool = False) -> None:
    """Run a worker process for each queue, so that none holds up another. If one ends, all do."""
    if gpu and (warning := check_gpu()):
        logger.warning(warning)
        os.environ[WARNING_VARIABLE] = warning
    commands = [[sys.executable, "-m", *celery_arguments(queue)] for queue in queues]
    with open_process_group() as group:
        workers = [
            subprocess.Popen(command, cwd=settings.PACKAGE.parent, process_group=group)
            for command in commands
        ]
        signal.signal(signal.SIGTERM, signal.default_int_handler)
        try:
            os.wait()
        except KeyboardInterrupt:
            return
        finally:
            for worker in workers:
                worker.terminate()
            for worker in workers:
                worker.wait()
    raise ServiceError("A worker stopped.")


def run_scheduler() -> None:
    """Run the scheduled tasks here, since in a queue they would wait behind long jobs."""
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with suppress(KeyboardInterrupt):
        Supervisor().run_forever()
