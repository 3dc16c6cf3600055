from rest_framework import serializers

from analysis.models import Result
from analysis.versions import count_lost
from annotation.studies.models import Study


class StudySerializer(serializers.ModelSerializer):
    class Meta:
        model = Study
        fields = ["id", "name", "kind", "state", "dataset", "seed", "design", "created_at"]


class ResultSerializer(serializers.ModelSerializer):
    stale = serializers.SerializerMethodField()

    def get_stale(self, result: Result) -> bool:
        return count_lost(result) > 0

    class Meta:
        model = Result
        fields = [
            "version",
            "read_at",
            "author",
            "participants",
            "simulated",
            "stale",
            "settings",
            "summary",
            "files",
        ]
