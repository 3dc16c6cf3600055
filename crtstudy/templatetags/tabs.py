"""Which pages a study has, by its kind and its state."""

from django import template
from django.urls import reverse

from annotation.studies.models import Study
from crtstudy.dashboard.steps import list_steps

register = template.Library()
register.filter(list_steps)


@register.filter
def as_minutes(seconds: float) -> str:
    return "{}:{:02d}".format(*divmod(round(seconds), 60))


@register.filter
def list_tabs(study: Study) -> list[tuple[str, str, str]]:
    """Each tab's name, title and address."""
    launched, crt = bool(study.launched_at), study.kind == Study.Kind.CRT
    localises = study.kind == Study.Kind.LOCALISATION
    tasks = set(study.tasks.values_list("kind", flat=True))
    tabs = [
        ("overview", "Overview", "study", True),
        ("progress", "Progress", "progress", launched and not study.imported),
        ("texts", "Texts", "texts", not study.imported),
        ("questionnaire", "Questionnaire", "questions", not study.imported),
        ("recruiting", "Recruiting", "recruiting", not study.imported),
        ("participants", "Participants", "people", launched),
        ("pay", "Pay", "pay", launched and not study.imported),
        ("models", "Models", "models", launched and (crt or study.kind == Study.Kind.WALK)),
        ("results", "Results", "results", launched and not localises),
        ("regions", "Objects", "regions", launched and localises),
        ("objects", "Objects", "objects", launched and study.kind == Study.Kind.WALK),
        (
            "categories",
            "Edit categories",
            "categories",
            launched and bool(tasks & {"grouping", "naming"}),
        ),
        ("names", "Review names", "names", launched and "naming" in tasks),
    ]
    return [
        (name, title, reverse(f"dashboard:{route}", args=[study.pk]))
        for name, title, route, shown in tabs
        if shown
    ]
