from rest_framework import serializers

from analysis.models import Result
from annotation.studies.models import Study


class StudySerializer(serializers.ModelSerializer):
    class Meta:
        model = Study
        fields = ["id", "name", "kind", "state", "dataset", "seed", "design", "created_at"]


class ResultSerializer(serializers.ModelSerializer):
    class Meta:
        model = Result
        fields = [
            "version",
            "read_at",
            "author",
            "participants",
            "simulated",
            "settings",
            "summary",
            "files",
        ]
