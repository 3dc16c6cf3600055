"""Real Chromium. A test that wants the site in this process also asks for `live_server`."""

import re
from collections import defaultdict
from unittest.mock import Mock
from urllib.parse import urlsplit

import pytest
from django.contrib.auth.management import create_permissions
from django.contrib.contenttypes.management import create_contenttypes
from django.contrib.contenttypes.models import ContentType
from django.core.management.sql import emit_post_migrate_signal
from django.db import connections
from django.db.models.signals import post_migrate
from playwright.sync_api import expect, sync_playwright

from tests.support.browser import CHROMIUM_FLAGS, LAPTOP, PATIENCE_MS, find_chromium, watch_errors

expect.set_options(timeout=PATIENCE_MS)


class Profile:
    """A browser context that serves one test after another, and keeps only its caches."""

    def __init__(self, browser, options):
        self.options, self.origins, self.blank_tab = options, set(), None
        self.context = context = browser.new_context(**options)
        context.set_default_timeout(PATIENCE_MS)
        self.errors = watch_errors(context)
        context.on("page", lambda page: page.on("framenavigated", self._note_origin))
        self.lasting_calls = []
        for owner, name in (
            (context, "add_init_script"),
            (context, "route"),
            (context, "close"),
            (context.clock, "install"),
        ):
            setattr(owner, name, spy := Mock(wraps=getattr(owner, name)))
            self.lasting_calls.append(spy)

    @property
    def is_reusable(self):
        return not any(spy.called for spy in self.lasting_calls)

    def close_tabs(self):
        """Close all tabs but a blank one, which keeps the renderer process alive."""
        if not self.blank_tab:
            self.blank_tab = self.context.new_page()
            self.devtools = self.context.new_cdp_session(self.blank_tab)
        for page in self.context.pages:
            if page is not self.blank_tab:
                page.close()

    def reset(self):
        """Forget all that the last test stored, and go online."""
        self.context.set_offline(False)
        self.context.clear_cookies()
        while self.origins:
            storage = {"origin": self.origins.pop(), "storageTypes": "local_storage,indexeddb"}
            self.devtools.send("Storage.clearDataForOrigin", storage)
        self.errors.clear()

    def _note_origin(self, frame):
        if (url := urlsplit(frame.url)).scheme in ("http", "https"):
            self.origins.add(f"{url.scheme}://{url.netloc}")


@pytest.fixture(scope="package")
def browser():
    # Not for the whole session: Playwright's event loop would stay in every later test's thread.
    chromium = find_chromium()
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=CHROMIUM_FLAGS)
        connections.close_all()


@pytest.fixture(scope="package", autouse=True)
def no_generated_rows(django_db_setup, django_db_blocker):
    """Django would write permissions and content types again after each test.

    The product's roles use no permissions, and the admin makes the content types that it needs.
    """
    receiver = {"dispatch_uid": "django.contrib.auth.management.create_permissions"}
    post_migrate.disconnect(**receiver)
    post_migrate.disconnect(create_contenttypes)
    yield
    post_migrate.connect(create_contenttypes)
    with django_db_blocker.unblock():
        # There are no tables if none of the chosen tests asked for the database.
        if connections["default"].introspection.table_names():
            emit_post_migrate_signal(verbosity=0, interactive=False, db="default")
        connections.close_all()
    post_migrate.connect(create_permissions, **receiver)


@pytest.fixture(autouse=True)
def no_cached_content_types():
    ContentType.objects.clear_cache()


@pytest.fixture
def expected_errors():
    """Patterns of console errors that this test provokes on purpose; append to it."""
    return []


@pytest.fixture(scope="package")
def idle_profiles(browser):
    """The profiles that earlier tests have left, by their options."""
    return defaultdict(list)


@pytest.fixture
def open_page(browser, idle_profiles, expected_errors, request):
    """Opens a page as a new person, given a context's options. A console error fails the test."""
    profiles = []
    is_slow = request.node.get_closest_marker("slow")
    motion = {"reduced_motion": "no-preference" if is_slow else "reduce"}

    def open_page(*, empty_cache=False, **options):
        options = LAPTOP | motion | options
        if (idle := idle_profiles[repr(options)]) and not (empty_cache or is_slow):
            profiles.append(idle.pop())
            profiles[-1].reset()
        else:
            profiles.append(Profile(browser, options))
        page = profiles[-1].context.new_page()
        if request.node.get_closest_marker("animated"):
            page.emulate_media(reduced_motion="no-preference")
        return page

    yield open_page
    for profile in profiles:
        if profile.is_reusable and not is_slow:
            profile.close_tabs()
            idle_profiles[repr(profile.options)].append(profile)
        else:
            profile.context.close()
    errors = [error for profile in profiles for error in profile.errors]
    unexpected = [e for e in errors if not any(re.search(p, e) for p in expected_errors)]
    assert not unexpected, "The browser's console has errors"


@pytest.fixture
def page(open_page):
    return open_page()
