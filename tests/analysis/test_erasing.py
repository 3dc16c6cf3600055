import pytest
from django.core.files.storage import default_storage

from analysis.erasing import erase_everywhere
from analysis.models import Result
from analysis.versions import assess_freshness, count_lost, refresh_results, start_analysis
from annotation.recruitment.decisions import decide, withdraw
from annotation.recruitment.models import Answer, Participant
from tests.support.jobs import run_jobs
from tests.support.researching import make_answered_study, make_researcher
from tests.support.walking import answer_walks, make_walk_study

pytestmark = pytest.mark.django_db
OWN_WORDS = "my nieghbour zebedee"


@pytest.fixture
def study():
    """Its first participant typed something for every picture that nobody else did."""
    study = make_answered_study(make_researcher()[1])
    theirs = Answer.objects.filter(participant=Participant.objects.first())
    theirs.filter(item__task__kind="naming").update(value={"label": OWN_WORDS})
    start_analysis(study)
    run_jobs()
    return study


def find_traces(result, pseudonym):
    return {
        name
        for name in [*result.files, Result.BODY]
        if any(trace.encode() in result.read_file(name) for trace in (pseudonym, "zebedee"))
    }


@pytest.mark.parametrize("leave", [erase_everywhere, withdraw])
def test_someone_who_is_gone_leaves_no_trace_in_stored_results(study, leave):
    person, result = Participant.objects.first(), study.results.get()
    assert find_traces(result, person.pseudonym) == {"names.csv", "name-counts.csv"}
    rows = result.read_file("names.csv").count(b"\n")
    leave(person)
    refresh_results()
    result.refresh_from_db()
    assert find_traces(result, person.pseudonym) == set()
    assert result.read_file("names.csv").count(b"\n") == rows - 12
    assert set(default_storage.listdir(result.folder)[1]) <= {*result.files, Result.BODY}
    assert count_lost(result) == 1
    run_jobs()
    assert [(r.participants, count_lost(r)) for r in study.results.all()] == [(5, 0), (6, 1)]


def test_an_erased_walker_leaves_no_trace_in_stored_results():
    study = make_walk_study(make_researcher()[1], observations=3, piles=True)
    answer_walks(study)
    person = Participant.objects.first()
    for answer in Answer.objects.filter(participant=person, item__task__kind="piles"):
        Answer.objects.filter(pk=answer.pk).update(value=answer.value | {"label": OWN_WORDS})
    start_analysis(study)
    run_jobs()
    result = study.results.get()
    assert find_traces(result, person.pseudonym) == {"concept-counts.csv", "pile-names.csv"}
    erase_everywhere(person)
    assert find_traces(result, person.pseudonym) == set()
    assert result.read_file("pile-names.csv").count(b"\n") > 1


def test_an_exclusion_makes_a_result_stale_until_it_is_reversed(study):
    person, result = Participant.objects.first(), study.results.get()
    decide([person], usable=False)
    assert count_lost(result) == 1
    decide([person], usable=True)
    assert (count_lost(result), assess_freshness(study).new_people) == (0, 0)
