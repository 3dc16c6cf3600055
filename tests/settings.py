"""The product's settings, with a data folder that is thrown away after the run."""

import atexit
import os
import secrets
import shutil
import tempfile
from pathlib import Path

import platformdirs

_home = tempfile.mkdtemp(prefix="crtstudy-tests-")
atexit.register(shutil.rmtree, _home, ignore_errors=True)
os.environ["CRTSTUDY_HOME"] = _home
# Tests open other databases too, which must not decide whether this process gets a key.
Path(_home, "secret-key").write_text(secrets.token_urlsafe(50))
# A researcher's own database, broker and bucket must never be what the tests write to.
os.environ["DATABASE_URL"] = os.environ.get("CRTSTUDY_TEST_DATABASE_URL", "")
os.environ["CELERY_BROKER_URL"] = ""
os.environ["CRTSTUDY_S3_BUCKET"] = ""
# No test may reach the real Prolific. With no address, a call is refused before it connects.
os.environ["CRTSTUDY_PROLIFIC_URL"] = "none"
os.environ["AWS_EC2_METADATA_DISABLED"] = "true"
os.environ.pop("CRTSTUDY_PUBLIC_URL", None)
if "PYTEST_XDIST_WORKER" in os.environ:
    # There is a process for each core already.
    os.environ.setdefault("OMP_NUM_THREADS", "1")
# Huge pages, for torch and for the processes to come: the kernel hands them out in half the time.
os.environ.setdefault("GLIBC_TUNABLES", "glibc.malloc.hugetlb=1:glibc.malloc.top_pad=16777216")
os.environ.setdefault("THP_MEM_ALLOC_ENABLE", "1")
# Playwright keeps an event loop in the tests' thread, which Django would take for async code.
os.environ["DJANGO_ALLOW_ASYNC_UNSAFE"] = "true"

from crtstudy.settings import *  # noqa: E402, F403
from crtstudy.settings import DATABASES  # noqa: E402

# Kept between runs, so that WordNet is fetched once.
WORDNET_FOLDER = Path(platformdirs.user_data_dir("crtstudy")) / "wordnet"
# A heartbeat has a connection of its own, which would wait for the test's transaction to end.
JOB_HEARTBEAT_SECONDS = 600
# Otherwise each test's client would first list every static file.
WHITENOISE_AUTOREFRESH = True
PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher"]
if "sqlite" in DATABASES["default"]["ENGINE"]:
    # A file, because an in-memory database has none of the locking that the product relies on.
    DATABASES["default"]["TEST"] = {"NAME": str(Path(_home) / "test.sqlite3")}
    # No test cuts the power, so none need wait for the disk.
    DATABASES["default"]["OPTIONS"]["init_command"] += "PRAGMA synchronous=OFF;"
    # A test sends more kinds of statement than the usual 128, so each would be parsed again.
    DATABASES["default"]["OPTIONS"]["cached_statements"] = 4096
