"""The words of a preregistration. They follow from any kind of study's plan and tasks."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any

from django import forms

from annotation.designs import load_study_kind
from annotation.designs.descriptions import (
    PROCEDURES,
    describe_power,
    describe_walk,
    describe_waves,
    format_money,
)
from annotation.designs.fieldwork import Fieldwork, read_shown_names
from annotation.designs.localisation import describe_proposals
from annotation.designs.options import read_options
from annotation.recruitment.attention_checks import FAILURES_TO_EXIT
from annotation.recruitment.costs import CostEstimate
from annotation.recruitment.questionnaire import Question, read_questions
from annotation.studies.models import Study
from common.formatting import format_list, pluralize, quote

ALL = 10**6
CLUSTERINGS = {
    "robust": "Images are clustered by a Bayesian model of people's {evidence}, which weighs each "
    "participant by their reliability, takes the dataset's categories as its prior and infers the "
    "number of clusters. The outcome is the merges, separations and renames that lead from the "
    "dataset's categories to the clusters, each with its confidence.",
    "paper": "Images are clustered by k-modes of people's {evidence}, with the number of clusters "
    "at the elbow of the cost curve, as in Koporec et al. (2020). The outcome is the merges, "
    "separations and renames that lead from the dataset's categories to the clusters.",
}
CLEANINGS = {
    "careful": "Typed names are normalised, and their inflections and typos are mended where that "
    "can't change what was meant. Each cluster takes its most frequent name.",
    "literal": "Typed names are cleaned by Algorithm 5 of Koporec et al. (2020), taken literally. "
    "Each cluster takes its most frequent name.",
}
ANALYSES = {
    "classification": "Classification is scored by individual and plurality accuracy against the "
    "dataset's labels, where “I don't know” and a tied vote are wrong, and by Krippendorff's "
    "nominal alpha. The 95% intervals are from a bootstrap over images and participants.",
    "preference": "The outcome is the share of choices that go to the new label, overall and for "
    "each pair of labels, with a 95% interval that allows for each person's choices being alike.",
    "checking": "A label is wrong if more of its participants choose against it than for it, and "
    "counts as half wrong if as many do. The outcome is the error rate of all the labels from "
    "which the stratified random sample was drawn, with a 95% interval.",
    "walk": "Agreement is Krippendorff's alpha per object, nominal and with distance in the "
    "hierarchy, on the answers that were dealt without regard to earlier ones. Those are scored "
    "against the experts where they take every object or a random sample{otherwise}. "
    "Disputed objects may be sent to further experts.",
}
VOTES = {
    "robust": "Each object takes the concept on which experts agree or, failing that, its "
    "likeliest concept under a model that weighs each participant by their reliability, with "
    "regard to the hierarchy.",
    "paper": "Each object takes the deepest concept that a majority reaches.",
}
POPULATIONS_ANALYSIS = (
    "Each population is also analysed by itself. Populations are compared on each pair of "
    "categories, on each category's splitting and, where they share a language, on its names, with "
    "one vote from each participant, unless their groups are unrelated to the categories. The test "
    "is Fisher's exact test, two-sided, at 0.05 after a weighted Bonferroni correction for "
    "discrete tests over all questions and pairs of populations."
)
MATCHING_RULES = {"majority": "more than half", "all": "all", "any": "any"}


@dataclass(frozen=True)
class Statements:
    """What only the researcher can say in a preregistration."""

    hypotheses: str = ""
    exclusions: str = ""
    analyses: str = ""


@dataclass(frozen=True)
class Passage:
    """Paragraphs of plain text under a title."""

    title: str
    paragraphs: tuple[str, ...]


def write_passages(
    study: Study,
    statements: Statements,
    fieldwork: Fieldwork,
    estimate: CostEstimate,
    settings: Mapping[str, str],
) -> tuple[Passage, ...]:
    """Return the passages of a designed draft's preregistration."""
    assert study.design is not None
    question = load_study_kind(study).question
    passages: dict[str, Iterable[str]] = {
        "Question and hypotheses": [
            f"The study is to find out {question[0].lower()}{question[1:]}.",
            statements.hypotheses or "No hypothesis is stated, so the study is exploratory.",
            "No data have been collected for it. Answers given in a preview are never counted.",
        ],
        "Materials": _describe_materials(study, study.design),
        "Participants and pay": _describe_participants(fieldwork, estimate),
        "Procedure": _describe_procedure(study, study.design, fieldwork, estimate),
        "Sample size and stopping rule": _describe_sample_size(study.design, fieldwork),
        "Exclusions": _describe_exclusions(fieldwork, statements),
        "Analysis": _describe_analysis(study, fieldwork, statements, settings),
        "Settings of the design": ["\n".join(_list_plan(study))],
    }
    return tuple(
        Passage(title, paragraphs)
        for title, texts in passages.items()
        if (paragraphs := tuple(filter(None, texts)))
    )


def _describe_materials(study: Study, design: Mapping[str, Any]) -> Iterator[str]:
    if study.dataset is None:
        return
    names = list(study.categories.order_by("name").values_list("name", flat=True))
    total = study.dataset.categories.count()
    share = f"{len(names):,} of " if len(names) < total else ""
    categories = f"from {share}its {pluralize(total, 'category')}: {format_list(names, ALL)}"
    has_objects = study.region_set and "objects" in design
    objects = f", which show {pluralize(design['objects'], 'object')}" if has_objects else ""
    yield (
        f"The study uses {pluralize(study.images.count(), 'image')} of the dataset "
        f"{quote(study.dataset.name)}{objects}, "
        f"{categories if any(names) else 'without categories'}."
    )
    if study.source:
        yield (
            f"Its labels are from the study {quote(study.source.study.name)} ({study.source}). "
            "Whoever comes with a platform id that took part in that study is turned away."
        )
    for population in study.populations.all():
        if shown := read_shown_names(population):
            pairs = (f"{name}: {translation}" for name, translation in shown.items())
            yield "\n".join([f"To {quote(population.name)}, the categories are shown as:", *pairs])
    if study.hierarchy:
        tree = study.require_tree()
        concepts = (
            f"{c.label}: {f'{tree[c.parent].label} ' if c.parent else ''}{c.differentia}"
            + f" (model-drafted, by {c.drafted_by})" * bool(c.drafted_by)
            for c in tree
        )
        yield "\n".join(
            ["The hierarchy's concepts, each with its genus and its differentia, are:", *concepts]
        )


def _describe_participants(fieldwork: Fieldwork, estimate: CostEstimate) -> Iterator[str]:
    for name, own in fieldwork.populations.items():
        people = pluralize(own.places, "expert" if own.is_expert else "participant")
        sentences = [
            f"The population {quote(name)} has {'at most ' * bool(fieldwork.budget)}{people}"
            f"{f', recruited on {own.platform}' * bool(own.platform)}, with the pages in "
            f"{own.pages}.",
            "They are asked for their consent." if own.consent else "No consent page is shown.",
            *["They are debriefed at the end."] * own.debriefing,
            *(f"Whoever answers {rule} is turned away." for rule in own.screening),
        ]
        if own.reward is not None:
            sentences.append(f"Each is to be paid {format_money(own.reward, own.currency)}.")
        elif not own.is_expert:
            reward = format_money(estimate.reward, fieldwork.currency)
            hourly = format_money(estimate.assumptions.hourly_pay, fieldwork.currency)
            sentences.append(
                f"Each is to be paid {reward}, which is {hourly} an hour for an estimated "
                f"{pluralize(round(estimate.minutes), 'minute')}."
            )
        yield " ".join(sentences)


def _describe_procedure(
    study: Study, design: Mapping[str, Any], fieldwork: Fieldwork, estimate: CostEstimate
) -> Iterator[str]:
    if fieldwork.tasks:
        steps = (PROCEDURES[t].present if t in PROCEDURES else f"do {t}" for t in fieldwork.tasks)
        sentences = [
            f"Each participant gets a batch of about {pluralize(round(estimate.pictures), 'image')}"
            f", in a random order. They {'; then they '.join(steps)}."
        ]
        if len(design.get("arms", ())) > 1:
            sentences.append(
                "Half of them, at random, form a control arm that picks from the plain labels."
            )
        if "classification" in fieldwork.tasks and _has_shortlists(study):
            sentences.append("Classification offers a short list, with search behind it.")
        if fieldwork.practice:
            sentences.append("Each task begins with a practice.")
        if fieldwork.checks:
            sentences.append(
                f"Each participant meets {pluralize(fieldwork.checks, 'attention check')}."
            )
        sentences += describe_walk(design)
        yield " ".join([*sentences, *describe_proposals(study), *describe_waves(design)])
    asked: dict[str, list[str]] = {}
    for population in study.populations.all():
        if questions := "\n".join(map(_describe_question, read_questions(population))):
            asked.setdefault(questions, []).append(quote(population.name))
    for questions, names in asked.items():
        yield f"The questionnaire for {format_list(names, ALL)} is:\n{questions}"


def _describe_question(question: Question) -> str:
    # A line for each, since text from right to left would turn a list of them around.
    options = (
        f"  {option.value}{f': {option.label}' * (option.label != option.value)}"
        for option in question.options
    )
    return "\n".join([f"{question.key} ({question.kind}): {question.text}", *options])


def _has_shortlists(study: Study) -> bool:
    lists = study.tasks.filter(kind="classification").values_list("settings__lists", flat=True)
    return read_options(study).shortlists and any(lists)


def _describe_sample_size(design: Mapping[str, Any], fieldwork: Fieldwork) -> Iterator[str]:
    if fieldwork.budget:
        compares = len(fieldwork.populations) > 1 and "walk" not in fieldwork.tasks
        compared = ", in it or between the populations" * compares
        yield (
            "A population's recruitment stops when nothing is left open that more people could "
            f"settle{compared}, or when its equal share of the budget of "
            f"{format_money(fieldwork.budget, fieldwork.currency)} is spent."
        )
    else:
        total = sum(own.places for own in fieldwork.populations.values())
        sentence = (
            f"Recruitment stops when {pluralize(total, 'participant')} count, whatever the results "
            "are. The place of anyone who is left out is offered again."
        )
        if observations := design.get("observations"):
            group = "arm of each population" if len(design.get("arms", ())) > 1 else "population"
            sentence += (
                f" In each {group}, each image is then seen {pluralize(observations, 'time')}."
            )
        yield sentence
    yield " ".join(describe_power(design, fieldwork.power)) or "No power analysis was made."


def _describe_exclusions(fieldwork: Fieldwork, statements: Statements) -> Iterator[str]:
    reasons = ["does not finish", "withdraws", "finishes a place that another has already filled"]
    if fieldwork.exit_on_failed_checks:
        reasons.append(f"fails {FAILURES_TO_EXIT} attention checks")
    yield (
        f"The analysis leaves out anyone who {', '.join(reasons[:-1])} or {reasons[-1]}. Quality "
        "flags exclude nobody by themselves."
    )
    yield statements.exclusions or "No other exclusion is planned."


def _describe_analysis(
    study: Study, fieldwork: Fieldwork, statements: Statements, settings: Mapping[str, str]
) -> Iterator[str]:
    tasks = fieldwork.tasks
    crowds = sum(not own.is_expert for own in fieldwork.populations.values())
    if evidence := [w for t, w in (("grouping", "groups"), ("naming", "names")) if t in tasks]:
        used = evidence[:1] if settings["method"] == "paper" else evidence
        yield CLUSTERINGS[settings["method"]].format(evidence=" and ".join(used))
    if "naming" in tasks:
        yield CLEANINGS[settings["cleaning"]]
    if "walk" in tasks:
        yield VOTES[settings["method"]]
    has_labels = study.categories.exclude(name="").exists()
    otherwise = ", and otherwise against the dataset's labels" * has_labels
    yield from (ANALYSES[task].format(otherwise=otherwise) for task in tasks if task in ANALYSES)
    if "classification" in tasks and fieldwork.budget:
        yield "Accuracy and agreement use only the images that were dealt at random."
    if len((study.design or {}).get("arms", ())) > 1:
        yield "The arms' agreement, accuracy and time are compared by Welch's t-test, two-sided."
    if "localisation" in tasks:
        yield (
            "Regions that overlap by an intersection over union of at least "
            f"{settings['overlap']} are one object, unless they are outlines that enclose "
            "different parts of the image. An object is kept if "
            f"{MATCHING_RULES[settings['rule']]} of the image's viewers marked it."
        )
    if evidence and crowds > 1:
        yield POPULATIONS_ANALYSIS
    if any(study.populations.values_list("questions", flat=True)):
        tested = " Populations are compared by ANOVA or χ², with Holm's correction." * (crowds > 1)
        yield f"The questionnaire's answers are summarised for each population.{tested}"
    yield statements.analyses
    yield (
        f"The analysis uses the seed {study.seed}. Any analysis that is not named here, such as a "
        "comparison with a model, is exploratory. Exclusions by the researchers, their edits to "
        "the labels and changed settings are reported as departures from this text."
    )


def _list_plan(study: Study) -> Iterator[str]:
    """Yield each of the plan's settings under its label. Lists and rows are told elsewhere."""
    kind = load_study_kind(study)
    plan = kind.read_plan()
    yield f"Kind of study: {kind.label}"
    for name, form_field in plan.form_fields().items():
        value = getattr(plan, name)
        if not isinstance(value, str | int | float) or value == "":
            continue
        if isinstance(form_field, forms.ChoiceField):
            value = dict(form_field.widget.choices).get(value, value)
        elif isinstance(value, bool):
            value = "yes" if value else "no"
        label = form_field.label or name.replace("_", " ").capitalize()
        yield f"{label}: {f'{value:.10g}' if isinstance(value, float) else value}"
