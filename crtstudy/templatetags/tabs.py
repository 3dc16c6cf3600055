"""Which pages a study has, by its kind and its state."""

from django import template
from django.urls import reverse

from annotation.studies.models import Study

register = template.Library()


@register.filter
def list_tabs(study: Study) -> list[tuple[str, str, str]]:
    """Each tab's name, title and address."""
    launched, crt = bool(study.launched_at), study.kind == Study.Kind.CRT
    localises = study.kind == Study.Kind.LOCALISATION
    tabs = [
        ("overview", "Overview", "study", True),
        ("design", "Design", "design", not launched),
        ("texts", "Texts", "texts", True),
        ("questionnaire", "Questionnaire", "questions", True),
        ("recruiting", "Recruiting", "recruiting", True),
        ("participants", "Participants", "people", launched),
        ("pay", "Pay", "pay", launched),
        ("models", "Models", "models", launched and crt),
        ("results", "Results", "results", launched and not localises),
        ("regions", "Objects", "regions", launched and localises),
        ("objects", "Objects", "objects", launched and study.kind == Study.Kind.WALK),
        ("categories", "Edit categories", "categories", launched and crt),
        ("names", "Review names", "names", launched and crt),
    ]
    return [
        (name, title, reverse(f"dashboard:{route}", args=[study.pk]))
        for name, title, route, shown in tabs
        if shown
    ]
