"""Whether anyone has tried a draft. Dealing it again forgets the previews of the old design."""

from dataclasses import dataclass

from annotation.recruitment.models import Participant
from annotation.reviewing.payment import measure_minutes
from annotation.studies.models import Population, Study


@dataclass(frozen=True)
class Trial:
    """`minutes` is the time of the last preview that reached the end."""

    population: Population
    tried: bool
    minutes: float | None


def list_trials(study: Study) -> list[Trial]:
    previews = Participant.with_previews.filter(
        population__study=study, role=Participant.Role.PREVIEW, arrived_at__isnull=False
    ).order_by("pk")
    tried = {preview.population_id for preview in previews}
    finished = (preview for preview in previews if preview.state == Participant.State.COMPLETED)
    minutes = {preview.population_id: measure_minutes(preview) for preview in finished}
    return [Trial(p, p.pk in tried, minutes.get(p.pk)) for p in study.populations.all()]
