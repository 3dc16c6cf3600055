"""Files to take away."""

from functools import partial

from django.http import HttpResponseBase
from rest_framework import serializers
from rest_framework.decorators import action

from annotation.datasets.models import Dataset
from annotation.studies.models import LabelSet, Study
from annotation.walks.datasets import start_dataset
from annotation.walks.label_sets import list_labelled_objects
from crtstudy.api.datasets import Datasets, DatasetSerializer
from crtstudy.api.fields import Body
from crtstudy.api.participants import Identification
from crtstudy.api.transforms import mark_transform
from crtstudy.api.views import TeamViewSet, route
from crtstudy.dashboard.walks.objects import WRITERS
from crtstudy.downloads import name_download, send_study_folder, send_zip


class StudyExports(TeamViewSet[Study]):
    queryset = Study.objects.all()

    @route(gives="application/zip", query=Identification)
    @action(detail=True)
    def folder(self, platform_ids: bool) -> HttpResponseBase:
        """The study folder as a zip, which `analyze` reads."""
        if platform_ids:
            self.require_editor()
        return send_study_folder(self.owner, platform_ids=platform_ids)


class Layout(Body):
    layout = serializers.ChoiceField(list(WRITERS), default="coco")


class WalkExports(TeamViewSet[Study]):
    queryset = LabelSet.objects.filter(study__kind=Study.Kind.WALK, variant="")
    owner_model, owner_path = Study, "study"

    @route(gives="application/zip", query=Layout)
    @action(detail=True)
    def objects(self, layout: str) -> HttpResponseBase:
        """A walk study's labelled objects, with their pictures."""
        transform = self.get_object()
        marks = f"-{layout}-v{transform.version}{'-simulated' * transform.simulated}.zip"
        write = partial(WRITERS[layout], list_labelled_objects(transform))
        return mark_transform(send_zip(name_download(self.owner, marks), write), transform)

    @route(gives=DatasetSerializer, status=201)
    @action(["post"], detail=True)
    def crop(self) -> Dataset:
        """Make a dataset of a walk study's labelled objects, for a CRT study."""
        return Datasets.queryset.get(pk=start_dataset(self.get_object()).pk)
