from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from analysis.importing.starting import find_imported, start_study_import
from crtstudy.management.importing import ImportCommand
from jobs.models import Job


class Command(ImportCommand):
    help = "Import a study folder as a closed study, and analyse it."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("folder", type=Path, metavar="FOLDER", help="or a zip of one")
        super().add_arguments(parser)

    def handle(self, *, folder: Path, name: str, team: str, **options: Any) -> None:
        job = start_study_import(self.find_team(team), None, folder, name)
        self.finish(job)
        self.say(f"Imported “{find_imported(job)}” as a closed study.")
        self.finish(Job.objects.filter(subject=job.subject).exclude(pk=job.pk).earliest("pk"))
