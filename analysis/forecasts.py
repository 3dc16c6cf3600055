"""The forecast for a proposal: simulated in a job, and kept with the dataset."""

import hashlib
import json
from dataclasses import asdict, dataclass
from typing import Any

from analysis.methods.differences import (
    CARELESS,
    SWEPT_CATEGORIES,
    WORSE_CARELESS,
    describe_target,
    describe_worse_power,
)
from analysis.methods.forecast.outlook import Forecast, Scenario
from analysis.models import StoredForecast
from annotation.datasets.models import Dataset
from annotation.designs.proposals import Proposal
from annotation.designs.waves import Waves
from annotation.recruitment.costs import max_surplus
from annotation.studies.models import Study
from common.errors import UserError
from common.formatting import format_power
from jobs.models import OPEN_STATES, STOPPED_STATES, Job
from jobs.queue import list_jobs, start_job
from jobs.runner import Attempt

JOB_KIND = "forecast_study"
FORECASTS_KEPT = 100
ENOUGH_POWER = 0.8


@dataclass(frozen=True)
class ForecastStatus:
    """A `forecast`, or the `error` that stopped its job. With neither, ask again shortly."""

    forecast: Forecast | None = None
    error: str = ""


def describe_scenario(proposal: Proposal) -> Scenario:
    """Return one population's study at its full size, less the people who may not count."""
    plan = proposal.plan
    assert plan.people and plan.pictures and plan.images_per_category
    return Scenario(
        tuple(proposal.sizes.values()),
        plan.people - max_surplus(plan.people),
        plan.pictures,
        plan.images_per_category,
        "naming" in plan.tasks,
    )


def find_comparison_power(proposal: Proposal, careless: float = CARELESS) -> float | None:
    """Return a proposal's power to find that two populations differ, or None if it has only one."""
    scenario = describe_scenario(proposal)
    assert proposal.plan.people
    if (populations := proposal.cost.people // proposal.plan.people) < 2 or len(scenario.sizes) < 2:
        return None
    # It loads SciPy, which a web worker that only saves answers must not pay for.
    from analysis.methods.differences.power import compute_waves_power

    sizes = [min(size, scenario.images_per_category) for size in scenario.sizes]
    return compute_waves_power(sizes, scenario.people, scenario.pictures, populations, careless)


def list_comparison_powers(proposal: Proposal) -> dict[str, float | None]:
    """Return that power and a worse crowd's, by their keys in a design and in the API."""
    return {
        "comparison_power": find_comparison_power(proposal),
        "worse_comparison_power": find_comparison_power(proposal, WORSE_CARELESS),
    }


def describe_comparison_power(proposal: Proposal) -> str:
    """Return a sentence on a proposal's power to compare its populations, or "" if it has one."""
    if (power := find_comparison_power(proposal)) is None:
        return ""
    figure = f"about {format_power(power)}" if power >= 0.01 else "under 0.01"
    text = f"If {describe_target()}, the power to find that is {figure}."
    if power >= 0.01:
        text += f" {describe_worse_power(find_comparison_power(proposal, WORSE_CARELESS) or 0)}"
    if len(proposal.sizes) > SWEPT_CATEGORIES:
        text += (
            " Among so many categories not every pair is shown, so that holds for two that people "
            "name differently. It is higher if they give the two one name."
        )
    return text if power >= ENOUGH_POWER else f"{text} {_advise_on_comparison(proposal)}"


def find_forecast(dataset: Dataset, proposal: Proposal) -> ForecastStatus:
    """Return a proposal's forecast as far as there is one, and start nothing."""
    scenario = _write_scenario(proposal)
    if stored := dataset.forecasts.filter(digest=_digest(scenario)).first():
        return ForecastStatus(Forecast.from_values(stored.outcome))
    stopped = list_jobs(dataset).filter(kind=JOB_KIND, state__in=STOPPED_STATES, dismissed=False)
    errors = (job.error for job in stopped if job.arguments["scenario"] == scenario)
    return ForecastStatus(error=next(errors, ""))


def request_forecast(dataset: Dataset, proposal: Proposal) -> ForecastStatus:
    """Return a proposal's forecast as far as there is one, and see that it gets simulated.

    A dataset has one such job at a time, so that trying many budgets can't fill the queue.
    """
    status = find_forecast(dataset, proposal)
    under_way = list_jobs(dataset).filter(kind=JOB_KIND, state__in=OPEN_STATES)
    if status == ForecastStatus() and not under_way.exists():
        title, scenario = f"Simulate a study of {dataset}", _write_scenario(proposal)
        start_job(JOB_KIND, dataset, title, dataset_id=dataset.pk, scenario=scenario)
    return status


def propose_draft(study: Study) -> Proposal:
    """Return what the budget of a draft in waves buys."""
    if study.kind != Waves.name or study.launched_at or study.imported:
        raise UserError("Only a draft of a study in waves has a proposal.")
    kind = Waves(study)
    return kind.propose(kind.read_plan(), study.crowd.count())


def forecast_study(attempt: Attempt, dataset_id: int, scenario: dict[str, Any]) -> None:
    """Simulate a scenario and store its forecast, as a job."""
    from analysis.methods.forecast.simulation import simulate_forecast

    forecast = simulate_forecast(Scenario(**scenario), attempt.report_progress)
    dataset = Dataset.objects.get(pk=dataset_id)
    with attempt.finishing():
        StoredForecast.objects.update_or_create(
            dataset=dataset, digest=_digest(scenario), defaults={"outcome": asdict(forecast)}
        )
        dataset.forecasts.filter(pk__in=dataset.forecasts.order_by("-pk")[FORECASTS_KEPT:]).delete()
        done = list_jobs(dataset).filter(kind=JOB_KIND, state=Job.State.DONE)
        done.exclude(pk=attempt.job_id).delete()


def _advise_on_comparison(proposal: Proposal) -> str:
    from analysis.methods.differences.power import count_comparable_categories

    scenario = describe_scenario(proposal)
    assert proposal.plan.people
    sizes = [min(size, scenario.images_per_category) for size in scenario.sizes]
    populations = proposal.cost.people // proposal.plan.people
    count = count_comparable_categories(
        sizes, scenario.people, scenario.pictures, populations, ENOUGH_POWER
    )
    remedy = (
        f"study about {count} categories in which you expect one: with as many people, the power "
        f"is then {ENOUGH_POWER:.2f} or more"
        if count
        else "ask more people in each population"
    )
    return f"So finding no difference would say little. To look for one, {remedy}."


def _write_scenario(proposal: Proposal) -> dict[str, Any]:
    scenario = describe_scenario(proposal).scale_down()
    return asdict(scenario) | {"sizes": list(scenario.sizes)}


def _digest(scenario: dict[str, Any]) -> str:
    return hashlib.sha256(json.dumps(scenario, sort_keys=True).encode()).hexdigest()
