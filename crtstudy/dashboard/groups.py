"""Which kinds a dataset's categories are of, for choosing a branch to study."""

from django.http import HttpResponse
from django.shortcuts import render

from accounts.errors import UserError
from annotation.datasets.models import Dataset
from annotation.hierarchy.covering import list_categories
from annotation.hierarchy.groups import group_categories
from crtstudy.dashboard.hierarchies.places import wait_for_wordnet
from crtstudy.dashboard.pages import Request, page


@page(Dataset)
def show_groups(request: Request, dataset: Dataset) -> HttpResponse:
    if waiting := wait_for_wordnet(request, dataset.team_id):
        return waiting
    categories = list_categories(dataset)
    context = {"dataset": dataset, "total": len(categories)}
    try:
        context["groups"] = group_categories(categories)
    except UserError:
        context["too_many"] = True
    return render(request, "dashboard/groups.html", context)
