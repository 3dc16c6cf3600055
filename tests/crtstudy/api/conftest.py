import pytest
from django.core.cache import cache

from tests.support.researching import make_researcher
from tests.support.scripting import Script, furnish_team


@pytest.fixture
def researcher(db):
    # It holds the count of attempts to get a token.
    cache.clear()
    return make_researcher()


@pytest.fixture
def team(researcher):
    return researcher[1]


@pytest.fixture
def script(researcher):
    return Script(researcher[0])


@pytest.fixture
def ids(team):
    return furnish_team(team)
