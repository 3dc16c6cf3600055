"""The two checks on a transform: against random merges, and by people's preference."""

from collections.abc import Iterator
from functools import partial

from analysis.methods.pipeline import PopulationFindings
from analysis.methods.preference import PairPreference, PreferenceResult
from analysis.report.blocks import Block, Caveats, Estimate, Figure, Paragraph, Table
from analysis.report.figures.scores import draw_random_transforms
from analysis.report.figures.survey import draw_preference
from analysis.report.phrases import HUMAN_SCORE_TITLES, format_participants, format_percent_with_ci
from common.formatting import pluralize


def build_baseline_section(population: PopulationFindings) -> Iterator[Block]:
    """Yield the transform's kappa against the kappas of random transforms."""
    if population.verification is None:
        return
    people = population.verification.people
    tests = {HUMAN_SCORE_TITLES["individual"]: people} if people else {}
    tests |= population.verification.models
    if sampled_tests := {name: test for name, test in tests.items() if test.draws}:
        yield Paragraph(
            "Merging any categories turns some wrong answers into right ones. So this transform is "
            "compared with random ones that merge the same number of categories. If it beats "
            "nearly all of them, it merges the categories that really are confused."
        )
        yield Figure(
            "random-transforms",
            "Kappa under random transforms and under this one.",
            partial(draw_random_transforms, sampled_tests),
        )
        rows = sampled_tests.values()
        random_kappas = [Estimate(test.random_mean, test.random_range) for test in rows]
        yield Table.from_columns(
            "random-transforms",
            "This transform against random ones.",
            [
                ("Who", "text", sampled_tests.keys()),
                ("Kappa", "number", [test.observed_kappa for test in rows]),
                ("Random kappa: mean and middle 95%", "number", random_kappas),
                ("Random transforms", "count", [test.draws for test in rows]),
                ("p", "p", [test.p_value for test in rows]),
            ],
            "p is the share of random transforms that do at least as well.",
        )
    subjects: dict[str, list[str]] = {}
    for name, test in tests.items():
        for caveat in test.caveats:
            subjects.setdefault(caveat, []).append(name)
    yield Caveats(
        [c if len(who) == len(tests) else f"{'; '.join(who)}: {c}" for c, who in subjects.items()]
    )


def build_preference_section(population: PopulationFindings) -> Iterator[Block]:
    """Yield how often people chose an image's new label over its old one."""
    result = population.preference
    if result is None:
        return
    if result.share is not None:
        yield Paragraph(
            f"{format_participants(result.participants)} chose between an image's old and new "
            f"label {pluralize(result.answers, 'time')}. They chose the new one in "
            f"{format_percent_with_ci(result.share, result.interval)}. The interval allows for "
            "each participant giving several answers."
        )
        caption = "How often the new label was chosen, with 95% intervals."
        yield Figure("preference", caption, partial(draw_preference, result))
        rows: list[PreferenceResult | PairPreference] = [result, *result.pairs]
        yield Table.from_columns(
            "preference",
            caption,
            [
                ("Old label", "text", ["all", *(pair.category for pair in result.pairs)]),
                ("New label", "text", ["all", *(pair.label for pair in result.pairs)]),
                ("Chose the new label", "share", [Estimate(r.share, r.interval) for r in rows]),
                ("Answers", "count", [row.answers for row in rows]),
                ("People", "count", [row.participants for row in rows]),
            ],
        )
    yield Caveats(result.caveats)
