import json
import textwrap
from argparse import ArgumentParser
from dataclasses import asdict
from typing import Any

from analysis.forecasts import describe_comparison_power, describe_scenario, list_comparison_powers
from analysis.methods.differences import describe_worse_power
from analysis.methods.subset import describe_left_out
from annotation.designs.crt import CRT_TASKS, MAX_COUNT, CrtPlan
from annotation.designs.proposals import propose
from annotation.designs.waves import WavesPlan
from annotation.recruitment.costs import CostAssumptionFields, CostAssumptions
from annotation.task_types import TASK_TYPES
from common.errors import UserError
from common.formatting import format_power
from common.limits import MAX_POPULATIONS
from crtstudy.management.base import ProductCommand

# Each option's type, its name in the help, its default, and what it means.
OPTIONS: dict[str, tuple[type, str, object, str]] = {
    "batch_categories": (int, "N", CrtPlan.batch_categories, "categories that one person sees"),
    "batch_images": (int, "N", CrtPlan.batch_images, "images of each that one person sees"),
    "category_effect": (float, "H", CrtPlan.category_effect, "Cohen's h for the categories"),
    "image_effect": (float, "W", CrtPlan.image_effect, "Cohen's w for the images"),
    "alpha": (float, "P", CrtPlan.alpha, "the significance level"),
    "power": (float, "P", CrtPlan.power, "the power wanted"),
    "minimum_success": (float, "P", CrtPlan.minimum_success, "the success rate to tell apart from"),
    "expected_success": (float, "P", CrtPlan.expected_success, "the success rate expected"),
    "available_images": (int, "N", None, "images that the dataset has in a category"),
    "chosen_categories": (int, "N", None, "use this many categories, not the computed number"),
    "chosen_images": (int, "N", None, "use this many images per category"),
    "observations": (int, "N", None, "use this many observations per image"),
    "populations": (int, "N", 1, "populations to compare, which share any budget"),
    "share_a": (float, "P", CrtPlan.share_a, "the share of one who put two categories together"),
    "share_b": (float, "P", CrtPlan.share_b, "that of another, which is to be told from it"),
}
# Those of them that mean something with a budget too.
SHARED_OPTIONS = ("available_images", "chosen_images", "populations")
ASSUMED_IMAGES = 50
WIDTH = 100
PAY = CostAssumptions(seconds=TASK_TYPES["grouping"].seconds_per_item)
BUDGET_OPTIONS: dict[str, tuple[type, str, object, str]] = {
    "pictures": (int, "N", None, "pictures for one person, in place of the proposed number"),
    "seconds": (float, "S", PAY.seconds, "for one picture in one task"),
    "other_minutes": (float, "M", PAY.other_minutes, "for consent, questions and practice"),
    "hourly_pay": (float, "PAY", PAY.hourly_pay, "what people are to earn"),
    "fee": (float, "PERCENT", PAY.fee, "the platform's fee"),
    "currency": (str, "CODE", PAY.currency, "only a label"),
}


class Command(ProductCommand):
    help = "Work out the images and people that a study needs, or what a budget buys."

    def add_arguments(self, parser: ArgumentParser) -> None:
        add = parser.add_argument
        add("--categories", type=int, required=True, metavar="N", help="in the whole dataset")
        add("--json", action="store_true", help="print JSON")
        add_money = parser.add_argument_group("the whole dataset, on a budget").add_argument
        add_money("--budget", type=float, metavar="MONEY", help="propose a study in waves")
        add_money("--tasks", nargs="+", choices=CRT_TASKS, help="in place of the proposed ones")
        for add_option, table in (add, OPTIONS), (add_money, BUDGET_OPTIONS):
            for name, (kind, metavar, default, meaning) in table.items():
                help_text = f"{meaning} (default: {default})" if default else meaning
                add_option(_flag(name), type=kind, metavar=metavar, default=default, help=help_text)

    def handle(self, **options: Any) -> None:
        if not 1 <= options["populations"] <= MAX_POPULATIONS:
            raise UserError(f"--populations must be from 1 to {MAX_POPULATIONS}.")
        has_budget = options["budget"] is not None
        unused = OPTIONS if has_budget else BUDGET_OPTIONS
        defaults = {name: row[2] for name, row in unused.items() if name not in SHARED_OPTIONS}
        for name, default in (defaults if has_budget else defaults | {"tasks": None}).items():
            if options[name] != default:
                raise UserError(
                    f"{_flag(name)} {'has no use with' if has_budget else 'needs'} --budget."
                )
        (self._propose if has_budget else self._size_sample)(options)

    def _size_sample(self, options: dict[str, Any]) -> None:
        from analysis.design import advise_on_comparison, compare_power
        from analysis.methods.power import compute_sample_sizes

        parameters = {name: options[name] for name in ("categories", *OPTIONS)}
        parameters["chosen_observations"] = parameters.pop("observations")
        populations = parameters.pop("populations")
        shares = {name: parameters.pop(name) for name in ("share_a", "share_b")}
        sizes = compute_sample_sizes(**parameters)
        shape = {name: parameters[name] for name in ("batch_categories", "batch_images", "power")}
        plan = CrtPlan(**shares, **shape)
        plan.check_limits()
        images = [sizes.images_per_category] * sizes.categories
        compared = compare_power(plan, images, sizes.observations, populations)
        if left_out := describe_left_out(sizes.categories, options["categories"]):
            self.write_note(f"{left_out} Use --budget to cover them all.")
        if options["json"]:
            power_keys = (
                {"comparison_power": compared.power, "worse_comparison_power": compared.worse}
                if compared
                else {}
            )
            self.write_line(json.dumps(asdict(sizes) | power_keys, indent=2))
            return
        for title, number, power in (
            ("Categories", sizes.categories, sizes.category_power),
            ("Images per category", sizes.images_per_category, sizes.image_power),
            ("Batches", sizes.batches, None),
            ("Observations per image", sizes.observations, sizes.observation_power),
            ("Participants", sizes.participants, None),
        ):
            power_text = f"   power {format_power(power)}" if power else ""
            self.write_line(f"{title:<24}{number:>6}{power_text}")
        if compared:
            text = (
                f"Each population needs that many, and {compared.viewers:,} of them see any one "
                f"pair of categories. If {compared.target}, the power to find that is "
                f"{format_power(compared.power)}. {describe_worse_power(compared.worse)}"
            )
            if compared.power < plan.power:
                text += f" {advise_on_comparison(plan, images, populations)}"
            self.write_line(f"\n{textwrap.fill(text, WIDTH)}")
        for note in sizes.notes:
            self.write_line(f"\n{note}")

    def _propose(self, options: dict[str, Any]) -> None:
        from analysis.methods.forecast.simulation import simulate_forecast

        sizes, plan, pay = _read_budget_options(options)
        proposal = propose(sizes, plan, pay, options["populations"])
        self.write_progress("Simulating studies")
        plan, cost = proposal.plan, proposal.cost
        forecast = simulate_forecast(describe_scenario(proposal))
        figures = {
            "categories": len(proposal.sizes),
            "images_per_category": plan.images_per_category,
            "pictures_per_person": plan.pictures,
            "participants_per_population": plan.people,
            "participants": cost.people,
            "minutes_per_person": cost.minutes,
            "reward_per_person": cost.reward,
            "total_cost": cost.cost,
        }
        if options["json"]:
            words = {"summary": forecast.summary, "assumptions": forecast.assumptions}
            rest = {
                "tasks": plan.tasks,
                "categories_left_out": len(sizes) - len(proposal.sizes),
                "budget_needed": proposal.budget_needed,
                **list_comparison_powers(proposal),
                "notes": proposal.notes,
                "assumptions": asdict(pay),
                "forecast": asdict(forecast) | words,
            }
            self.write_line(json.dumps(figures | rest, indent=2))
            return
        self.write_line(f"{'Tasks':<30}{', '.join(plan.tasks)}")
        for name, figure in figures.items():
            is_money = name in ("reward_per_person", "total_cost")
            text = f"{figure:,.2f} {pay.currency}" if is_money else f"{figure:,}"
            self.write_line(f"{name.replace('_', ' ').capitalize():<30}{text}")
        self.write_line(f"\n{textwrap.fill(f'By simulation: {forecast.summary}', WIDTH)}\n")
        for row in forecast.rows:
            self.write_line(f"{row.title:<30}{row.figure:>4}   {row.span}".rstrip())
        comparison = describe_comparison_power(proposal)
        for note in filter(None, (comparison, *proposal.notes, forecast.assumptions)):
            self.write_line(f"\n{textwrap.fill(note, WIDTH)}")


def _read_budget_options(
    options: dict[str, Any],
) -> tuple[dict[str, int], WavesPlan, CostAssumptions]:
    """Return the categories' sizes, the plan and the pay, within the limits that the page has."""
    for name in ("categories", "available_images"):
        if options[name] is not None and not 1 <= options[name] <= MAX_COUNT:
            raise UserError(f"{_flag(name)} must be from 1 to {MAX_COUNT:,}.")
    typed = {name: options[name] for name in asdict(PAY) if name in options}
    for name, errors in CostAssumptionFields(typed).errors.items():
        raise UserError(f"{_flag(name)}: {errors[0]}")
    plan = WavesPlan(
        options["budget"],
        tasks=tuple(task for task in CRT_TASKS if task in (options["tasks"] or ())),
        pictures=options["pictures"],
        images_per_category=options["chosen_images"],
    )
    plan.check_limits()
    if plan.tasks and "grouping" not in plan.tasks:
        raise UserError("--tasks must have grouping, from which waves are dealt.")
    size = options["available_images"] or max(ASSUMED_IMAGES, options["chosen_images"] or 0)
    return (
        dict.fromkeys(map(str, range(options["categories"])), size),
        plan,
        CostAssumptions(**typed),
    )


def _flag(name: str) -> str:
    return f"--{name.replace('_', '-')}"
