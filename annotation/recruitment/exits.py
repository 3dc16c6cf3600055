"""The code and the way back for each outcome. Nothing in a request can choose where that leads."""

from dataclasses import dataclass
from urllib.parse import quote, urlsplit

from django.utils.crypto import salted_hmac

from annotation.recruitment.models import CODE_ALPHABET, Participant
from annotation.recruitment.platforms import PLACEHOLDER, Exit, Outcome, read_platform
from annotation.studies.models import Population

PREVIEW_CODE = "PREVIEW"


@dataclass(frozen=True)
class Departure:
    """`site` names where people are sent. A preview has that, but no `url`."""

    code: str
    url: str = ""
    site: str = ""


def list_codes(population: Population) -> dict[str, str]:
    """Each outcome's code, to give to the platform. A personal link has its own for completion."""
    exits = read_platform(population).exits
    return {
        outcome: exits.get(outcome, Exit()).code or _make_up_code(population, outcome)
        for outcome in Outcome.values
    }


def _make_up_code(population: Population, outcome: str) -> str:
    letters = salted_hmac("exit code", f"{population.entry_key}:{outcome}").digest()[:7]
    start = "C" if outcome == Outcome.COMPLETED else "X"
    return start + "".join(CODE_ALPHABET[byte % len(CODE_ALPHABET)] for byte in letters)


def plan_departure(participant: Participant, outcome: str) -> Departure:
    """The participant need not be saved: someone who is turned away at the door has no row."""
    platform = read_platform(participant.population)
    url = platform.exits.get(outcome, Exit()).url
    site = url and (platform.name or urlsplit(url).hostname or "")
    if participant.is_preview:
        # A preview link is passed around, and the real code would get its reader paid.
        return Departure(PREVIEW_CODE, site=site)
    code = list_codes(participant.population)[outcome]
    if not participant.platform_id:
        code = participant.code if outcome == Outcome.COMPLETED else code
        if platform.preset != "generic" or set(PLACEHOLDER.findall(url)) - {"code"}:
            return Departure(code)
    person = dict.fromkeys(("id", platform.id_parameter), participant.platform_id)
    values = participant.parameters | person | {"code": code}
    url = PLACEHOLDER.sub(lambda match: quote(values.get(match[1], ""), safe=""), url)
    return Departure(code, url, site)
