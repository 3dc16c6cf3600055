"""Personal links."""

from django.conf import settings
from django.urls import reverse

from accounts.errors import UserError
from annotation.recruitment.models import Participant
from annotation.studies.models import Population

MAX_LINKS = 20_000


def create_links(
    population: Population, count: int, role: str = Participant.Role.PERSON
) -> list[Participant]:
    if not 1 <= count <= MAX_LINKS:
        raise UserError(f"Ask for between 1 and {MAX_LINKS:,} links at a time.")
    return Participant.objects.bulk_create(
        Participant(population=population, role=role) for _ in range(count)
    )


def build_link(participant: Participant) -> str:
    return settings.PUBLIC_URL + reverse("participant:page", args=[participant.token])
