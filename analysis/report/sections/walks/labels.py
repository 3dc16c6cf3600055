"""The study's result: each object's concept, and the disputes."""

from collections.abc import Iterator

import pandas as pd

from analysis.methods.scoring.wording import count_of
from analysis.methods.walks import WalkFindings
from analysis.report.blocks import Block, Fold, Gallery, Table, Text
from analysis.report.sections.walks.pictures import Album
from analysis.report.sections.walks.wording import name_concepts

CONCEPTS_SHOWN, OBJECTS_SHOWN, DISPUTES_SHOWN, VOTES_SHOWN = 30, 10, 18, 3


def show_labels(found: WalkFindings, album: Album, pictured: bool) -> Iterator[Block]:
    labels, names = found.object_labels, name_concepts(found.study.concepts)
    yield Text(
        "Each object has the deepest concept that more than half of its voters reached. Its "
        "support is the share who reached that concept or one below it. The differentia arm "
        "votes; where none of them saw an object the experts do, and failing them the label arm."
    )
    members = dict(iter(labels.groupby("concept")))
    held = {concept: members[concept] for concept in names if concept in members}
    yield Table(
        "concepts",
        "The concepts that objects ended in. object-labels.csv lists every object.",
        {
            "Concept": "text",
            "Id": "text",
            "Objects": "count",
            "Mean support": "share",
            "Disputed": "count",
            "Settled": "count",
        },
        [
            (
                *(names[concept], concept, len(own), own["support"].mean()),
                *(own["disputed"].sum(), own["settled"].sum()),
            )
            for concept, own in held.items()
        ],
    )
    if pictured:
        largest = sorted(held, key=lambda concept: -len(held[concept]))[:CONCEPTS_SHOWN]
        galleries = [_show_members(names[c], held[c], album) for c in held if c in largest]
        which = "each concept" if len(largest) == len(held) else f"the {len(largest)} largest"
        yield Fold(f"The best supported objects of {which}", galleries)
    if labels["disputed"].any():
        yield from _show_disputes(labels[labels["disputed"]], names, album)


def _show_members(name: str, members: pd.DataFrame, album: Album) -> Gallery:
    firmest = members.sort_values("support", ascending=False, kind="stable").index[:OBJECTS_SHOWN]
    return Gallery(name, list(map(album.show_object, firmest)), more=len(members) - len(firmest))


def _show_disputes(disputed: pd.DataFrame, names: dict[str, str], album: Album) -> Iterator[Block]:
    def say_votes(votes: dict[str, int], most: int | None = None) -> str:
        listed = [f"{names[concept]}\N{NO-BREAK SPACE}({n})" for concept, n in votes.items()]
        return ", ".join(listed[:most]) + "…" * (len(listed[:most]) < len(listed))

    rows = list(disputed.sort_values(["doubt", "support"], kind="stable").itertuples())
    rows.sort(key=lambda row: max(row.votes.values()) / row.people)
    pictures = [
        album.show_object(row.Index, names[row.concept], say_votes(row.votes, VOTES_SHOWN))
        for row in rows[:DISPUTES_SHOWN]
    ]
    explanation = (
        "An object is disputed where its concept has under two thirds of the voters, where half "
        "or more went deeper without a majority, or where the experts reached another concept."
    )
    title = f"{count_of(len(rows), 'object')} to settle"
    yield Gallery(title, pictures, [explanation], len(rows) - len(pictures))
    table = Table(
        "disputes",
        "The disputed objects, the most divided first.",
        {"Object": "text", "Concept": "text", "Support": "share", "Why": "text", "Votes": "text"},
        [(r.Index, names[r.concept], r.support, r.doubt, say_votes(r.votes)) for r in rows],
    )
    yield Fold("The disputes as a table", [table])
