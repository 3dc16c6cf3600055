"""Headers, limits on tries, and what the logs leave out."""

import logging
from datetime import timedelta

import pytest
from django.core import mail
from django.db.models import F
from django.test import Client
from django.urls import reverse

from accounts import forms
from accounts.models import Try, User
from accounts.throttling import client_bucket
from annotation.recruitment.links import create_links
from crtstudy.dashboard.views.accounts import build_reset_link
from tests.support.participant_client import entry_path
from tests.support.site import run_command
from tests.support.studies import make_running_study

pytestmark = pytest.mark.django_db

PASSWORD = "seven green herons"
SCHOOL, HOME = "192.0.2.1", "192.0.2.2"


@pytest.fixture(autouse=True)
def steady_groups(settings):
    """With a random key, two addresses would now and then fall into one group."""
    settings.SECRET_KEY = "steady"


def sign_in(name, password, address=SCHOOL, path="/sign-in/"):
    return Client(REMOTE_ADDR=address).post(path, {"username": name, "password": password})


def let_time_pass():
    Try.objects.update(time=F("time") - timedelta(minutes=11))


def test_djangos_deployment_check_finds_nothing_behind_tls(tmp_path):
    arguments = ("check", "--deploy", "--fail-level=WARNING")
    variables = {"CRTSTUDY_PUBLIC_URL": "https://study.example", "DJANGO_ALLOW_ASYNC_UNSAFE": ""}
    run = run_command(tmp_path, *arguments, **variables)
    assert run.returncode == 0, run.stderr


def test_no_page_may_be_framed_or_names_itself_to_others(client):
    population = make_running_study().populations.get()
    dashboard, entry = client.get("/sign-in/"), client.get(entry_path(population) + "?id=a")
    for response in (dashboard, entry, client.get("/nowhere"), client.get("/admin/login/")):
        assert "default-src 'self'" in response["Content-Security-Policy"]
        assert "unsafe" not in response["Content-Security-Policy"]
        assert response["Referrer-Policy"] == "same-origin"
        assert response["Content-Security-Policy"].endswith("frame-ancestors 'none'")
        assert response["X-Frame-Options"] == "DENY"


def test_a_site_that_is_named_may_frame_participants_pages_only(client, settings):
    settings.FRAME_ANCESTORS = ["https://panel.example"]
    entry = client.get(entry_path(make_running_study().populations.get()) + "?id=a")
    assert client.get("/sign-in/")["Content-Security-Policy"].endswith("frame-ancestors 'none'")
    assert entry["Content-Security-Policy"].endswith("frame-ancestors https://panel.example")
    assert "X-Frame-Options" not in entry


@pytest.mark.parametrize("path", ["/sign-in/", "/admin/login/"])
def test_guessing_stops_after_ten_and_locks_out_nobody_else(path):
    for name in ("ada", "ben"):
        User.objects.create_superuser(name, password=PASSWORD)
    for _ in range(10):
        assert "too many" not in sign_in("ada", "guess", path=path).text
    assert "Wait 10 minutes" in sign_in("ada", PASSWORD, path=path).text
    assert sign_in("ben", PASSWORD, path=path).status_code == 302
    assert sign_in("ada", PASSWORD, HOME, path).status_code == 302
    let_time_pass()
    assert sign_in("ada", PASSWORD, path=path).status_code == 302


def test_right_passwords_never_count():
    User.objects.create_user("class", password=PASSWORD)
    assert {sign_in("class", PASSWORD).status_code for _ in range(15)} == {302}


def test_guesses_spread_over_names_or_addresses_stop_too(monkeypatch):
    monkeypatch.setattr(forms, "MAX_FAILURES_PER_CLIENT", 3)
    monkeypatch.setattr(forms, "MAX_FAILURES_PER_ACCOUNT", 3)
    by_name = [sign_in(f"user{n}", "guess") for n in range(4)]
    by_address = [sign_in("ada", "guess", f"198.51.100.{n}") for n in range(4)]
    for responses in (by_name, by_address):
        assert ["too many" in response.text for response in responses] == [False] * 3 + [True]


def test_a_mailbox_cannot_be_flooded_with_reset_links(client, settings):
    settings.SENDS_MAIL = True
    User.objects.create_user("ada", "ada@lab.example", PASSWORD)
    for _ in range(4):
        last = client.post(reverse("dashboard:forgotten"), {"email": "ada@lab.example"})
    assert len(mail.outbox) == 3
    assert "Wait 10 minutes" in last.text


def test_a_class_may_fill_a_study_from_one_address_but_a_flood_waits(settings):
    settings.EXTRA_ARRIVALS = 3
    population = make_running_study(slots=5).populations.get()

    def arrive(name, address=SCHOOL):
        return Client(REMOTE_ADDR=address).post(f"{entry_path(population)}?id={name}").status_code

    assert [arrive(f"pupil{n}") for n in range(10)] == [302] * 8 + [429] * 2
    assert population.participants.count() == 8
    assert arrive("pupil0") == arrive("stranger", HOME) == 302
    (invited,) = create_links(population, 1)
    Client(REMOTE_ADDR=SCHOOL).post(reverse("participant:start", args=[invited.token]))
    invited.refresh_from_db()
    # Not throttled, but the class holds every slot.
    assert invited.state == "no_place"
    let_time_pass()
    assert arrive("pupil9") == 302


def test_previews_are_limited_apart_from_people(client, settings):
    settings.EXTRA_ARRIVALS = 1
    population = make_running_study(slots=1).populations.get()
    preview = reverse("participant:preview", args=[population.preview_key])
    assert [client.post(preview).status_code for _ in range(3)] == [302, 302, 429]
    assert client.post(entry_path(population) + "?id=a").status_code == 302


def test_a_source_is_what_our_proxy_saw_and_not_what_the_sender_claims(rf, settings):
    def source(address, forwarded=None):
        headers = {"X-Forwarded-For": forwarded} if forwarded else {}
        return client_bucket(rf.get("/", REMOTE_ADDR=address, headers=headers))

    assert source(SCHOOL, HOME) == source(SCHOOL) == source(f"::ffff:{SCHOOL}") != source(HOME)
    assert source("2001:db8::1") == source("2001:db8::2") != source("2001:db8:0:1::1")
    settings.PROXIES = 1
    assert source("10.0.0.1", f"{HOME}, {SCHOOL}") == source(SCHOOL)
    settings.PROXIES = 2
    assert source("10.0.0.1", f"{HOME}, {SCHOOL}, 10.0.0.2") == source(SCHOOL)


@pytest.fixture
def read_log(caplog):
    """What was logged, as the product's own handler writes it."""
    (console,) = [handler for handler in logging.getLogger().handlers if handler.name == "console"]
    return lambda: "\n".join(map(console.format, caplog.records))


def test_a_crash_is_logged_with_its_place_and_without_the_token(monkeypatch, read_log):
    (person,) = create_links(make_running_study().populations.get(), 1)

    def crash(visit, query):
        raise ValueError(f"Key (token)=({visit.token}) already exists")

    monkeypatch.setattr("crtstudy.participant.pages.choose_page", crash)
    assert Client(raise_request_exception=False).get(f"/p/{person.token}/").status_code == 500
    assert "/p/[hidden]/" in read_log() and "in crash" in read_log()
    assert person.token not in read_log()


def test_other_secret_links_and_platform_ids_stay_out_of_the_log(read_log):
    reset = build_reset_link(User.objects.create_user("ada"), "beef05")
    secrets = ("beef01", "beef02", "beef03", "worker7", "beef04", reset.split("/")[-2])
    for path in (
        "/set-up/beef01/",
        "/invitations/beef02/",
        "/p/join/beef03?PROLIFIC_PID=worker7",
        "/sign-in/?next=%2Finvitations%2Fbeef04",
        reset,
    ):
        logging.getLogger("django.security.csrf").warning("Forbidden: %s", path)
    assert read_log().count("Forbidden") == 5
    assert [secret for secret in secrets if secret in read_log()] == []
