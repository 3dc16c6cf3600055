"""How far recruitment has come."""

from dataclasses import dataclass

from django.db.models import Count, Q

from annotation.recruitment.models import Participant
from annotation.studies.models import Slot, Study


@dataclass(frozen=True)
class Progress:
    population: str
    slots: int
    counted: int
    under_way: int
    unused_links: int
    simulated: int


def measure_progress(study: Study) -> list[Progress]:
    slots = Slot.objects.filter(population__study=study).values_list("population")
    needed = dict(slots.annotate(Count("pk")))
    counted = Q(participants__claim__counted=True)
    at_work = Q(participants__state=Participant.State.STARTED, participants__claim__isnull=False)
    populations = study.populations.order_by("pk").annotate(
        counted=Count("participants", filter=counted),
        under_way=Count("participants", filter=at_work),
        unused=Count("participants", filter=Q(participants__state=Participant.State.INVITED)),
        simulated=Count(
            "participants", filter=counted & Q(participants__role=Participant.Role.SIMULATED)
        ),
    )
    return [
        Progress(p.name, needed.get(p.pk, 0), p.counted, p.under_way, p.unused, p.simulated)
        for p in populations
    ]
