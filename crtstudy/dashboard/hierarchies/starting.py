"""The list of hierarchies, and the ways to start one that need no WordNet."""

from django.contrib import messages
from django.db.models import Count
from django.http import HttpResponse
from django.shortcuts import render

from accounts.access import find_own_team, list_visible
from accounts.errors import UserError
from annotation.datasets.models import Dataset
from annotation.hierarchy.concepts import tidy
from annotation.hierarchy.exchange import MAX_BYTES, read_hierarchy, replace_word_ids
from annotation.hierarchy.instruments import create_example
from annotation.hierarchy.lifecycle import create_hierarchy
from annotation.hierarchy.models import Hierarchy
from annotation.hierarchy.tree import Concept, Tree
from annotation.studies.models import Study
from crtstudy.dashboard.hierarchies.places import open_editor
from crtstudy.dashboard.pages import Request, action, page, paginate, read_text


@page()
def list_hierarchies(request: Request) -> HttpResponse:
    hierarchies = list_visible(Hierarchy, request.user).annotate(frozen=Count("versions"))
    transforms = list_visible(Study, request.user).filter(kind=Study.Kind.CRT)
    context = {
        "rows": paginate(request, hierarchies.order_by("-pk"), 20),
        "datasets": list_visible(Dataset, request.user).filter(ready=True),
        "studies": transforms.filter(label_sets__isnull=False).distinct(),
    }
    return render(request, "dashboard/hierarchies/list.html", context)


@action()
def start_by_hand(request: Request) -> HttpResponse:
    if not (label := tidy(read_text(request, "label"))):
        raise UserError("Type the most general concept, such as “chair”.")
    tree = Tree([Concept("c1", None, label)])
    return open_editor(create_hierarchy(find_own_team(request.user), label, tree))


@action()
def start_example(request: Request) -> HttpResponse:
    return open_editor(create_example(find_own_team(request.user)))


@action()
def import_table(request: Request) -> HttpResponse:
    if not (file := request.FILES.get("file")):
        raise UserError("Choose a file.")
    read = read_hierarchy(file.name or "", file.read(MAX_BYTES + 1))
    tree = replace_word_ids(read)
    hierarchy = create_hierarchy(find_own_team(request.user), "", tree)
    if tree != read:
        messages.info(request, "Ids that were words have been replaced: an id must name nothing.")
    return open_editor(hierarchy)
