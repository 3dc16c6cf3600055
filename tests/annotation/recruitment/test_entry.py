"""Coming from a platform, coming back, and previews."""

import io
import zipfile

import pytest
from django.apps import apps
from django.core import serializers
from django.test import Client

from accounts.models import Try
from annotation.recruitment.links import build_entry_url, build_preview_url
from annotation.recruitment.models import Claim, Participant
from annotation.recruitment.platforms import PLATFORM_PRESETS, set_platform
from annotation.recruitment.progress import measure_population_progress
from annotation.recruitment.records import list_answer_records
from annotation.recruitment.tallies import update_tally
from annotation.recruitment.texts import set_texts
from annotation.recruitment.withdrawal import erase_participant
from annotation.studies.models import LabelSet, Study
from annotation.studies.slots import read_batches, write_batches
from tests.support.participant_client import ParticipantClient, entry_path, make_answer
from tests.support.researchers import write_study_zip
from tests.support.studies import launch, make_draft, make_running_study

pytestmark = pytest.mark.django_db
SECRET = "ab" * 16


@pytest.fixture
def population():
    return make_running_study(tasks=("naming",)).populations.get()


def test_the_url_to_paste_holds_the_platforms_placeholders(population):
    address = f"http://127.0.0.1:8000/p/join/{population.entry_key}"
    queries = {
        "prolific": "?PROLIFIC_PID={{%PROLIFIC_PID%}}&SESSION_ID={{%SESSION_ID%}}"
        "&STUDY_ID={{%STUDY_ID%}}",
        "sona": "?id=%SURVEY_CODE%",
        "clickworker": "",
    }
    for preset, query in queries.items():
        set_platform(population, PLATFORM_PRESETS[preset])
        assert build_entry_url(population) == address + query
    assert population.entry_key not in build_preview_url(population)


def test_a_get_starts_nothing(client, population):
    for address in (f"{entry_path(population)}/?id=anna", build_preview_url(population)):
        assert "Welcome" in client.get(address).text
        assert client.head(address).status_code == 200
    assert not Participant.with_previews.exists() and not client.cookies


@pytest.mark.parametrize(
    "query",
    ["", "id=", "id=%SURVEY_CODE%", "id={{%PROLIFIC_PID%}}", "id=[ID]", "id=%00", "id==1+1"],
)
def test_a_missing_or_unfilled_id_gets_a_page_that_says_so(client, population, query):
    for send in (client.get, client.post):
        response = send(f"{entry_path(population)}?{query}")
        assert response.status_code == 400 and "Your id is missing" in response.text
    assert not Participant.objects.exists()


def test_an_id_that_was_appended_after_its_placeholder_is_found(population):
    assert (
        ParticipantClient.arrive(population, "id=%SURVEY_CODE%&id=42").participant.platform_id
        == "42"
    )


def test_a_second_click_or_a_return_from_the_same_browser_gives_the_personal_link(population):
    first, again = (
        ParticipantClient.arrive(population, "id=anna", secret=SECRET) for _ in range(2)
    )
    assert first.link == again.link == f"/p/{first.participant.token}/"
    assert ParticipantClient.arrive(population, "id=ben", secret=SECRET).link != first.link
    assert Claim.objects.count() == 2


def test_one_person_takes_one_slot_in_all_of_a_studys_populations():
    north, south = launch(make_draft(populations=("north", "south"))).populations.all()
    first = ParticipantClient.arrive(north, "id=Anna")
    assert "Welcome back" in Client().get(f"{entry_path(south)}?id=anna").text
    assert ParticipantClient.arrive(south, "id=anna").participant == first.participant
    assert Claim.objects.get().slot.population == north

    # The platform would take the code as a second submission.
    code = first.complete().look().context["exit"].code
    again = Client().post(f"{entry_path(south)}?id=anna", follow=True).text
    assert "taken part before" in again and code not in again
    assert code in ParticipantClient.arrive(north, "id=anna").look().text


def test_someone_who_has_left_is_not_promised_to_go_on(population):
    anna, entry = (
        ParticipantClient.arrive(population, "id=anna"),
        f"{entry_path(population)}?id=anna",
    )
    assert "go on from where you stopped" in Client().get(entry).text
    anna.complete().submit("withdraw")
    assert "Your part in this study has ended" in Client().get(entry).text


def test_the_same_number_on_two_platforms_is_two_people():
    north, south = launch(make_draft(populations=("north", "south"))).populations.all()
    set_platform(north, PLATFORM_PRESETS["sona"])
    set_platform(south, PLATFORM_PRESETS["clickworker"])
    ParticipantClient.arrive(north, "id=1234")
    ParticipantClient.arrive(south, "user_id=1234")
    assert Claim.objects.count() == 2


def test_the_id_alone_goes_on_but_cannot_read_change_or_withdraw(population):
    owner = ParticipantClient.arrive(population, "id=anna")
    answered, *rest = (item["id"] for item in owner.list_items())
    owner.post("answers", {"answers": [make_answer(answered, {"label": "private"})]})
    owner.submit("comment", text="private too")

    other = ParticipantClient.arrive(population, "id=anna")
    assert [item["id"] for item in other.list_items()] == rest
    for page in (other.look(), other.look("help"), other.look("withdraw")):
        assert "private" not in page.text and owner.participant.token not in page.text
    receipt = other.post("answers", {"answers": [make_answer(answered, {"label": "x"}, 2)]}).json()
    assert "another browser" in receipt["refused"][0]["reason"] and not receipt["sequences"]
    assert other.submit("withdraw").status_code == 403

    assert "private" in owner.look().text
    other.finish_task()
    assert owner.participant.status == "counted"
    labels = [record.value["label"] for record in list_answer_records(population.study.tasks.get())]
    assert sorted(labels) == ["fox", "fox", "fox", "private"]


def test_coming_back_after_the_end_shows_the_same_code_even_when_the_study_is_closed(population):
    code = ParticipantClient.arrive(population, "id=anna").complete().look().context["exit"].code
    Study.objects.update(state="closed")
    assert code in ParticipantClient.arrive(population, "id=anna").look().text


def dump_database():
    rows = [row for model in apps.get_models() for row in model._base_manager.all()]
    return serializers.serialize("json", rows)


def test_an_erased_person_leaves_only_a_hash_and_cannot_come_back(client):
    study = make_draft(tasks=("naming",))
    population = study.populations.get()
    set_texts(population, "May we?", {})
    launch(study)
    update_tally()
    before = dump_database()
    visitor = ParticipantClient.arrive(population, "id=anna", consent="yes").complete()
    visitor.submit("comment", text="Hello")
    assert "anna" in dump_database() and "127.0.0.1" not in dump_database()
    erase_participant(visitor.participant)

    assert "taken part before" in client.post(f"{entry_path(population)}?id=anna", follow=True).text
    assert visitor.look().status_code == 404 and "anna" not in dump_database()
    population.identities.get().delete()
    # It counts arrivals from a group of addresses, for ten minutes.
    Try.objects.get().delete()
    Study.objects.update(recounted_at=None)
    update_tally()
    assert dump_database() == before


def test_those_of_a_study_cannot_join_its_follow_up_and_get_a_way_back(client, population):
    later = make_running_study(population.study.dataset, ("naming",))
    later.source = LabelSet.objects.create(study=population.study, version=1)
    later.save()
    fresh = later.populations.get()
    set_platform(fresh, PLATFORM_PRESETS["prolific"])
    ParticipantClient.arrive(population, "id=anna")
    page = client.post(f"{entry_path(fresh)}?PROLIFIC_PID=anna", follow=True)
    assert "taken part before" in page.text and "return the study" in page.text
    assert ParticipantClient.arrive(fresh, "PROLIFIC_PID=ben").participant.state == "started"
    assert fresh.participants.count() == 1
    assert "taken part before" in client.get(f"{entry_path(population)}?id=ben").text

    # Someone who found no place has seen nothing, and gets none once the study is closed.
    waiter = ParticipantClient.arrive(population, "id=dora").participant
    Participant.objects.filter(pk=waiter.pk).update(state="no_place")
    Claim.objects.filter(participant=waiter).delete()
    assert "taken part before" in client.get(f"{entry_path(fresh)}?PROLIFIC_PID=dora").text
    Study.objects.filter(pk=population.study_id).update(state="closed")
    assert "Welcome" in client.get(f"{entry_path(fresh)}?PROLIFIC_PID=dora").text

    # A platform may add the id to a personal link.
    holder = ParticipantClient(later)
    assert "taken part before" in holder.submit("start?PROLIFIC_PID=anna").text
    assert holder.participant.state == "invited"
    holder.submit("start?PROLIFIC_PID=cleo")
    assert holder.participant.state == "started" and "cleo" not in dump_database()


def test_a_preview_runs_on_a_draft_counts_nowhere_and_does_not_block_a_new_design():
    study = make_draft()
    population = study.populations.get()
    set_platform(population, PLATFORM_PRESETS["prolific"])
    under_way, finished = (
        ParticipantClient.preview(population),
        ParticipantClient.preview(population).complete(),
    )
    under_way.answer_all({"group": 1})
    page = finished.submit("comment", text="Looks fine")
    assert "PREVIEW" in page.text and "prolific.com" not in page.text

    (progress,) = measure_population_progress(study)
    assert (progress.counted, progress.under_way, progress.unused_links) == (0, 0, 0)
    assert not Claim.objects.exists() and not population.participants.exists()
    write_study_zip(study, export := io.BytesIO())
    with zipfile.ZipFile(export) as archive:
        assert "comments.csv" not in archive.namelist()
        for table in ("participants", "grouping", "naming"):
            assert len(archive.read(f"{table}.csv").splitlines()) == 1
    write_batches(study, read_batches(study))
    assert not Participant.with_previews.exists()


def test_only_a_preview_can_skip_a_task(population):
    assert "Thank you" in ParticipantClient.preview(population).submit("skip/0").text
    assert "Part 1 of 1" in ParticipantClient.arrive(population, "id=anna").submit("skip/0").text


def test_a_draft_without_a_design_has_no_preview_yet(client):
    population = make_draft().populations.get()
    Study.objects.update(design=None)
    assert "nothing to preview" in client.post(build_preview_url(population)).text
    assert not Participant.with_previews.exists()
