"""A researcher, and a small study that a simulated crowd has answered."""

import re

from accounts.access import find_own_team
from accounts.people import create_researcher
from analysis.folder.exporting import pack_study
from analysis.versions import start_analysis
from annotation.datasets.packing import stream_zip
from annotation.studies.lifecycle import change_state, create_study, start_design
from annotation.studies.models import Study
from annotation.studies.plans import Plan
from crtstudy.demo.crowd import simulate_crowd
from crtstudy.demo.vocabulary import Words
from tests.support.jobs import run_jobs
from tests.support.studies import make_dataset

WORDS = {
    "dhole": Words("dhole", "fox", "fox"),
    "red fox": Words("red fox", "fox", "fox"),
    "siamang": Words("siamang", "monkey", "monkey"),
    "bolete": Words("bolete", "mushroom", "mushroom"),
}
SMALL_PLAN = Plan(batch_categories=4, batch_images=3, observations=8)


def make_researcher(name="researcher"):
    user, _ = create_researcher(name)
    return user, find_own_team(user)


def make_draft(team, populations=("everyone",), plan=SMALL_PLAN):
    dataset = make_dataset(team, categories=WORDS, images=3)
    study = create_study(dataset, "Wildlife study", dict.fromkeys(populations, "en"))
    start_design(study, plan)
    run_jobs()
    study.refresh_from_db()
    return study


def make_answered_study(team, people=6, populations=("everyone",)):
    """Its people call the dhole and the red fox "fox". Two of eight slots are still free."""
    study = make_draft(team, populations)
    change_state(study, Study.State.RUNNING)
    for population in study.populations.all():
        simulate_crowd(population, people, WORDS, expertise=0)
    return study


def make_analysed_study(team, **options):
    study = make_answered_study(team, **options)
    start_analysis(study)
    run_jobs()
    return study


def read_text(response):
    """What a page says, without its markup."""
    return " ".join(re.sub(r"<[^>]*>", " ", response.text).split())


def write_study_zip(study, target):
    target.writelines(stream_zip(pack_study(study)))
