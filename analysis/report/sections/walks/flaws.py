"""The dataset's flaws, with their images, and how its categories were matched to concepts."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import chain, zip_longest

from analysis.methods.scoring.intervals import find_wilson_interval
from analysis.methods.scoring.wording import count_of
from analysis.methods.walks import WalkFindings
from analysis.methods.walks.matching import Match
from analysis.report.blocks import Block, Estimate, Fold, Gallery, Table, Text
from analysis.report.sections.walks.pictures import Album
from analysis.report.sections.walks.wording import name_concepts
from analysis.report.wording import say_list

SHOWN = 12
FLAWS = {
    "MOI": "Several objects",
    "MI": "A misplaced label",
    "SOIA": "A label that is too general",
    "SOII": "A label that says more than can be seen",
    "SOIL": "An ambiguous label",
}
MATCHES = {
    "id": "Its id",
    "wordnet": "Its WordNet id",
    "label": "Its label or a synonym",
    "ancestor": "Its nearest WordNet ancestor",
    "": "Unmatched",
}
JUDGES = {"experts": "the experts", "crowd": "the crowd's majority", "settled": "a settlement"}


def show_flaws(found: WalkFindings, album: Album) -> Iterator[Block]:
    kinds, study = found.flaws.kinds, found.study
    if not kinds:
        return
    yield Text(
        " ".join(
            [
                "An image can have several flaws. Under each picture is its label in the dataset.",
                *_tell_judges(found),
            ]
        )
    )
    shares = {kind: len(flaw.images) / flaw.of for kind, flaw in kinds.items()}
    yield Table(
        "flaws",
        "The dataset's flaws, with 95% intervals.",
        {
            "Flaw": "text",
            "In the paper": "text",
            "Images": "count",
            "Of": "count",
            "Share": "share",
        },
        [
            (
                *(FLAWS[kind], kind, len(flaw.images), flaw.of),
                # SOIL belongs to a category, so its images are no sample.
                Estimate(shares[kind], find_wilson_interval(shares[kind], flaw.of))
                if kind != "SOIL"
                else shares[kind],
            )
            for kind, flaw in kinds.items()
        ],
        "Each share is of the images on which that flaw could be told, and the SOI kinds leave "
        "out images with several objects. A label is ambiguous if it can name several things in "
        "a picture, by WordNet or the hierarchy, or if another category means the same."
        + " No objects were marked, so MOI is not known."
        * ("MOI" not in kinds),
    )
    names, verdicts = name_concepts(study.concepts), defaultdict(list)
    for key, concept in found.flaws.verdicts.items():
        verdicts[study.objects.at[key, "image"]].append(names[concept])
    listed = []
    for kind, flaw in kinds.items():
        notes = {image: _explain(kind, image, found, verdicts[image]) for image in flaw.images}
        listed += [(kind, image, *note) for image, note in notes.items()]
        pictures = [album.show_image(image, *notes[image]) for image in _spread(notes)[:SHOWN]]
        if pictures:
            yield Gallery(f"{FLAWS[kind]} ({kind})", pictures, more=len(notes) - len(pictures))
    if listed:
        columns = ("Flaw", "Image", "Dataset's label", "What was found")
        table = Table("flawed-images", "Every flaw.", dict.fromkeys(columns, "text"), listed)
        yield Fold("The flawed images as a table", [table])
    if found.categories:
        yield Fold("How categories were matched to concepts", [_tabulate(found.categories, names)])


def _tell_judges(found: WalkFindings) -> Iterator[str]:
    if judges := found.flaws.judges:
        each = (
            f"{JUDGES[who]} on {count_of(judges[who], 'object')}" for who in JUDGES if who in judges
        )
        yield f"The dataset's labels are held against {say_list(each)}."
    if waiting := found.flaws.waiting:
        yield f"Left out until settled: {count_of(waiting, 'disputed object')}."


def _explain(kind: str, image: str, found: WalkFindings, verdicts: list[str]) -> tuple[str, str]:
    match = found.study.matches.get(image, Match(image, 1))
    if kind == "MOI":
        return match.category, count_of(int(found.study.crowding[image]), "object")
    if kind == "SOIL":
        return match.category, _say_ambiguity(match)
    return match.category, f"Seen as: {say_list(dict.fromkeys(verdicts), 3)}"


def _say_ambiguity(match: Match) -> str:
    senses = [f"{match.senses} senses"] * (match.senses > 1)
    return "; ".join(senses + [f"Same as {say_list(match.synonyms, 3)}"] * bool(match.synonyms))


def _spread(notes: dict[str, tuple[str, str]]) -> list[str]:
    """One image of each category in turn, or the first category would fill the gallery."""
    by_category = defaultdict(list)
    for image, (category, _) in notes.items():
        by_category[category].append(image)
    return list(filter(None, chain(*zip_longest(*by_category.values()))))


def _tabulate(matches: Sequence[Match], names: dict[str, str]) -> Table:
    return Table(
        "matches",
        "The concept that each of the dataset's categories is taken to mean.",
        {
            "Category": "text",
            "Images": "count",
            "Concept": "text",
            "Matched by": "text",
            "Ambiguity": "text",
        },
        [
            (
                *(m.category, m.images, names[m.concept] if m.concept else None),
                *(MATCHES[m.by], _say_ambiguity(m) or None),
            )
            for m in matches
        ],
        "An unmatched category is never counted as wrong. To match it, give a concept's id in "
        "the concept column of images.csv.",
    )
