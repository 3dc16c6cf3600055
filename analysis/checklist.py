"""The checklist before a launch: what would waste money. It only warns, and stops nothing."""

import re
from collections.abc import Iterator
from itertools import permutations

from accounts.teams import find_contact
from analysis.forecasts import propose_draft
from analysis.methods.subset import describe_left_out
from annotation.designs import load_study_kind
from annotation.designs.base import ChecklistItem, quote_first
from annotation.languages.codes import is_built_in, list_languages
from annotation.languages.models import Language
from annotation.recruitment.costs import estimate_study_cost
from annotation.recruitment.default_questions import default_questions
from annotation.recruitment.languages import count_untranslated
from annotation.recruitment.links import find_local_url
from annotation.recruitment.name_translations import list_name_translations
from annotation.recruitment.platforms import Exit, Outcome, configured_code, read_platform
from annotation.recruitment.progress import list_preview_statuses
from annotation.recruitment.questionnaire import list_question_kinds, read_questions
from annotation.recruitment.texts import default_consent_template, read_instructions
from annotation.reviewing.models import Reward
from annotation.studies.languages import find_language, find_team_language
from annotation.studies.models import Population, Study, Task

MAX_MINUTES = 45
# No letter; an id or a numbering; a stand-in; words run together; a path; a list of synonyms.
UNREADABLE_NAME = re.compile(
    r"^[\W\d]*$|\d{4}|^\d+[.-]\D|^(?i:class|category|cat|label|group|folder|img|id|[a-z])\W?\d+$"
    r"|[a-z]{3}[A-Z][a-z]|[\\|_]|,.*,|.{60}"
)


def build_checklist(study: Study) -> list[ChecklistItem]:
    """Return the checks that apply to a draft, which must have its design."""
    populations = list(study.populations.all())
    exits = list(_check_exits(populations))
    checks = [
        ChecklistItem("Links that others can open", list(_check_links())),
        ChecklistItem("Consent", list(_check_consent(study, populations)), "texts"),
        ChecklistItem("The way back to the platform", exits, "populations"),
        ChecklistItem("Languages", list(_check_languages(study, populations)), "texts"),
        ChecklistItem("Fair pay", list(_check_pay(study)), "preview"),
        ChecklistItem("Length", list(_check_length(study)), "design"),
        ChecklistItem("Preview", list(_check_previews(study)), "preview"),
        *load_study_kind(study).build_checklist(),
    ]
    if problems := list(_check_ratings(study, populations)):
        checks.append(ChecklistItem("Rating scales", problems, "populations"))
    if coverage := _check_coverage(study):
        checks.append(coverage)
    # In waves, how many people see each image is not known beforehand.
    if study.budget is None and study.tasks.filter(kind="classification").exists():
        checks.append(ChecklistItem("The consensus test", list(_check_consensus(study)), "design"))
    if task := study.tasks.filter(kind__in=("classification", "preference")).first():
        step = "texts" if task.kind == "classification" else ""
        problems = list(_check_names(task, populations))
        checks.append(ChecklistItem("Readable category names", problems, step))
    return checks


def _check_links() -> Iterator[str]:
    if url := find_local_url():
        yield (
            f"Links begin with {url}, which opens only on this computer. For other people, have "
            "the site started with “serve --host 0.0.0.0”, or with CRTSTUDY_PUBLIC_URL set."
        )


def _check_consent(study: Study, populations: list[Population]) -> Iterator[str]:
    if without := [p for p in populations if not p.consent]:
        yield f"No consent is asked of {quote_first(without)}."
    if any("{contact}" in p.consent for p in populations) and not find_contact(study.team):
        yield (
            "There is no email address to give as the contact, so people are told to ask whoever "
            "sent them the link. Add one under your account, or write it into the text."
        )


def _check_exits(populations: list[Population]) -> Iterator[str]:
    for population in populations:
        platform = read_platform(population)
        completion = platform.exits.get(Outcome.COMPLETED, Exit())
        name = platform.name or "the platform"
        if platform.preset in ("prolific", "connect", "sona") and not completion.url:
            yield (
                f"“{population}” has no completion URL, so those who finish are not sent back to "
                f"{name}, and you would have to credit each by hand."
            )
        elif platform.preset in ("prolific", "clickworker") and not configured_code(completion):
            yield (
                f"The completion code of “{population}” was generated here. Give it to {name}, "
                "or enter theirs, and save the step."
            )


def _list_texts(population: Population) -> set[str]:
    questions = (question.text for question in read_questions(population))
    instructions = read_instructions(population).values()
    paragraphs = population.consent.split("\n\n")
    return {*paragraphs, *instructions, population.debriefing, *questions} - {""}


def _check_languages(study: Study, populations: list[Population]) -> Iterator[str]:
    yield from _check_pages(study, populations)
    languages = list_languages(study.team_id)
    defaults: dict[str, set[str]] = {}
    for code in languages:
        language = find_team_language(study.team_id, code)
        texts = set(default_consent_template(language).split("\n\n"))
        texts.update(question.text for question in default_questions(language))
        # An untranslated text is English, which comes first.
        defaults[code] = texts - defaults.get("en", set())
    for population in populations:
        own = defaults.get(population.language, set())
        for code, texts in defaults.items():
            is_other = code.partition("-")[0] != population.language.partition("-")[0]
            if is_other and (texts - own) & _list_texts(population):
                yield (
                    f"Some text for “{population}” is in {languages[code]}, which is not their "
                    "language."
                )
    for first, second in permutations(populations, 2):
        if first.language < second.language and (same := _list_texts(first) & _list_texts(second)):
            yield f"“{first}” and “{second}” differ in language, yet both read “{min(same)[:60]}”."
    foreign = [population for population in populations if population.language != "en"]
    if study.hierarchy_id:
        tree = study.require_tree()
        if untranslated := [p for p in foreign if p.language not in tree.languages]:
            names = quote_first(untranslated)
            yield f"The hierarchy is not translated for {names}, who will read English."


def _check_pages(study: Study, populations: list[Population]) -> Iterator[str]:
    tasks = set(study.tasks.values_list("kind", flat=True))
    for population in populations:
        if isinstance(language := find_language(population), Language):
            if missing := count_untranslated(language, tasks):
                yield (
                    f"“{population}” may read {missing:,} of the pages' texts in English. "
                    f"Translate them into {language} under your team's Languages."
                )
        elif not is_built_in(population.language):
            yield f"The team has no pages in “{language}”, so “{population}” will read English."


def _check_ratings(study: Study, populations: list[Population]) -> Iterator[str]:
    kinds = list_question_kinds(study)
    ratings = {q.key for p in populations for q in read_questions(p) if q.kind == "rating"}
    if unlike := sorted(key for key in ratings if kinds[key] != "rating"):
        yield f"The populations have different scales for {quote_first(unlike)}, so no comparison."


def _check_pay(study: Study) -> Iterator[str]:
    estimate = estimate_study_cost(study)
    assert estimate is not None
    assumed = estimate.assumptions
    floor = f"below your floor of {assumed.hourly_floor:,.2f} {assumed.currency}"
    if assumed.hourly_pay < assumed.hourly_floor:
        yield f"An hourly pay of {assumed.hourly_pay:,.2f} is {floor}. Platforms may refuse it."
    for reward in Reward.objects.filter(population__study=study).select_related("population"):
        comparable = reward.currency in ("", assumed.currency)
        if comparable and float(reward.amount) * 60 / estimate.minutes < assumed.hourly_floor:
            yield (
                f"The reward of {reward} for “{reward.population}”, over an estimated "
                f"{estimate.minutes} minutes, is {floor} an hour."
            )


def _check_length(study: Study) -> Iterator[str]:
    if (estimate := estimate_study_cost(study)) and estimate.minutes > MAX_MINUTES:
        yield (
            f"One person would need about {estimate.minutes:,} minutes. Whoever gives up "
            "halfway is not counted, so give each person fewer pictures."
        )


def _check_coverage(study: Study) -> ChecklistItem | None:
    """Return the check that no category is left out, but by the researcher's own choice."""
    if study.kind == Study.Kind.WAVES:
        problem = propose_draft(study).shortfall
        if study.plan["chosen"] and not problem:
            return None
    elif study.kind == Study.Kind.CRT and study.plan.get("choice") != "hand":
        categories = study.require_dataset().categories.count()
        problem = describe_left_out(study.categories.count(), categories)
    else:
        return None
    return ChecklistItem("Coverage", [problem] if problem else [], "design")


def _check_previews(study: Study) -> Iterator[str]:
    statuses = list_preview_statuses(study)
    if untried := [status.population for status in statuses if not status.tried]:
        yield f"Nobody has tried this design as {quote_first(untried)}."


def _check_consensus(study: Study) -> Iterator[str]:
    # It loads SciPy, which a web worker that only saves answers must not pay for.
    from analysis.methods.power import MIN_CONSENSUS_OBSERVATIONS

    if (observations := (study.design or {}).get("observations", 0)) < MIN_CONSENSUS_OBSERVATIONS:
        yield (
            f"People per image: {observations}. With fewer than {MIN_CONSENSUS_OBSERVATIONS} the "
            "test can't pass, even if they all agree."
        )


def _check_names(task: Task, populations: list[Population]) -> Iterator[str]:
    categories = list(task.study.categories.values_list("name", flat=True))
    translations = {p: task.settings.get("names", {}).get(p.language, {}) for p in populations}
    shown_names = {names.get(name, name) for names in translations.values() for name in categories}
    if unreadable := sorted(filter(UNREADABLE_NAME.search, shown_names)):
        yield f"People will have to choose among names such as {quote_first(unreadable)}."
    if foreign := [p for p, names in translations.items() if p.language != "en" and not names]:
        examples = quote_first(categories)
        yield f"No name is translated for {quote_first(foreign)}, who will read {examples}."
    for population in {p.language: p for p in populations if p.language != "en"}.values():
        rows = list_name_translations(task.study, population.language)
        if unchecked := sum(bool(row.suggestion) for row in rows):
            yield (
                f"Machine-suggested names for “{population}” that nobody has checked: "
                f"{unchecked:,}. People read the dataset's names until you accept them."
            )
        elif translations[population] and (rest := [r.category for r in rows if not r.name]):
            yield f"For “{population}” some names are not translated: {quote_first(rest)}."
