"""A study that is only a questionnaire."""

from django import forms
from django.db import transaction
from django.http import HttpResponse
from django.shortcuts import redirect, render

from accounts.access import find_own_team
from annotation.recruitment.defaults import offer_consent
from annotation.recruitment.pilots import MAX_PEOPLE, create_pilot_study, size_pilot
from annotation.studies.lifecycle import revise_study
from annotation.studies.models import Study
from crtstudy.dashboard.pages import Request, page, read_form, submit
from crtstudy.dashboard.plan_form import EVERYONE, make_population_forms


class PilotForm(forms.Form):
    name = forms.CharField(max_length=200, help_text="Participants never see it.")
    people = forms.IntegerField(
        label="People in each population",
        min_value=1,
        max_value=MAX_PEOPLE,
        help_text="The paper's power test asks for 76 in all, to compare four groups.",
    )


@page()
def start_pilot(request: Request) -> HttpResponse:
    return run_pilot_form(request, Study(name="Pilot", design={"participants": 76}))


def run_pilot_form(request: Request, study: Study) -> HttpResponse:
    earlier = dict(study.populations.values_list("name", "language")) if study.pk else {}
    initial = {"name": study.name, "people": (study.design or {}).get("participants")}
    form = PilotForm(read_form(request), initial=initial)
    populations = make_population_forms(read_form(request), earlier or EVERYONE)

    @transaction.atomic
    def save() -> None:
        nonlocal study
        name, people = form.cleaned_data["name"], form.cleaned_data["people"]
        if study.pk:
            revise_study(study, name, populations.languages, study.seed)
            size_pilot(study, people)
        else:
            team = find_own_team(request.user)
            study = create_pilot_study(team, name, populations.languages, people)
        offer_consent(study, earlier)

    if populations.is_valid() and submit(form, save):
        return redirect("dashboard:questions", study.pk)
    context = {"form": form, "populations": populations, "tab": "design"}
    return render(request, "dashboard/pilot.html", context | {"study": study.pk and study})
