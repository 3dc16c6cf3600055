"""Pages that are about one population of a study at a time."""

from typing import Any

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render

from annotation.studies.models import Population, Study
from crtstudy.dashboard.pages import Request
from crtstudy.dashboard.steps import find_next


def choose_population(request: Request, study: Study) -> Population:
    """The one that the URL's query names, or else the first."""
    if (named := request.GET.get("population", "")).isdecimal() and len(named) < 10:
        return get_object_or_404(study.populations, pk=named)
    return study.populations.all()[0]


def render_tab(
    request: Request, tab: str, population: Population, context: dict[str, Any], template: str = ""
) -> HttpResponse:
    study = population.study
    shared: dict[str, Any] = {"study": study, "tab": tab, "population": population}
    shared["frozen"] = bool(study.launched_at) or not request.editable
    if not study.launched_at and tab in ("texts", "questionnaire", "recruiting"):
        shared["onward"] = find_next(study, tab, population)
    return render(request, f"dashboard/{template or tab}.html", shared | context)


def leave_tab(request: Request, tab: str, population: Population) -> HttpResponse:
    """After saving: on to what comes next if that button was pressed, or else the same page."""
    messages.success(request, "Saved.")
    if "onward" in request.POST:
        return redirect(find_next(population.study, tab, population))
    return redirect(request.get_full_path())
