import fcntl
import gc
import os
import shutil
from unittest import mock

import pytest
from django.conf import settings
from django.core.management import call_command
from django.db.migrations.loader import MigrationLoader
from xdist.scheduler import LoadFileScheduling

from tests.support.real_data import DATA
from tests.support.servers import run_postgres, use_database

# Long files that wait much come first, and long ones that compute last. See `BothEndsScheduling`.
ORDER = {"tests/faults/": -3, "tests/browser/": -2, "tests/crtstudy/test_": -1}
# These come last of all and import torch late, so that only one worker spends seconds on it.
WITH_TORCH = (
    "tests/analysis/methods/names/test_accuracy.py",
    "tests/analysis/test_object_exports.py",
    "tests/annotation/lexicon/test_lexicon.py",
    "tests/annotation/regions/test_exporters.py",
    "tests/browser/test_models.py",
    "tests/crtstudy/api/test_models.py",
    "tests/crtstudy/dashboard/test_downloads.py",
    "tests/crtstudy/dashboard/test_evaluations.py",
    "tests/crtstudy/demo/test_pictures.py",
    "tests/inference/",
)
# These test the statistics, or what is written of them. The others make do with few resamples.
OF_STATISTICS = (
    "tests/analysis/methods/",
    "tests/analysis/report/",
    "tests/analysis/test_edge_cases.py",
    "tests/analysis/test_outputs.py",
    "tests/crtstudy/test_analyze.py::test_scenes",
    "tests/releases/",
)


class BothEndsScheduling(LoadFileScheduling):
    """One worker takes files from the end, and so uses the cores while the others wait."""

    def _assign_work_unit(self, node):
        if node is self.nodes[-1]:
            self.workqueue.move_to_end(next(reversed(self.workqueue)), last=False)
        super()._assign_work_unit(node)


def pytest_xdist_make_scheduler(config, log):
    if config.getoption("dist") == "loadfile":
        return BothEndsScheduling(config, log)


def pytest_configure(config):
    purpose = "reads a report's figures, which are blank in all other tests"
    config.addinivalue_line("markers", f"figures: {purpose}")


def pytest_xdist_auto_num_workers(config):
    """One more than there are cores, since many tests wait for a browser or a server."""
    return int(os.environ.get("PYTEST_XDIST_AUTO_NUM_WORKERS") or _count_cores() + 1)


def _count_cores():
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()


def pytest_runtest_setup(item):
    # Late, or every run would wait for xdist's controller to import SciPy and matplotlib.
    from tests.support.analyses import draw_figures, resample_fully

    if item.get_closest_marker("realdata") and not DATA.is_dir():
        pytest.skip("the real data is not beside this checkout")
    draw_figures(item.get_closest_marker("figures"))
    resample_fully(item.nodeid.startswith(OF_STATISTICS))


def pytest_addoption(parser):
    purpose = "run the tests of the database, but not the browser's, on a throwaway PostgreSQL"
    parser.addoption("--postgres", action="store_true", help=purpose)
    parser.addoption("--all", action="store_true", help="also run the tests marked slow")


@pytest.hookimpl(wrapper=True)
def pytest_collection():
    """What collecting imports lives for good, so looking for garbage in it is wasted."""
    gc.disable()
    try:
        return (yield)
    finally:
        gc.freeze()
        gc.enable()


def pytest_collectstart(collector):
    # Hypothesis would take seconds to parse every loaded module for constants to try, and a seeded
    # test's examples would depend on which tests ran before it.
    if collector is collector.session:
        target = "hypothesis.internal.conjecture.providers.is_local_module_file"
        mock.patch(target, lambda path: False).start()


@pytest.hookimpl(trylast=True)
def pytest_collection_modifyitems(config, items):
    items.sort(key=lambda item: sum(ORDER[path] for path in ORDER if item.nodeid.startswith(path)))
    items.sort(key=lambda item: item.nodeid.startswith(WITH_TORCH))
    if config.getoption("postgres"):
        _select(config, items, _is_of_database)
    if _is_quick(config):
        _select(config, items, lambda item: not item.get_closest_marker("slow"))


def pytest_report_header(config):
    if _is_quick(config):
        return "The slow tests are left out. Add --all to run them too."


def _is_quick(config):
    return not (config.getoption("all") or config.getoption("file_or_dir"))


def _select(config, items, keep):
    config.hook.pytest_deselected(items=[item for item in items if not keep(item)])
    items[:] = filter(keep, items)


def _is_of_database(item):
    fixtures = set(item.fixturenames)
    uses_it = item.get_closest_marker("django_db") or fixtures & {"db", "transactional_db"}
    return uses_it and not fixtures & {"browser", "live_server"}


@pytest.fixture(scope="session")
def migrated_database(tmp_path_factory, worker_id, django_db_blocker):
    """An empty SQLite database to copy. It is made as a restore makes one, once in a run."""
    from crtstudy.backups.database import rebuild_tables

    folder = tmp_path_factory.getbasetemp()
    path = (folder if worker_id == "master" else folder.parent) / "migrated.sqlite3"
    with path.with_suffix(".lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not path.exists():
            draft = folder / "migrating.sqlite3"
            with django_db_blocker.unblock(), use_database(f"sqlite:///{draft}"):
                rebuild_tables(MigrationLoader(None).graph.nodes)
                call_command("migrate", verbosity=0)
            draft.rename(path)
    return path


@pytest.fixture(scope="session")
def make_home(migrated_database):
    """Makes a data folder with a migrated database, for tests that are not of the first start."""

    def make_home(home):
        home.mkdir()
        shutil.copy(migrated_database, home / "db.sqlite3")
        return home

    return make_home


@pytest.fixture(scope="session")
def django_db_keepdb(request, django_db_keepdb):
    return django_db_keepdb or _uses_sqlite(request.config)


def _uses_sqlite(config):
    return not config.getoption("postgres") and "sqlite" in settings.DATABASES["default"]["ENGINE"]


@pytest.fixture(scope="session")
def django_db_modify_db_settings(request):
    if request.config.getoption("postgres"):
        with run_postgres() as url, use_database(url):
            yield
        return
    request.getfixturevalue("django_db_modify_db_settings_parallel_suffix")
    if _uses_sqlite(request.config):
        target = settings.DATABASES["default"]["TEST"]["NAME"]
        shutil.copy(request.getfixturevalue("migrated_database"), target)
    yield


@pytest.fixture(scope="module", autouse=True)
def quick_collections():
    """statsmodels collects garbage at each Holm correction, and would walk all of torch."""
    gc.collect(1)
    gc.freeze()
