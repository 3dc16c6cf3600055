"""What a browser sends from the design forms."""

from dataclasses import asdict

from annotation.studies.lifecycle import CRT_TASKS
from annotation.studies.plans import Plan


def describe_populations():
    populations = {"TOTAL_FORMS": 2, "INITIAL_FORMS": 1, "0-name": "everyone"}
    populations |= {"0-language": "en", "1-language": "en"}
    return {f"populations-{name}": value for name, value in populations.items()}


def describe_plan(**changes):
    plan = {name: value for name, value in asdict(Plan()).items() if value is not None}
    return plan | describe_populations() | {"name": "Mine", "seed": 0, "tasks": CRT_TASKS} | changes
