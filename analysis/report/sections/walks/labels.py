"""The sections on a walk study's labels: each object's concept, disputes, and pile names."""

from collections import defaultdict
from collections.abc import Iterator, Mapping

import pandas as pd

from analysis.methods.edits import format_object_id
from analysis.methods.walks import WalkFindings
from analysis.methods.walks.labels import FIRM_CONFIDENCE, VOTERS
from analysis.report.blocks import Block, Box, Column, Details, Gallery, Paragraph, Picture, Table
from analysis.report.phrases import get_concept_names
from common.formatting import format_list, pluralize

CONCEPTS_SHOWN, OBJECTS_SHOWN, DISPUTES_SHOWN, VOTES_SHOWN = 30, 10, 18, 3
NAMES_SHOWN = 8
VOTE_TEXTS = {
    "weighted": "Each object is labelled with its likeliest concept, given who chose what: a vote "
    "counts for more the more reliable the person has been.",
    "majority": "Each object is labelled with the deepest concept that more than half of its "
    "voters reached.",
}
DISPUTE_TEXTS = {
    "weighted": f"An object is disputed if its label's confidence is under {FIRM_CONFIDENCE:.0%}. "
    "If no majority reached that label either, it is only the best guess, and the site's datasets "
    "leave the object out until it is settled.",
    "majority": "An object is disputed if its support is under two thirds, if half or more of the "
    "voters went deeper but with no majority for one concept, or if the experts chose another "
    "concept.",
}


class ObjectPictures:
    """Makes gallery pictures of a walk study's objects, from their boxes."""

    def __init__(self, objects: pd.DataFrame, boxes: pd.DataFrame) -> None:
        self._images = objects["image"].to_dict()
        self._boxes: dict[str, Box] = {}
        self._outlines: dict[str, list[Box]] = defaultdict(list)
        for image, part, left, top, right, bottom, *_ in boxes.itertuples(index=False):
            self._outlines[image].append((left, top, right, bottom))
            if part:
                self._boxes[format_object_id(image, part)] = (left, top, right, bottom)

    def crop_object(self, key: str, caption: str = "", detail: str = "") -> Picture:
        """Return the picture of one object, cut to its box if it has one."""
        return Picture(self._images[key], caption, detail, crop=self._boxes.get(key))

    def outline_objects(self, image: str, caption: str, detail: str) -> Picture:
        """Return a whole image's picture, with its objects outlined."""
        return Picture(image, caption, detail, outlines=tuple(self._outlines[image]))


def build_labels_section(
    walks: WalkFindings, object_pictures: ObjectPictures, titles: Mapping[str, str], pictured: bool
) -> Iterator[Block]:
    """Yield the objects per label, the best supported of each, and the disputed ones."""
    labels, names = walks.object_labels, get_concept_names(walks.study.concepts)
    text = (
        f"{VOTE_TEXTS[walks.vote]} Its support is the share of its voters who reached that concept "
        "or one below it."
    )
    voters = [f"the {titles[group].lower()}" for group in VOTERS if group in walks.groups]
    if len(voters) > 1:
        text += f" Its voters are the first of these groups to have seen it: {', '.join(voters)}."
    if by_experts := int(labels["by_experts"].sum()):
        text += f" The experts' answer is the label of {pluralize(by_experts, 'object')}."
    yield Paragraph(text)
    members = dict(iter(labels.groupby("concept")))
    by_concept = {concept: members[concept] for concept in names if concept in members}
    yield Table.from_columns(
        "concepts",
        "The number of objects with each label. object-labels.csv lists every object.",
        [
            ("Concept", "text", [names[concept] for concept in by_concept]),
            ("Id", "text", by_concept.keys()),
            ("Objects", "count", map(len, by_concept.values())),
            ("Mean support", "share", [rows["support"].mean() for rows in by_concept.values()]),
            ("Disputed", "count", [rows["disputed"].sum() for rows in by_concept.values()]),
            ("Settled", "count", [rows["settled"].sum() for rows in by_concept.values()]),
        ],
    )
    if pictured:
        largest = sorted(by_concept, key=lambda concept: -len(by_concept[concept]))[:CONCEPTS_SHOWN]
        galleries = [
            _concept_gallery(names[c], by_concept[c], object_pictures)
            for c in by_concept
            if c in largest
        ]
        is_cut = len(by_concept) > CONCEPTS_SHOWN
        which = f"the {CONCEPTS_SHOWN} largest concepts" if is_cut else "each concept"
        yield Details(f"The best supported objects of {which}", galleries)
    if labels["disputed"].any():
        yield from _dispute_blocks(labels[labels["disputed"]], walks.vote, names, object_pictures)


def build_piles_section(walks: WalkFindings) -> Iterator[Block]:
    """Yield the names that people gave to their piles, as in vTelos's Table 4."""
    if not walks.piles:
        return
    names = get_concept_names(walks.study.concepts)
    places = {concept: place for place, concept in enumerate(names)}
    piles = sorted(walks.piles, key=lambda pile: places.get(pile.concept, len(places)))
    typed = [[f"{name} ({count})" for name, count in pile.names.items()] for pile in piles]
    yield Table.from_columns(
        "piles",
        "The names that people gave to the piles of objects that they had put in each concept, as "
        "in the paper's Table 4.",
        [
            ("Concept", "text", [names.get(pile.concept, pile.concept) for pile in piles]),
            ("People", "count", [pile.people for pile in piles]),
            ("Typed the concept's label", "share", [p.as_labelled / p.people for p in piles]),
            ("Gave no name", "share", [pile.unnamed / pile.people for pile in piles]),
            ("Typed a name that nobody else did", "share", [p.lone / p.people for p in piles]),
            (
                "Names, cleaned",
                "text",
                [format_list(texts, NAMES_SHOWN) or None for texts in typed],
            ),
        ],
        "A synonym counts as the label. A name that nobody else gave to any pile is left out here; "
        "pile-names.csv has every name as it was typed.",
    )


def _concept_gallery(name: str, members: pd.DataFrame, object_pictures: ObjectPictures) -> Gallery:
    ranked = members.sort_values(["support", "confidence"], ascending=False, kind="stable")
    best = ranked.index[:OBJECTS_SHOWN]
    pictures = list(map(object_pictures.crop_object, best))
    return Gallery(name, pictures, more=len(members) - len(best))


def _dispute_blocks(
    disputed: pd.DataFrame, vote: str, names: dict[str, str], object_pictures: ObjectPictures
) -> Iterator[Block]:
    def format_votes(votes: dict[str, int], limit: int | None = None) -> str:
        listed = [f"{names[concept]}\N{NO-BREAK SPACE}({n})" for concept, n in votes.items()]
        return ", ".join(listed[:limit]) + "…" * (len(listed[:limit]) < len(listed))

    rows = list(disputed.sort_values(["doubt", "support"], kind="stable").itertuples())
    rows.sort(key=lambda row: max(row.votes.values()) / row.people)
    rows.sort(key=lambda row: row.confidence if pd.notna(row.confidence) else 0)
    pictures = [
        object_pictures.crop_object(r.Index, names[r.concept], format_votes(r.votes, VOTES_SHOWN))
        for r in rows[:DISPUTES_SHOWN]
    ]
    title = f"{pluralize(len(rows), 'object')} to settle"
    yield Gallery(title, pictures, [DISPUTE_TEXTS[vote]], len(rows) - len(pictures))
    reason: Column = ("Why", "text", [row.doubt for row in rows])
    if disputed["confidence"].notna().all():
        reason = ("Confidence", "share", [row.confidence for row in rows])
    table = Table.from_columns(
        "disputes",
        "The disputed objects, the most doubtful first.",
        [
            ("Object", "text", [row.Index for row in rows]),
            ("Concept", "text", [names[row.concept] for row in rows]),
            ("Support", "share", [row.support for row in rows]),
            reason,
            ("Votes", "text", [format_votes(row.votes) for row in rows]),
        ],
    )
    yield Details("The disputes as a table", [table])
