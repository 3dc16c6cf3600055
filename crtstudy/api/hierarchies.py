"""Hierarchies of concepts, and their frozen versions."""

from django.http import HttpResponse
from django.shortcuts import get_object_or_404
from rest_framework import mixins, serializers
from rest_framework.decorators import action

from annotation.hierarchy.instruments import create_example
from annotation.hierarchy.lifecycle import delete_hierarchy, freeze_hierarchy
from annotation.hierarchy.models import Hierarchy, HierarchyVersion
from annotation.hierarchy.tree import Tree
from crtstudy.api.fields import Body, Id, team_field
from crtstudy.api.listing import by_number, by_text
from crtstudy.api.views import TeamViewSet, route
from crtstudy.downloads import send_csv


class HierarchySerializer(serializers.ModelSerializer):
    class Meta:
        model = Hierarchy
        fields = ["id", "team", "name", "concepts", "changed_at"]


class TeamChoice(Body):
    team = team_field()


class VersionChoice(Body):
    version = Id(required=False, help_text="By default, the hierarchy as it is being edited.")


class Hierarchies(mixins.ListModelMixin, mixins.RetrieveModelMixin, TeamViewSet[Hierarchy]):
    """Hierarchies as they are being edited, the newest first."""

    queryset = Hierarchy.objects.all()
    serializer_class = HierarchySerializer
    filters = {"team": by_number("team"), "search": by_text("name", "icontains")}

    @route(TeamChoice, HierarchySerializer, 201)
    @action(["post"], detail=False)
    def example(self, team: int | None = None) -> Hierarchy:
        """Make a copy of the vTelos paper's musical instruments."""
        return create_example(self.choose_team(team))

    @route()
    def destroy(self) -> None:
        """Delete a hierarchy that no study uses."""
        delete_hierarchy(self.owner)

    @route(gives="text/csv", query=VersionChoice)
    @action(detail=True)
    def csv(self, version: int | None = None) -> HttpResponse:
        """As hierarchy.csv."""
        return send_csv("hierarchy.csv", *self._find_tree(version).to_rows())

    def _find_tree(self, version: int | None) -> Tree:
        if version is None:
            return self.owner.tree
        return get_object_or_404(self.owner.versions, number=version).tree


class HierarchyVersionSerializer(serializers.ModelSerializer):
    class Meta:
        model = HierarchyVersion
        fields = ["number", "concepts", "created_at"]


class Versions(mixins.ListModelMixin, mixins.RetrieveModelMixin, TeamViewSet[Hierarchy]):
    """A hierarchy's frozen versions, the latest first."""

    queryset = HierarchyVersion.objects.all()
    serializer_class = HierarchyVersionSerializer
    owner_model, owner_path = Hierarchy, "hierarchy"
    lookup_field = "number"

    @route(gives=HierarchyVersionSerializer, status=201)
    def create(self) -> HierarchyVersion:
        """Freeze the hierarchy. If nothing has changed, this returns the latest version."""
        return freeze_hierarchy(self.owner)
