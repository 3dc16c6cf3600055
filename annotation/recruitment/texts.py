"""The texts that a population reads: consent, instructions, debriefing and category names."""

import re
from collections import Counter
from collections.abc import Mapping
from functools import cached_property

from django.db import transaction
from django.db.models import QuerySet
from django.utils.translation import gettext as _

from accounts.teams import find_contact
from annotation.languages.catalogue import use_language
from annotation.languages.models import TranslatedPages
from annotation.recruitment.costs import CostEstimate, estimate_study_cost
from annotation.studies.languages import find_language, freeze_languages
from annotation.studies.models import Population, Study, Task, lock_draft
from common.errors import UserError
from common.text import replace_control_chars

CONSENT_PLACEHOLDER = re.compile(r"\{(team|contact|minutes)\}")
MAX_TEXT, MAX_CATEGORY_NAME = 20_000, 200


class ConsentPlaceholders:
    """The values of the placeholders in a study's consent texts, read once for all populations.

    `expert_objects` is how many an expert walks, if not as many as the design says.
    """

    def __init__(self, study: Study, expert_objects: int = 0) -> None:
        self.study, self._expert_objects = study, expert_objects

    @cached_property
    def _contact(self) -> str:
        return find_contact(self.study.team)

    @cached_property
    def _estimate(self) -> CostEstimate | None:
        return estimate_study_cost(self.study)

    def placeholder_values(self, population: Population) -> dict[str, str]:
        """Return the value of each placeholder. The minutes need a design."""
        if not (contact := self._contact):
            with use_language(find_language(population)):
                contact = _("the site or person that sent you this link")
        values = {"team": self.study.team.name, "contact": contact, "minutes": "…"}
        if (estimate := self._estimate) and self.study.design:
            minutes, assumptions = estimate.minutes, estimate.assumptions
            if population.is_expert:
                design = self.study.design
                objects = self._expert_objects or design.get("expert_objects", design["objects"])
                seconds = objects * assumptions.seconds
                # They get no start, so their walks are longer than the crowd's.
                seconds *= design.get("unaided_seconds", 1) / design.get("seconds", 1)
                minutes = assumptions.count_minutes(seconds)
            values["minutes"] = str(minutes)
        return values

    def fill(self, population: Population) -> str:
        """Return a population's text with its placeholders filled in, if the launch hasn't."""
        if self.study.launched_at:
            return population.consent
        return self.fill_in(population.consent, population)

    def fill_in(self, template: str, population: Population) -> str:
        """Return a text with a population's values in place of its placeholders."""
        return CONSENT_PLACEHOLDER.sub(
            lambda mark: self.placeholder_values(population)[mark[1]], template
        )


def default_consent_template(language: str | TranslatedPages) -> str:
    """Return the default consent text, with its placeholders."""
    with use_language(language):
        paragraphs = (
            _("This study is run by {team} and takes about {minutes} min. Contact: {contact}"),
            _("We record your answers, how long they take, and your recruitment site’s id."),
            _("Your answers may be published under a pseudonym, without that id."),
            _("Taking part is voluntary. You can withdraw at any time, without a reason."),
        )
    return "\n\n".join(paragraphs)


def render_consent(population: Population) -> str:
    """Return the consent text as participants read it."""
    return ConsentPlaceholders(population.study).fill(population)


def freeze_consent(study: Study) -> None:
    """Fix a draft's placeholders and languages for good, so that everyone reads the same words."""
    freeze_languages(study)
    placeholders = ConsentPlaceholders(study)
    for population in study.populations.all():
        text = placeholders.fill(population)
        population.consent_template, population.consent = population.consent, text
        population.save(update_fields=["consent", "consent_template"])


@transaction.atomic
def set_texts(population: Population, consent: str, instructions: Mapping[str, str]) -> None:
    """Replace a draft population's consent text and its instructions, by kind of task.

    Both are plain text, with empty lines between paragraphs.
    """
    lock_draft(population.study)
    kinds = set(population.study.tasks.values_list("kind", flat=True))
    if unknown := instructions.keys() - kinds:
        raise UserError(f"The study has no {min(unknown)} task to give instructions for.")
    cleaned = {kind: _clean_text(text) for kind, text in instructions.items() if text.strip()}
    # A program that sends back what it read keeps the placeholders.
    if (text := _clean_text(consent)) != render_consent(population):
        population.consent = text
    removed = {kind: text for kind, text in population.instructions.items() if kind not in kinds}
    population.instructions = removed | cleaned
    population.save(update_fields=["consent", "instructions"])


@transaction.atomic
def set_debriefing(population: Population, text: str) -> None:
    """Replace what a draft's population reads after its tasks. With no text, it reads nothing."""
    lock_draft(population.study)
    population.debriefing = _clean_text(text)
    population.save(update_fields=["debriefing"])


def read_instructions(population: Population) -> dict[str, str]:
    """Return the instructions by kind of task, without those kept for tasks that were removed."""
    kinds = {task.kind for task in population.study.tasks.all()}
    return {kind: text for kind, text in population.instructions.items() if kind in kinds}


@transaction.atomic
def set_category_names(study: Study, language: str, names: Mapping[str, str]) -> None:
    """Set what people of this language read for each category. Results keep the dataset's names."""
    tasks = require_naming_tasks(study)
    lock_draft(study)
    categories = set(study.require_dataset().categories.values_list("name", flat=True))
    if unknown := names.keys() - categories:
        raise UserError(f"The dataset has no category “{min(unknown)[:100]}”.")
    cleaned = {old: " ".join(replace_control_chars(new).split()) for old, new in names.items()}
    if long := [old for old, new in cleaned.items() if len(new) > MAX_CATEGORY_NAME]:
        raise UserError(f"The name for “{long[0]}” has more than {MAX_CATEGORY_NAME} characters.")
    # In another language, "Kiwi" for "Kiwi" is a translation that someone has checked.
    given = {old: new for old, new in cleaned.items() if new and (new != old or language != "en")}
    uses = Counter(given.get(name, name) for name in categories)
    if (commonest := uses.most_common(1)[0])[1] > 1:
        both = "” and “".join(sorted(c for c in categories if given.get(c, c) == commonest[0])[:2])
        raise UserError(
            f"Two categories would both be “{commonest[0]}”: “{both}”. Tell them apart."
        )
    for task in tasks:
        task.settings["names"] = task.settings.get("names", {}) | {language: given}
        task.save(update_fields=["settings"])


def read_category_names(study: Study, language: str) -> dict[str, str]:
    """Return the categories' names in this language, by the dataset's name."""
    task = list_naming_tasks(study).first() or study.tasks.first()
    return task.settings.get("names", {}).get(language, {}) if task else {}


def list_naming_tasks(study: Study) -> QuerySet[Task]:
    """Return the tasks that keep the categories' translations, first the one that shows them.

    Naming shows none, but its analysis needs them to tell a rename from a translation.
    """
    return study.tasks.filter(kind__in=("classification", "naming")).order_by("kind")


def require_naming_tasks(study: Study) -> QuerySet[Task]:
    """Return `list_naming_tasks`, and refuse a study that has none."""
    if not (tasks := list_naming_tasks(study)).exists():
        raise UserError("Only a study with a naming or classification task has category names.")
    return tasks


def _clean_text(text: str) -> str:
    if len(text) > MAX_TEXT:
        raise UserError(f"A text can have at most {MAX_TEXT:,} characters.")
    return replace_control_chars(text.replace("\r\n", "\n"), keep="\n").strip()
