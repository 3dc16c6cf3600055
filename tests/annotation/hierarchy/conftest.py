import pytest

from accounts.models import Team
from annotation.hierarchy.instruments import create_example
from annotation.lexicon import ensure_wordnet


@pytest.fixture
def wordnet():
    ensure_wordnet()


@pytest.fixture
def hierarchy(db):
    return create_example(Team.objects.create(name="Lab"))
