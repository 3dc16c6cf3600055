"""Trying the walk, on the working copy or a version. Nothing is recorded."""

from django.http import HttpResponse
from django.shortcuts import render

from annotation.datasets.models import Dataset, Image
from annotation.hierarchy.changes import list_languages
from annotation.hierarchy.models import Hierarchy
from annotation.hierarchy.walk import NO, UNSURE, YES, find_position
from crtstudy.dashboard.hierarchies.places import read_version
from crtstudy.dashboard.pages import Request, page, read_count, read_text

# The address holds one letter for each answer, which is also its key.
CHOICES = {"y": (YES, "Yes"), "n": (NO, "No"), "c": (UNSURE, "Can't tell")}


@page(Hierarchy)
def try_walk(request: Request, hierarchy: Hierarchy) -> HttpResponse:
    version = read_version(request, hierarchy)
    tree, languages = (version or hierarchy).tree, list_languages()
    language = code if (code := read_text(request, "language")) in languages else ""
    position, letters, trail = find_position(tree), "", []
    for letter in read_text(request, "answers"):
        if not position.question or letter not in CHOICES:
            break
        trail.append((position.question.differentia_in(language), CHOICES[letter][1]))
        position, letters = position.answer(tree, CHOICES[letter][0]), letters + letter
    datasets = Dataset.objects.filter(team=hierarchy.team_id, ready=True)
    dataset = datasets.filter(pk=read_count(request, "dataset")).first()
    number = read_count(request, "picture")
    context = {
        "hierarchy": hierarchy,
        "version": version,
        "languages": languages,
        "language": language,
        "question": position.question,
        "differentia": position.question and position.question.differentia_in(language),
        "path": [(concept, concept.label_in(language)) for concept in tree.path(position.reached)],
        "trail": trail,
        "choices": [(key, text, letters + key) for key, (_, text) in CHOICES.items()],
        "back": letters[:-1],
        "datasets": datasets,
        "dataset": dataset,
        "image": dataset and _pick_image(dataset, number),
        "next_picture": number + 1,
    }
    return render(request, "dashboard/hierarchies/try.html", context)


def _pick_image(dataset: Dataset, number: int) -> Image | None:
    """Keys are random, so their order mixes the categories."""
    size = dataset.images.count()
    return dataset.images.order_by("key")[number % size] if size else None
