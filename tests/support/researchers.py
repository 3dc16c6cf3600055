"""A researcher, and a small study that a simulated crowd has answered."""

import re

from accounts.access import get_owning_team
from accounts.users import create_researcher
from analysis.erasure import erase_and_scrub
from analysis.folder.export import export_study_files
from analysis.results import start_analysis
from annotation.designs.crt import CrtPlan
from annotation.designs.lifecycle import change_state
from annotation.recruitment.models import Participant
from annotation.studies.models import Study
from common.files import stream_zip
from crtstudy.demo.crowd import CategoryNames, simulate_crowd
from tests.support.jobs import run_jobs
from tests.support.snapshots import built_once
from tests.support.studies import make_crt_draft, make_dataset

WORDS = {
    "dhole": CategoryNames("dhole", "fox", "fox"),
    "red fox": CategoryNames("red fox", "fox", "fox"),
    "siamang": CategoryNames("siamang", "monkey", "monkey"),
    "bolete": CategoryNames("bolete", "mushroom", "mushroom"),
}
SMALL_PLAN = CrtPlan(batch_categories=4, batch_images=3, observations=8)


def erase_unpaid(person):
    Participant.objects.filter(pk=person.pk).update(payable=False)
    erase_and_scrub(person)


def make_researcher(name="researcher"):
    user, _ = create_researcher(name)
    return user, get_owning_team(user)


@built_once
def make_draft(team, populations=("everyone",), plan=SMALL_PLAN):
    dataset = make_dataset(team, categories=WORDS, images=3)
    study = make_crt_draft(dataset, "Wildlife study", dict.fromkeys(populations, "en"), plan)
    run_jobs()
    study.refresh_from_db()
    return study


@built_once
def make_answered_study(team, people=6, populations=("everyone",)):
    """Return a study whose people call the dhole and the red fox "fox". Two slots are free."""
    study = make_draft(team, populations)
    change_state(study, Study.State.RUNNING)
    for population in study.populations.all():
        simulate_crowd(population, people, WORDS, expertise=0)
    return study


@built_once
def make_analysed_study(team, **options):
    study = make_answered_study(team, **options)
    start_analysis(study)
    run_jobs()
    return study


def read_text(response):
    """Return what a page says, without its markup."""
    return " ".join(re.sub(r"<[^>]*>", " ", response.text).split())


def write_study_zip(study, target):
    target.writelines(stream_zip(export_study_files(study)))
