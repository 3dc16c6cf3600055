"""Pages that are about one population of a study at a time."""

from typing import Any

from django.http import HttpResponse
from django.shortcuts import get_object_or_404, render

from annotation.studies.models import Population, Study
from crtstudy.dashboard.pages import Request


def choose_population(request: Request, study: Study) -> Population:
    """The one that the URL's query names, or else the first."""
    if (named := request.GET.get("population", "")).isdecimal() and len(named) < 10:
        return get_object_or_404(study.populations, pk=named)
    return study.populations.all()[0]


def render_tab(
    request: Request, tab: str, population: Population, context: dict[str, Any], template: str = ""
) -> HttpResponse:
    study = population.study
    shared = {"study": study, "tab": tab, "population": population}
    shared["frozen"] = bool(study.launched_at) or not request.editable
    return render(request, f"dashboard/{template or tab}.html", shared | context)
