"""Putting a methods section together, and that of a localisation study. Free of pandas."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace

from analysis.methods.settings import SAME_POLYGON_IOU
from analysis.publication.departures import Departure, list_departures, read_conduct
from analysis.publication.references import list_references
from analysis.publication.sentences import (
    describe_presentation,
    describe_sample,
    describe_sample_size,
    format_head_counts,
)
from annotation.designs.localisation import describe_proposals
from annotation.designs.preregistration import Preregistration, read_preregistration
from annotation.designs.preregistration_text import MATCHING_RULES, Passage
from annotation.recruitment.models import Participant
from annotation.regions.models import RegionSet
from annotation.regions.proposals import count_outcome
from annotation.studies.models import Study
from common.formatting import pluralize
from common.version import VERSION

METHODS_FILE = "methods.txt"


def compose_methods(
    sentences: Mapping[str, Iterable[str]],
    planned: Preregistration | None,
    departures: Sequence[Departure],
) -> list[Passage]:
    """Return a passage for each title's sentences, then the departures, and last the references."""
    texts = {title: " ".join(own) for title, own in sentences.items()}
    passages = [Passage(title, (text,)) for title, text in texts.items() if text]
    if planned:
        opening = (
            f"The design and the plan of the analysis were frozen on {planned.frozen_at[:10]}, "
            f"before any data were collected (SHA-256 {planned.digest}). The study's records show "
            f"{pluralize(len(departures), 'departure') if departures else 'no departure'}."
        )
        passages.append(Passage("Preregistration", (opening, *(d.text for d in departures))))
    software = f"The crtstudy contributors. crtstudy (Version {VERSION}) [Computer software]."
    cited = list_references(" ".join(texts.values()))
    return [*passages, Passage("References", (*cited, software))]


def format_passages(passages: Iterable[Passage]) -> str:
    """Return passages as plain text, to paste into a paper."""
    return "\n\n".join(text for p in passages for text in (p.title, *p.paragraphs)) + "\n"


def format_localisation_methods(study: Study) -> str:
    """Return the methods section for a localisation study's latest regions.

    It is empty unless those were matched from the answers of just the people who count now.
    """
    regions = study.region_sets.first()
    if regions is None or not regions.people:
        return ""
    arrived = Participant.objects.filter(population__study=study).exclude(
        arrived_at=None, claim=None
    )
    people = list(arrived.select_related("population", "claim"))
    counted = [person for person in people if person.status == "counted"]
    if {person.pk for person in counted} != set(regions.people):
        return ""
    planned, conduct = read_preregistration(study), read_conduct(study)
    conduct = replace(conduct, settings={k: str(v) for k, v in regions.settings.items()})
    sizes = Counter(person.population.name for person in counted)
    simulated = sum(person.role == Participant.Role.SIMULATED for person in counted)
    left_out = Counter(person.status for person in people if person.status != "counted")
    sentences: dict[str, Iterable[str]] = {
        "Participants": [
            f"The analysis counts {pluralize(len(counted), 'participant')}"
            f"{f' ({format_head_counts(sizes)})' * (len(sizes) > 1)}"
            f"{f', of whom {simulated} were simulated' * bool(simulated)}.",
            *describe_sample(left_out, conduct.fieldwork, is_simulated=simulated == len(counted)),
        ],
        "Materials and procedure": [
            f"Participants marked the objects in {pluralize(regions.coverage.count(), 'image')} "
            "with boxes or outlines, as the first step of vTelos (Giunchiglia et al., 2023).",
            *describe_proposals(study),
            *describe_presentation(conduct.fieldwork),
        ],
        "Sample size": describe_sample_size(study.design or {}, conduct.fieldwork),
        "Objects": _describe_matching(regions),
        "Software": [f"The regions were matched with crtstudy {VERSION}."],
    }
    departures = list_departures(planned, conduct) if planned else []
    return format_passages(compose_methods(sentences, planned, departures))


def _describe_matching(regions: RegionSet) -> Iterator[str]:
    yield (
        "Regions were joined by average linkage on their bounding boxes' intersection over union, "
        f"down to {regions.settings['overlap']:g}, with no two of one participant together. "
        "Outlines were first clustered in the same way on their areas, down to "
        f"{min(regions.settings['overlap'], SAME_POLYGON_IOU):g}, and those of different clusters "
        f"were never joined. An object was kept if {MATCHING_RULES[regions.settings['rule']]} of "
        "the image's viewers had marked it. It took the median box or, where most drew outlines, "
        "the most typical outline."
    )
    kept = pluralize(regions.regions.filter(accepted=True).count(), "object")
    decided = regions.regions.exclude(reviewer="").count()
    yield f"This gave {kept}{f', after we had decided on {decided:,} by hand' * bool(decided)}."
    if outcome := count_outcome(regions):
        yield (
            f"Of {pluralize(outcome.proposed, 'proposed region')}, {outcome.confirmed:,} were kept "
            f"as they were, {outcome.corrected:,} corrected and {outcome.removed:,} removed; "
            f"participants added {outcome.added:,}. Since all began with the same proposals, their "
            "agreement is not that of independent annotators."
        )
