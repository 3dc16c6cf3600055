"""Making a study, and changing a draft's design."""

from django.db import transaction
from django.http import HttpResponse
from django.shortcuts import redirect, render

from annotation.datasets.models import Dataset
from annotation.recruitment.defaults import create_advised_study, offer_consent
from annotation.studies.lifecycle import revise_study, start_design
from annotation.studies.models import Study
from annotation.studies.plans import Plan
from crtstudy.dashboard.follow_ups import run_follow_up_form
from crtstudy.dashboard.pages import Request, page, read_form, submit
from crtstudy.dashboard.pilots import run_pilot_form
from crtstudy.dashboard.plan_form import EVERYONE, PlanForm, make_population_forms
from crtstudy.dashboard.regions.designing import run_localisation_form
from crtstudy.dashboard.walks.designing import run_walk_form


@page(Dataset)
def offer_kinds(request: Request, dataset: Dataset) -> HttpResponse:
    return render(request, "dashboard/kinds.html", {"dataset": dataset})


@page(Dataset)
def start_study(request: Request, dataset: Dataset) -> HttpResponse:
    return _run_form(request, Study(dataset=dataset, name=f"{dataset.name[:190]} study"))


@page(Study)
def edit_design(request: Request, study: Study) -> HttpResponse:
    if study.launched_at and request.method != "POST":
        return redirect("dashboard:study", study.pk)
    forms = {
        Study.Kind.PILOT: run_pilot_form,
        Study.Kind.PREFERENCE: run_follow_up_form,
        Study.Kind.WALK: run_walk_form,
        Study.Kind.LOCALISATION: run_localisation_form,
    }
    return forms.get(Study.Kind(study.kind), _run_form)(request, study)


def _run_form(request: Request, study: Study) -> HttpResponse:
    dataset, data = study.require_dataset(), read_form(request)
    earlier = dict(study.populations.values_list("name", "language")) if study.pk else {}
    form = PlanForm(dataset, data, Plan.from_json(study.plan), name=study.name, seed=study.seed)
    populations = make_population_forms(data, earlier or EVERYONE)

    @transaction.atomic
    def save() -> None:
        nonlocal study
        name, seed = form.cleaned_data["name"], form.cleaned_data["seed"]
        if earlier:
            revise_study(study, name, populations.languages, seed)
            offer_consent(study, earlier)
        else:
            study = create_advised_study(dataset, name, populations.languages, seed)
        start_design(study, form.plan)

    if populations.is_valid() and submit(form, save):
        return redirect("dashboard:study", study.pk)
    context = {"form": form, "populations": populations, "dataset": dataset, "tab": "design"}
    return render(request, "dashboard/design.html", context | {"study": earlier and study})
