"""A study's single tables and its re-targeted datasets, as downloads."""

from django.http import HttpResponseBase
from django.shortcuts import get_object_or_404

from annotation.studies.models import Study
from crtstudy import downloads
from crtstudy.dashboard.pages import Request, page, read_count, read_text


@page(Study)
def send_table(request: Request, study: Study) -> HttpResponseBase:
    table, _, form = (read_text(request, "file") or "images.csv").partition(".")
    return downloads.send_table(request.user, study, table, form)


@page(Study)
def send_dataset(request: Request, study: Study, version: int) -> HttpResponseBase:
    """Of the label set that the query names, or else of everyone's result."""
    chosen = read_count(request, "labels")
    which = {"pk": chosen} if chosen else {"population": "", "variant": ""}
    label_set = get_object_or_404(study.label_sets, version=version, **which)
    return downloads.send_dataset(request.user, label_set)
