"""A study's participants and their personal links."""

from django.http import HttpResponse
from django.shortcuts import get_object_or_404

from annotation.recruitment.links import build_link, create_links
from annotation.recruitment.models import Participant
from annotation.recruitment.progress import measure_progress
from annotation.studies.models import Study
from crtstudy.dashboard.pages import Request, action, page, paginate, read_count, render_live
from crtstudy.downloads import name_download, send_csv


@page(Study)
def list_people(request: Request, study: Study) -> HttpResponse:
    people = Participant.objects.filter(population__study=study)
    rows = paginate(request, people.select_related("population", "claim").order_by("-pk"))
    progress = measure_progress(study)
    first = progress[0]
    context = {
        "study": study,
        "tab": "participants",
        "progress": progress,
        "rows": rows,
        "people": [(person, build_link(person)) for person in rows],
        "links_wanted": max(1, first.slots - first.counted - first.under_way - first.unused_links),
    }
    return render_live(request, "people", context)


@action(Study)
def add_links(request: Request, study: Study) -> str:
    population = get_object_or_404(study.populations, pk=read_count(request, "population"))
    made = create_links(population, read_count(request, "count"))
    return f"New personal links: {len(made):,}."


@action(Study)
def send_links(request: Request, study: Study) -> HttpResponse:
    """A POST, so that those who can only view never hold a participant's credential."""
    people = Participant.objects.filter(population__study=study, role=Participant.Role.PERSON)
    rows = (
        (p.pseudonym, p.population.name, build_link(p), p.code, p.status)
        for p in people.select_related("population", "claim").order_by("pk")
    )
    header = ("participant", "population", "link", "code", "status")
    return send_csv(name_download(study, "-links.csv"), header, rows)
