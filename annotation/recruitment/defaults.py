"""What a new study asks of its participants until the researcher says otherwise."""

from collections.abc import Mapping
from dataclasses import replace

from django.conf import settings
from django.db import transaction

from annotation.datasets.models import Dataset
from annotation.recruitment.configuring import Options, set_options, set_platform
from annotation.recruitment.drafts import draft_consent
from annotation.recruitment.platforms import PRESETS, read_platform
from annotation.studies.follow_ups import create_preference_study
from annotation.studies.lifecycle import create_study
from annotation.studies.models import LabelSet, Population, Study


@transaction.atomic
def create_advised_study(
    dataset: Dataset, name: str, populations: Mapping[str, str], seed: int
) -> Study:
    study = create_study(dataset, name, populations, seed=seed)
    set_options(study, Options())
    offer_consent(study)
    return study


def offer_consent(study: Study, earlier: Mapping[str, str] | None = None) -> None:
    """Give our draft to each new population, and to each that still has it in another language."""
    drafts = {draft_consent(language) for language, _ in settings.LANGUAGES}
    for population in study.populations.all():
        is_new = population.name not in (earlier or {}) and not population.consent
        if is_new or population.consent in drafts:
            population.consent = draft_consent(population.language)
            population.save(update_fields=["consent"])


@transaction.atomic
def create_follow_up(label_set: LabelSet) -> Study:
    """Its people are asked and screened as the earlier ones were, so that they are alike."""
    study = create_preference_study(label_set)
    for population in study.populations.all():
        recruit_alike(population, label_set.study.populations.get(name=population.name))
    return study


def recruit_alike(population: Population, earlier: Population) -> None:
    """Take over the earlier population's consent text, questions and platform."""
    population.consent, population.questions = earlier.consent, earlier.questions
    population.save(update_fields=["consent", "questions"])
    platform = read_platform(earlier)
    # The earlier study's codes and URLs would credit people for the wrong study.
    set_platform(population, replace(platform, exits=PRESETS[platform.preset].exits))
