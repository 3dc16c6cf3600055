"""Personal links, and a population's entry and preview URLs."""

import ipaddress
from urllib.parse import urlsplit

from django.conf import settings
from django.urls import reverse

from accounts.errors import UserError
from annotation.recruitment.models import Participant
from annotation.recruitment.platforms import read_platform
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


def find_local_url() -> str:
    """What links begin with, if they open only on this computer."""
    host = urlsplit(settings.PUBLIC_URL).hostname or ""
    try:
        is_local = ipaddress.ip_address(host).is_loopback
    except ValueError:
        is_local = host == "localhost"
    return settings.PUBLIC_URL if is_local else ""


def build_link(participant: Participant) -> str:
    return settings.PUBLIC_URL + reverse("participant:page", args=[participant.token])


def build_entry_url(population: Population) -> str:
    """To paste into the platform. Its placeholders are left unquoted, or it would not find them."""
    platform = read_platform(population)
    # PostgreSQL keeps a JSON object's keys in an order of its own.
    parameters = sorted(
        platform.parameters.items(), key=lambda p: (p[0] != platform.id_parameter, p)
    )
    query = "&".join(f"{name}={placeholder}" for name, placeholder in parameters if placeholder)
    path = reverse("participant:entry", args=[population.entry_key])
    return settings.PUBLIC_URL + path + (f"?{query}" if query else "")


def build_preview_url(population: Population) -> str:
    return settings.PUBLIC_URL + reverse("participant:preview", args=[population.preview_key])
