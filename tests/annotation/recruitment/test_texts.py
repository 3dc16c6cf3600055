from importlib import import_module

import pytest
from django.apps import apps
from django.conf import settings
from django.urls import reverse

from annotation.designs.drafts import copy_study
from annotation.designs.populations import set_default_consent
from annotation.prolific.listings import read_listing
from annotation.recruitment.links import build_preview_url
from annotation.recruitment.models import Consent
from annotation.recruitment.texts import default_consent_template, render_consent
from annotation.studies.models import Population
from tests.support.api import Script
from tests.support.jobs import run_jobs
from tests.support.participant_client import ParticipantClient
from tests.support.researchers import make_draft, make_researcher
from tests.support.studies import launch

# 3 minutes, and 12 pictures in 3 tasks at 5 seconds each.
INTRODUCTION = "This study is run by Vision lab and takes about 6 min. Contact: lab@example.org"


@pytest.fixture
def user(db):
    user, team = make_researcher()
    user.email, team.name = "lab@example.org", "Vision lab"
    user.save()
    team.save()
    return user


@pytest.fixture
def study(user):
    study = make_draft(user.memberships.get().team)
    set_default_consent(study)
    return study


def test_people_agree_to_a_text_that_names_the_team_a_contact_and_the_minutes(client, study):
    assert INTRODUCTION in client.get(build_preview_url(study.populations.get()), follow=True).text
    visitor = ParticipantClient(launch(study))
    study.team.name = "Renamed since"
    study.team.save()
    assert INTRODUCTION in visitor.look().text
    client.post(visitor.look().context["action"], {"consent": "yes"})
    assert Consent.objects.get().text.startswith(INTRODUCTION)


def test_the_launch_page_the_consent_prolific_and_the_pay_share_whole_minutes(client, user, study):
    # 3 minutes and 36 × 2 s are 4.2.
    study.assumptions = {"seconds": 2}
    study.save()
    client.force_login(user)
    page = client.get(reverse("dashboard:study", args=[study.pk])).text
    assert "≈ 5<" in page and "about 5 min" in page and "0.75 a person" in page
    listing = read_listing(study.populations.get())
    assert (listing.minutes, str(listing.reward)) == (5, "0.75")


def test_an_address_that_is_kept_private_is_not_named(user, study):
    user.is_contact = False
    user.save()
    text = launch(study).populations.get().consent
    assert "Contact: the site or person that sent you this link" in text and "@" not in text


def test_a_copy_states_its_own_minutes(study):
    copy = copy_study(launch(study))
    run_jobs()
    copy.refresh_from_db()
    copy.assumptions = {"seconds": 10}
    assert "about 9 min" in render_consent(copy.populations.get())


def test_the_apis_launch_returns_the_checklists_warnings(user, study):
    script, path = Script(user), f"studies/{study.pk}"
    population = script.list(f"{path}/populations/")[0]
    assert population["consent"].startswith(INTRODUCTION)
    script.call("PATCH", f"{path}/populations/{population['id']}/", consent=population["consent"])
    assert "{minutes}" in study.populations.get().consent

    checks = script.get(f"{path}/checklist/")["checks"]
    warnings = script.post(f"{path}/state/", state="running")["warnings"]
    assert "Nobody has tried this design as “everyone”." in warnings
    assert warnings == [problem for check in checks for problem in check["problems"]]
    assert script.post(f"{path}/state/", state="paused")["warnings"] == []


@pytest.mark.parametrize("language", dict(settings.LANGUAGES))
def test_the_first_releases_default_is_completed_in_drafts_alone(study, language):
    launched, old = (
        launch(make_draft(study.team)),
        default_consent_template(language).partition("\n\n")[2],
    )
    Population.objects.update(consent=old, consent_template="")
    migration = import_module("annotation.studies.migrations.0003_complete_default_consent")
    migration.complete_default_consent(apps, None)
    assert launched.populations.get().consent == old
    for draft in (study, copy_study(launched)):
        assert draft.populations.get().consent == default_consent_template(language)
