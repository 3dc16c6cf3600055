"""A running study's funnel, time per task and coverage."""

from collections import Counter

from django.http import HttpResponse
from django.shortcuts import redirect

from annotation.datasets.models import Image
from annotation.recruitment.monitoring import measure_coverage, measure_funnel, measure_timings
from annotation.studies.models import Study
from crtstudy.dashboard.pages import Request, page, paginate, render_live
from crtstudy.dashboard.populations import choose_population

IMAGES_SHOWN = 48


@page(Study)
def show_progress(request: Request, study: Study) -> HttpResponse:
    if not study.launched_at:
        return redirect("dashboard:study", study.pk)
    population = choose_population(request, study)
    coverage = measure_coverage(population)
    rows = paginate(request, coverage, IMAGES_SHOWN)
    images = Image.objects.in_bulk([sighting.image for sighting in rows])
    context = {
        "study": study,
        "tab": "progress",
        "population": population,
        "funnel": measure_funnel(population),
        "timings": measure_timings(population),
        "rows": rows,
        "sightings": [(sighting, images[sighting.image]) for sighting in rows],
        "spread": sorted(Counter(sighting.seen for sighting in coverage).items()),
        "complete": sum(sighting.seen == sighting.planned for sighting in coverage),
    }
    return render_live(request, "progress", context, edition=study.state)
