"""Making a study, and changing a draft's design."""

from django.db import transaction
from django.http import HttpResponse
from django.shortcuts import redirect, render

from accounts.errors import UserError
from annotation.datasets.models import Dataset
from annotation.studies.lifecycle import create_study, revise_study, start_design
from annotation.studies.models import Study
from annotation.studies.plans import Plan
from crtstudy.dashboard.pages import Request, page
from crtstudy.dashboard.plan_form import PlanForm, make_population_forms


@page(Dataset)
def start_study(request: Request, dataset: Dataset) -> HttpResponse:
    blank = Study(dataset=dataset, name=f"{dataset.name[:190]} study")
    return _run_form(request, blank, {"everyone": "en"})


@page(Study)
def edit_design(request: Request, study: Study) -> HttpResponse:
    if study.kind != Study.Kind.CRT or (study.launched_at and request.method != "POST"):
        return redirect("dashboard:study", study.pk)
    return _run_form(request, study, dict(study.populations.values_list("name", "language")))


def _run_form(request: Request, study: Study, languages: dict[str, str]) -> HttpResponse:
    data = request.POST if request.method == "POST" else None
    plan = Plan.from_json(study.plan)
    form = PlanForm(study.dataset, data, plan, name=study.name, seed=study.seed)
    populations = make_population_forms(data, languages)
    if form.is_valid() and populations.is_valid():
        try:
            return redirect("dashboard:study", _save(study, form, populations.languages).pk)
        except UserError as error:
            form.add_error(None, str(error))
    context = {"form": form, "populations": populations, "dataset": study.dataset, "tab": "design"}
    return render(request, "dashboard/design.html", context | {"study": study.pk and study})


@transaction.atomic
def _save(study: Study, form: PlanForm, languages: dict[str, str]) -> Study:
    name, seed = form.cleaned_data["name"], form.cleaned_data["seed"]
    if study.pk:
        revise_study(study, name, languages, seed)
    else:
        study = create_study(study.dataset, name, languages, seed=seed)
    start_design(study, form.plan)
    return study
