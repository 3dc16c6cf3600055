"""A draft's populations, and what the pages about one population at a time share."""

from typing import Any

from django.conf import settings
from django.contrib import messages
from django.db.models import Count
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render

from annotation.recruitment.platforms import read_platform
from annotation.studies.models import Population, Study
from crtstudy.dashboard.pages import Request, page, parse_count
from crtstudy.dashboard.steps import find_next


@page(Study)
def list_populations(request: Request, study: Study) -> HttpResponse:
    """The step of the set-up that leads to each population's questionnaire and platform."""
    if study.launched_at:
        return redirect("dashboard:recruiting", study.pk)
    rows = [
        (population, dict(settings.LANGUAGES)[population.language], read_platform(population).name)
        for population in study.populations.annotate(people=Count("slots")).order_by("pk")
    ]
    context = {"study": study, "tab": "populations", "rows": rows}
    return render(request, "dashboard/populations.html", context)


def choose_population(request: Request, study: Study) -> Population:
    """The one that the URL's query names, or else the first."""
    if named := parse_count(request.GET.get("population", "")):
        return get_object_or_404(study.populations, pk=named)
    return study.populations.all()[0]


def render_tab(
    request: Request, tab: str, population: Population, context: dict[str, Any], template: str = ""
) -> HttpResponse:
    study = population.study
    shared: dict[str, Any] = {"study": study, "tab": tab, "population": population}
    shared["frozen"] = bool(study.launched_at) or not request.editable
    return render(request, f"dashboard/{template or tab}.html", shared | context)


def leave_tab(request: Request, tab: str, population: Population) -> HttpResponse:
    """After saving: on to what comes next if that button was pressed, or else the same page."""
    messages.success(request, "Saved.")
    if "onward" in request.POST:
        return redirect(find_next(population.study, tab, population))
    return redirect(request.get_full_path())
