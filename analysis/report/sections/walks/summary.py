"""A vTelos study's findings in plain sentences."""

from collections.abc import Iterator

from analysis.methods.findings import Findings, PopulationFindings
from analysis.methods.layouts import DIFFERENTIA, EXPERTS, LABELS
from analysis.methods.scoring.intervals import find_wilson_interval
from analysis.methods.scoring.wording import count_of
from analysis.methods.walks import WalkFindings
from analysis.methods.walks.caveats import NAMES
from analysis.report.sections.walks.flaws import FLAWS
from analysis.report.sections.walks.wording import REFERENCES, name_concepts, say_number
from analysis.report.wording import format_share, quote, say_list, say_p, say_people, say_share
from annotation.hierarchy.tree import DISCHARGED

PLACES = {name: f"{'among' if name == EXPERTS else 'in'} {NAMES[name]}" for name in NAMES}


def tell_walks(population: PopulationFindings, findings: Findings) -> Iterator[str]:
    found = population.walks
    if found is None:
        return
    simulated = findings.inputs.simulated_participants >= findings.everyone.participants
    yield _tell_result(found, say_people(found.participants, simulated))
    yield from _tell_agreement(found)
    yield from _tell_scores(found)
    yield from _tell_differentiae(found)
    if population is findings.everyone:
        yield from _tell_flaws(found)
    yield from _tell_cost(found)
    yield from _tell_piles(found)


def _tell_result(found: WalkFindings, people: str) -> str:
    labels = found.object_labels
    counts = {
        "discharged": (labels["concept"] == DISCHARGED).sum(),
        "disputed": labels["disputed"].sum(),
        "settled by the researchers": labels["settled"].sum(),
    }
    told = say_list(f"{n:,} {'is' if n == 1 else 'are'} {what}" for what, n in counts.items() if n)
    concepts = count_of(len(set(labels["concept"]) - {DISCHARGED, ""}), "concept")
    return (
        f"{people} classified {count_of(len(labels), 'object')} from "
        f"{count_of(labels['image'].nunique(), 'image')} into {concepts}. "
        + (f"Of the objects, {told}." if told else "No object is disputed.")
    )


def _tell_agreement(found: WalkFindings) -> Iterator[str]:
    alphas = [
        f"{say_number(group.alpha, group.intervals.get('alpha'))} {PLACES[name]}"
        for name, group in found.groups.items()
        if group.alpha is not None
    ]
    if alphas:
        yield f"Agreement on each object, as Krippendorff's alpha, is {say_list(alphas)}."
    gap = found.differences.get("alpha")
    if gap and gap.p_value is not None:
        verdict = (
            "These answers don't show that either arm agrees more"
            if gap.p_value >= 0.05
            else f"People agree {'more' if gap.difference > 0 else 'less'} with differentiae than "
            "with labels"
        )
        size = say_number(gap.difference, gap.interval)
        yield f"{verdict}: the difference in alpha is {size}, {say_p(gap.p_value)}."


def _tell_scores(found: WalkFindings) -> Iterator[str]:
    shares = [
        f"{say_share(scores.shares['correct'], scores.intervals['correct'])} {PLACES[name]}"
        for name, group in found.groups.items()
        if (scores := group.scores)
    ]
    if found.reference:
        against = REFERENCES[found.reference]
        yield f"The share of answers that match {against} is {say_list(shares)}."


def _tell_differentiae(found: WalkFindings) -> Iterator[str]:
    concepts, names = found.study.concepts, name_concepts(found.study.concepts)

    def say(concept: str) -> str:
        return f"{quote(concepts.differentia(concept) or concept)} ({names[concept]})"

    if first := next((question for question in found.differentiae if question.split), None):
        yield (
            f"The differentia that most clearly divides people is {say(first.concept)}: two people "
            f"answer it differently {format_share(first.disagreement, 0)} of the time."
        )
    if unsure := [question for question in found.differentiae if question.unsure]:
        # By the plain share, a question that was asked once could lead.
        most = max(unsure, key=lambda q: find_wilson_interval(q.unsure or 0, q.asked).low)
        yield (
            f"“Can't tell” is most common for {say(most.concept)}: {format_share(most.unsure, 0)} "
            "of its answers."
        )


def _tell_flaws(found: WalkFindings) -> Iterator[str]:
    flaws = [
        f"{FLAWS[kind].lower()} in {len(flaw.images):,} of {flaw.of:,}"
        for kind, flaw in found.flaws.kinds.items()
        if flaw.images
    ]
    if flaws:
        doubt = " Labels are judged by the crowd, which can be wrong too."
        yield f"Flaws in the dataset's images: {'; '.join(flaws)}." + doubt * (
            "crowd" in found.flaws.judges
        )
    elif "MI" in found.flaws.kinds:
        yield "These answers show no flaw in the dataset."


def _tell_cost(found: WalkFindings) -> Iterator[str]:
    costs = []
    for name in (name for name in (DIFFERENTIA, LABELS) if name in found.groups):
        cost, parts = found.groups[name].cost, []
        if cost.typical_seconds is not None:
            parts.append(f"{cost.typical_seconds:.1f} s")
        if cost.questions is not None and name == DIFFERENTIA:
            parts.append(f"{cost.questions:.1f} questions")
        costs += [f"{say_list(parts)} {PLACES[name]}"] * bool(parts)
    if costs:
        yield f"An object typically takes {', against '.join(costs)}."


def _tell_piles(found: WalkFindings) -> Iterator[str]:
    if piles := [pile for pile in found.piles if pile.concept != DISCHARGED]:
        named = sum(pile.people for pile in piles)
        share = format_share(sum(pile.as_labelled for pile in piles) / named, 0)
        yield f"Asked to name {count_of(named, 'pile')}, people used the label for {share}."
