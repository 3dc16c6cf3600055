"""The names that people gave to their piles (vTelos, Table 4)."""

from collections.abc import Iterator

from analysis.methods.walks import WalkFindings
from analysis.report.blocks import Block, Table
from analysis.report.sections.walks.wording import name_concepts
from analysis.report.wording import say_list

NAMES_SHOWN = 8


def show_piles(found: WalkFindings) -> Iterator[Block]:
    if not found.piles:
        return
    names = name_concepts(found.study.concepts)
    places = {concept: place for place, concept in enumerate(names)}
    yield Table(
        "piles",
        "The names that people gave to their piles, as in the paper's Table 4.",
        {
            "Concept": "text",
            "People": "count",
            "Gave its label": "share",
            "No known word": "share",
            "A name of their own": "share",
            "Names, cleaned": "text",
        },
        [
            (
                *(names.get(pile.concept, pile.concept), pile.people),
                *(pile.as_labelled / pile.people, pile.unnamed / pile.people),
                pile.lone / pile.people,
                say_list((f"{name} ({n})" for name, n in pile.names.items()), NAMES_SHOWN) or None,
            )
            for pile in sorted(found.piles, key=lambda pile: places.get(pile.concept, len(places)))
        ],
        "A synonym counts as the label. A name that nobody else gave to any pile is left out here; "
        "pile-names.csv has every name as it was typed.",
    )
