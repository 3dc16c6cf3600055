"""The steps from a dataset to a launch, and the way from each to the next."""

from dataclasses import dataclass

from django.urls import reverse

from annotation.studies.models import Population, Study

# Each step's tab, title and route. The first two are behind the researcher once a draft exists.
STEPS = (
    ("dataset", "Dataset", "dataset"),
    ("kind", "Kind of study", "kinds"),
    ("design", "Design", "design"),
    ("texts", "Tasks and texts", "texts"),
    ("questionnaire", "Questionnaire", "questions"),
    ("recruiting", "Platform", "recruiting"),
    ("preview", "Preview", "preview"),
    ("overview", "Launch", "study"),
)


@dataclass(frozen=True)
class Step:
    """`url` is empty where the step can't be visited."""

    tab: str
    title: str
    url: str


def list_steps(study: Study) -> list[Step]:
    """The study need not be saved. A pilot has no dataset, and a follow-up's design is given."""
    steps = []
    for tab, title, route in STEPS:
        before = tab in ("dataset", "kind")
        if (before and not study.dataset_id) or (study.source_id and (before or tab == "design")):
            continue
        # Another dataset or kind is another study, so those steps close once this one is made.
        key = (None if study.pk else study.dataset_id) if before else study.pk
        steps.append(Step(tab, title, reverse(f"dashboard:{route}", args=[key]) if key else ""))
    return steps


def find_next(study: Study, tab: str, population: Population | None = None) -> str:
    """The same step for the next population, and after the last of them the next step."""
    steps = list_steps(study)
    place = [step.tab for step in steps].index(tab)
    if population and (other := study.populations.filter(pk__gt=population.pk).first()):
        return f"{steps[place].url}?population={other.pk}"
    return steps[place + 1].url
