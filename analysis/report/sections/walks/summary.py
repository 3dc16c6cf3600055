"""A walk study's findings and its method, in sentences."""

from collections.abc import Iterator, Mapping

from analysis.methods.pipeline import Findings, PopulationFindings
from analysis.methods.scoring.bootstrap import wilson_ci
from analysis.methods.walks import WalkFindings
from analysis.report.confidence_note import explain_confidence
from analysis.report.phrases import (
    REFERENCE_NAMES,
    format_number_with_ci,
    format_participants,
    format_percent_with_ci,
    get_concept_names,
    get_group_titles,
)
from analysis.report.sections.walks.flaws import FLAW_TITLES
from analysis.report.sections.walks.starts import summarise_start_bias
from annotation.hierarchy.tree import DISCHARGED
from annotation.studies.arms import DIFFERENTIA_ARM, EXPERT_POPULATION, LABELS_ARM
from common.formatting import format_list, format_p_clause, format_percent, pluralize, quote

TASK_PHRASES = {
    DIFFERENTIA_ARM: "answered one differentia at a time, from the root down, until no child of a "
    "concept got a yes",
    LABELS_ARM: "picked from the concepts' labels",
    EXPERT_POPULATION: "took part as experts",
}
VOTE_PHRASES = {
    "weighted": "its likeliest concept under a model of each participant's reliability",
    "majority": "the deepest concept that a majority reached",
}


def describe_walk_results(population: PopulationFindings, findings: Findings) -> Iterator[str]:
    """Yield the summary's sentences on a population's walks."""
    walks, pooled = population.walks, findings.everyone.walks
    if walks is None or pooled is None:
        return
    scopes = _list_scopes(pooled)
    simulated = findings.inputs.simulated_participants >= findings.everyone.participants
    yield _describe_labels(walks, format_participants(walks.participants, simulated))
    yield from _describe_confidence(walks)
    yield from _describe_agreement(walks, scopes)
    yield from _describe_accuracy(walks, scopes)
    yield from summarise_start_bias(walks.start_bias)
    yield from _describe_differentiae(walks)
    if population is findings.everyone:
        yield from _describe_flaws(walks)
    yield from _describe_cost(walks, scopes)
    yield from _describe_piles(walks)


def describe_walk_method(findings: Findings) -> Iterator[str]:
    """Yield the methods paragraph's sentences on the walks."""
    walks = findings.everyone.walks
    if walks is None:
        return
    labels, tree = walks.object_labels, walks.study.concepts.tree
    levels = max(map(len, walks.study.concepts.paths.values()))
    hierarchy = f", with a hierarchy of {pluralize(len(tree or ()), 'concept')} on "
    yield (
        f"We labelled {pluralize(len(labels), 'object')} in "
        f"{pluralize(labels['image'].nunique(), 'image')} following vTelos"
        f"{hierarchy + pluralize(levels, 'level') if tree else ''}."
    )
    tasks = (
        f"{group.participants:,} {TASK_PHRASES[name]} ({pluralize(group.answers, 'answer')})"
        for name, group in walks.groups.items()
    )
    yield f"Of {format_participants(walks.participants)}, {'; '.join(tasks)}."
    settled = int(labels["settled"].sum())
    by_experts = int(labels["by_experts"].sum())
    exceptions = [f"{by_experts:,} that took the experts' concept"] * bool(by_experts)
    exceptions += [f"{settled:,} that we settled"] * bool(settled)
    exception = f", except {format_list(exceptions)}" * bool(exceptions)
    yield f"Each object took {VOTE_PHRASES[walks.vote]}{exception}."
    if walks.vote == "weighted":
        yield (
            "The model extends that of Dawid and Skene (1979): each participant has their own "
            "rates of exact, generic, confused and guessed answers, and confusions follow the "
            "hierarchy."
        )
    yield from _describe_statistics(walks)


def _list_scopes(walks: WalkFindings) -> dict[str, str]:
    """Return the words that say which group a figure is about: none if there is one crowd alone."""
    if len(walks.groups) == 1 and EXPERT_POPULATION not in walks.groups:
        return dict.fromkeys(walks.groups, "")
    titles = get_group_titles(walks.groups)
    return {group: f" for the {title.lower()}" for group, title in titles.items()}


def _describe_labels(walks: WalkFindings, people: str) -> str:
    labels = walks.object_labels
    counts = {
        "discharged": (labels["concept"] == DISCHARGED).sum(),
        "disputed": labels["disputed"].sum(),
        "labelled by the experts": labels["by_experts"].sum(),
        "settled by the researchers": labels["settled"].sum(),
    }
    statuses = format_list(
        f"{n:,} {'is' if n == 1 else 'are'} {status}" for status, n in counts.items() if n
    )
    concepts = pluralize(len(set(labels["concept"]) - {DISCHARGED, ""}), "concept")
    return (
        f"{people} classified {pluralize(len(labels), 'object')} from "
        f"{pluralize(labels['image'].nunique(), 'image')} into {concepts}. "
        + (f"Of the objects, {statuses}." if statuses else "No object is disputed.")
    )


def _describe_confidence(walks: WalkFindings) -> Iterator[str]:
    labels = walks.object_labels
    weighed = labels.dropna(subset="confidence")
    if len(weighed):
        # Settling takes the least sure labels out of this mean, but not out of the check after it.
        overruled = (labels["settled"] | labels["by_experts"]).sum()
        yield (
            f"With {labels['people'].mean():.1f} answers an object, each weighted by the person's "
            f"reliability, the crowd's labels have a mean confidence of "
            f"{format_percent(weighed['confidence'].mean(), 0)}"
            + (
                f", without the {overruled:,} that experts or researchers decided. "
                if overruled
                else ". "
            )
            + explain_confidence(list(map(vars, walks.calibration)), walks.reference)
        )


def _describe_even_share(walks: WalkFindings, name: str) -> str:
    """Return the words that say how few objects a group's figures rest on, unless it is all."""
    group = walks.groups[name]
    if group.even_objects == group.objects:
        return ""
    return f" on the {pluralize(group.even_objects, 'object')} dealt evenly"


def _describe_agreement(walks: WalkFindings, scopes: Mapping[str, str]) -> Iterator[str]:
    alphas = [
        format_number_with_ci(group.alpha, group.intervals.get("alpha"))
        + scopes[name]
        + _describe_even_share(walks, name)
        for name, group in walks.groups.items()
        if group.alpha is not None
    ]
    if alphas:
        yield f"Agreement on each object, as Krippendorff's alpha, is {format_list(alphas)}."
    arms = walks.differences.get("alpha")
    if arms and arms.p_value is not None:
        verdict = (
            "These answers don't show that either arm agrees more"
            if arms.p_value >= 0.05
            else f"People agree {'more' if arms.difference > 0 else 'less'} with differentiae than "
            "with labels"
        )
        size = format_number_with_ci(arms.difference, arms.interval)
        yield f"{verdict}: the difference in alpha is {size}, {format_p_clause(arms.p_value)}."


def _describe_accuracy(walks: WalkFindings, scopes: Mapping[str, str]) -> Iterator[str]:
    shares = [
        format_percent_with_ci(scores.shares["correct"], scores.intervals["correct"])
        + scopes[name]
        + _describe_even_share(walks, name)
        for name, group in walks.groups.items()
        if (scores := group.scores)
    ]
    if walks.reference:
        against = REFERENCE_NAMES[walks.reference]
        sentence = f"The share of answers that match {against} is {format_list(shares)}."
        if vote := walks.weighted:
            share = format_percent_with_ci(vote.shares["correct"], vote.intervals["correct"])
            sentence += (
                f" For the weighted vote it is {share}, on {pluralize(vote.objects, 'object')}."
            )
        yield sentence


def _describe_differentiae(walks: WalkFindings) -> Iterator[str]:
    concepts, names = walks.study.concepts, get_concept_names(walks.study.concepts)

    def format_differentia(concept: str) -> str:
        return f"{quote(concepts.differentia(concept) or concept)} ({names[concept]})"

    if first := next((question for question in walks.differentiae if question.split), None):
        differentia = format_differentia(first.concept)
        yield (
            f"The differentia that most clearly divides people is {differentia}: two people "
            f"answer it differently {format_percent(first.disagreement, 0)} of the time."
        )
    if unsure := [question for question in walks.differentiae if question.unsure]:
        # By the plain share, a question that was asked once could lead.
        most = max(unsure, key=lambda q: wilson_ci(q.unsure or 0, q.asked).low)
        differentia, share = format_differentia(most.concept), format_percent(most.unsure, 0)
        yield f"“Can't tell” is most common for {differentia}: {share} of its answers."


def _describe_flaws(walks: WalkFindings) -> Iterator[str]:
    flaws = [
        f"{FLAW_TITLES[kind].lower()} in {len(flaw.images):,} of {flaw.of:,}"
        for kind, flaw in walks.flaws.kinds.items()
        if flaw.images
    ]
    if flaws:
        warning = " Labels are judged by the crowd, which can be wrong too."
        by_crowd = "crowd" in walks.flaws.judges
        yield f"Flaws in the dataset's images: {'; '.join(flaws)}.{warning if by_crowd else ''}"
    elif "MI" in walks.flaws.kinds:
        yield "These answers show no flaw in the dataset."


def _describe_cost(walks: WalkFindings, scopes: Mapping[str, str]) -> Iterator[str]:
    costs = []
    for name in (name for name in (DIFFERENTIA_ARM, LABELS_ARM) if name in walks.groups):
        cost, parts = walks.groups[name].cost, []
        if cost.typical_seconds is not None:
            parts.append(f"{cost.typical_seconds:.1f} s")
        # Questions that were all inferred may never have been asked, as in a plain classification.
        were_asked = cost.inferred < walks.groups[name].answers
        if cost.questions is not None and name == DIFFERENTIA_ARM and were_asked:
            parts.append(f"{cost.questions:.1f} questions")
        if parts:
            costs.append(format_list(parts) + scopes[name])
    if costs:
        yield f"An object typically takes {', against '.join(costs)}."


def _describe_piles(walks: WalkFindings) -> Iterator[str]:
    if piles := [pile for pile in walks.piles if pile.concept != DISCHARGED]:
        named = sum(pile.people for pile in piles)
        share = format_percent(sum(pile.as_labelled for pile in piles) / named, 0)
        yield (
            f"Asked to name {pluralize(named, 'pile')} of objects that they had classified alike, "
            f"people typed the concept's own label for {share}."
        )


def _describe_statistics(walks: WalkFindings) -> Iterator[str]:
    if any(group.alpha is not None for group in walks.groups.values()):
        edges = ", alpha with the path length between two concepts as their distance,"
        yield (
            "We give Krippendorff's (2004) nominal alpha over objects"
            f"{edges if walks.study.concepts.tree else ''} and, as published, ordinal alpha over "
            "each person's counts per concept."
        )
    if any(group.even_answers < group.answers for group in walks.groups.values()):
        yield "Agreement and accuracy use only the answers dealt without regard to earlier ones."
    if walks.reference:
        yield f"Answers were scored against {REFERENCE_NAMES[walks.reference]}."
    if any(group.intervals or group.scores for group in walks.groups.values()):
        yield (
            "The 95% intervals come from a bootstrap over objects and participants, "
            "and are widened where a jackknife over participants gives a wider one."
        )
    if walks.start_bias:
        yield (
            "The bias of a proposed start is the difference from the walks that were drawn to "
            "begin at the root, with a jackknife interval over participants that is widened to "
            "Newcombe's (1998)."
        )
    if any(gap.interval for gap in walks.differences.values()):
        yield "The arms were compared by Welch's t-test, with a jackknife over participants."
