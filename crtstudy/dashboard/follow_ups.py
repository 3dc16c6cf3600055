"""Changing the size of a preference follow-up."""

from django import forms
from django.http import HttpResponse
from django.shortcuts import redirect, render

from annotation.studies.follow_ups import MAX_PARTICIPANTS, size_preference_study
from annotation.studies.models import Study
from crtstudy.dashboard.pages import Request, read_form, submit


class FollowUpForm(forms.Form):
    people = forms.IntegerField(
        label="People in each population",
        min_value=1,
        max_value=MAX_PARTICIPANTS,
        help_text="The paper asked 100. The number is rounded up until every image is seen "
        "equally often.",
    )


def run_follow_up_form(request: Request, study: Study) -> HttpResponse:
    initial = {"people": (study.design or {}).get("participants")}
    form = FollowUpForm(read_form(request), initial=initial)
    if submit(form, lambda: size_preference_study(study, form.cleaned_data["people"])):
        return redirect("dashboard:study", study.pk)
    context = {"form": form, "study": study, "tab": "design"}
    return render(request, "dashboard/follow_up.html", context)
