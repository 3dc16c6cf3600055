"""What the classificationist's pages share: the way back to the editor, and WordNet's arrival."""

from dataclasses import dataclass

from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.urls import reverse

from accounts.access import find_own_team
from annotation.hierarchy.models import Hierarchy, HierarchyVersion
from annotation.hierarchy.tree import Concept, Tree
from annotation.lexicon.synsets import has_wordnet
from crtstudy.dashboard.pages import Request, read_count, read_text, render_live
from jobs.models import Job
from jobs.queueing import list_jobs, start_job


@dataclass
class WordNet:
    """The subject of the job that fetches it, which a team sees among its own."""

    pk: int
    team_id: int


def open_editor(hierarchy: Hierarchy, concept: str = "") -> HttpResponse:
    query = {"concept": concept} if concept else None
    return redirect(reverse("dashboard:hierarchy", args=[hierarchy.pk], query=query))


def read_concept(request: Request, tree: Tree) -> Concept:
    """The one that the address names, or the root if that one has gone."""
    id = request.GET.get("concept", "")
    return tree[id if id in tree else tree.root.id]


def read_version(request: Request, hierarchy: Hierarchy) -> HierarchyVersion | None:
    if not read_text(request, "version"):
        return None
    return get_object_or_404(hierarchy.versions, number=read_count(request, "version"))


def order_wordnet(team_id: int) -> Job:
    """A worker fetches it: that can take minutes, and loads NLTK."""
    subject = WordNet(team_id, team_id)
    earlier = list_jobs(subject).exclude(state=Job.State.DONE).first()
    return earlier or start_job("fetch_wordnet", subject, "Get WordNet")


def wait_for_wordnet(request: Request, team_id: int | None = None) -> HttpResponse | None:
    """None if it is here. Else a page that gives way to the one asked for when it has come."""
    ready = has_wordnet()
    if ready and "Live-Digest" not in request.headers:
        return None
    jobs = [] if ready else [order_wordnet(team_id or find_own_team(request.user).pk)]
    return render_live(request, "hierarchies/waiting", {"jobs": jobs}, edition=ready)
