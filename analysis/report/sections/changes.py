"""The proposed changes, the similarity behind them, and the questions that stay open."""

import math
from collections.abc import Iterator

from analysis.methods.changes import LabelChange, OpenQuestion
from analysis.methods.decisions import STATUSES, Review
from analysis.methods.pipeline import PopulationFindings
from analysis.methods.proposed_changes import CONFIDENCE_NOTE
from analysis.methods.transform import Transform
from analysis.report.blocks import Block, Caveats, Details, Gallery, Paragraph, Picture, Table
from analysis.report.cards import HOW_SURE, NO_BETTER_THAN_CHANCE, ChangeCard, count_kinds
from analysis.report.similarity import Similarities
from common.formatting import format_list, format_percent, pluralize, quote
from common.limits import STRAY_SHARE

MAX_EXAMPLES = 4
PICTURED_QUESTIONS = 3
CHANGE_TITLES = {"merge": "Merge", "separation": "Separate", "move": "Move", "rename": "Rename"}
OPEN_CARDS, MAX_CARDS = 6, 18


def build_changes_section(population: PopulationFindings, room: float) -> Iterator[Block]:
    """Yield the weightiest proposed changes as cards, as many as this share of the `room` holds."""
    review, transform = population.review, population.transform
    if review is None or transform is None or not transform.flows:
        return
    if review.no_better_than_chance:
        yield Caveats([NO_BETTER_THAN_CHANCE])
    if not (changes := review.changes):
        if not review.no_better_than_chance:
            yield Paragraph("The answers give no reason to merge, split or rename a category.")
        return
    yield Paragraph(f"{describe_proposal(review)} {_describe_decisions(review)}")
    if any(reviewed.change.confidence is not None for reviewed in changes):
        yield Paragraph(HOW_SURE)
    cards = [ChangeCard(reviewed) for reviewed in changes[: math.ceil(MAX_CARDS * room)]]
    opened = OPEN_CARDS if room == 1 else math.ceil(OPEN_CARDS * room / 2)
    yield from cards[:opened]
    if rest := cards[opened:]:
        yield Details(f"The next {pluralize(len(rest), 'change')}", rest)
    table = Table.from_columns(
        "proposed-changes",
        "Every proposed change, with its evidence and the decision on it.",
        [
            ("Rank", "count", [reviewed.rank for reviewed in changes]),
            ("Change", "text", [reviewed.change.title for reviewed in changes]),
            ("Pictures", "count", [reviewed.change.size for reviewed in changes]),
            ("In the dataset", "count", [r.change.dataset_size or None for r in changes]),
            ("Confidence", "share", [reviewed.change.confidence for reviewed in changes]),
            ("Decision", "text", [ChangeCard(r).outcome or "Undecided." for r in changes]),
            ("Evidence", "text", [reviewed.change.evidence for reviewed in changes]),
        ],
    )
    if len(changes) > len(cards):
        yield Details(f"All {len(changes):,} changes, as a table", [table])


def build_similarity_section(population: PopulationFindings) -> Iterator[Block]:
    """Yield the similarity matrix or, of many categories, its start, which has the most alike."""
    if population.similarity is None:
        return
    similarities = Similarities(population.similarity.astype(str).to_numpy())
    matrix = similarities.tabulate(similarities.split_into_pages()[0])
    if len(matrix.rows) < matrix.total:
        yield Paragraph(f"The most alike {matrix.extent}. similarity.csv has every pair.")
    yield matrix


def describe_proposal(review: Review) -> str:
    """Return a sentence that counts the proposed changes by kind."""
    return f"The answers propose {count_kinds(review.changes)}."


def describe_changes(transform: Transform) -> Iterator[str]:
    """Yield the summary's sentences on the weightiest changes that the labels make, by kind."""
    shares = {(flow.category, flow.label): flow.share for flow in transform.flows}

    def describe(change: LabelChange) -> str:
        category, label = change.categories[0], change.labels[0]
        if change.kind == "merge":
            sources = (_format_source(name, shares[name, label]) for name in change.categories)
            text = f"{format_list(sources)} into {quote(label)}"
        elif change.kind == "separation":
            parts = (
                f"{quote(n)} ({format_percent(shares[category, n], 0)})" for n in change.labels
            )
            text = f"{category} into {format_list(parts)}"
        else:
            text = f"{category} to {quote(label)}"
        if change.confidence is None:
            return text
        return f"{text}, with {format_percent(change.confidence, 0)} confidence"

    for kind, title in ("merge", "Merged"), ("separation", "Separated"), ("rename", "Renamed"):
        if cases := [change for change in transform.changes if change.kind == kind]:
            rest = f"; and {len(cases) - MAX_EXAMPLES} more" if len(cases) > MAX_EXAMPLES else ""
            yield f"{title}: {'; '.join(map(describe, cases[:MAX_EXAMPLES]))}{rest}."
    if strays := sum(change.images for change in transform.changes if change.kind == "move"):
        yield (
            f"That leaves out {pluralize(strays, 'image')} that split off in parts of under "
            f"{STRAY_SHARE:.0%} of a category. The tables count those as separations too."
        )
    elif transform.flows and not transform.changes:
        yield "Nothing is merged, separated or renamed."


def describe_settled(transform: Transform) -> Iterator[str]:
    """Yield a sentence on how many categories the answers settle, if the method tells."""
    if transform.flows and transform.settled is not None:
        yield _describe_settled(transform)


def build_change_blocks(transform: Transform, *, pictured: bool) -> Iterator[Block]:
    """Yield the table of changes, then the open questions, the first few of them with pictures."""
    if transform.open is None or not transform.flows:
        return
    if changes := transform.changes:
        yield Table.from_columns(
            "changes",
            "The changes, ranked by how many images they touch and how sure they are.",
            [
                ("Change", "text", [CHANGE_TITLES[change.kind] for change in changes]),
                ("Confidence", "share", [change.confidence for change in changes]),
                ("People's category", "text", [format_list(change.labels) for change in changes]),
                ("Dataset's categories", "text", [format_list(c.categories) for c in changes]),
                ("Images", "count", [change.images for change in changes]),
            ],
            note=f"{CONFIDENCE_NOTE} A researcher's own change has none. The table of the "
            "transform lists every category.",
        )
    if not transform.open:
        return
    yield Paragraph(
        f"{_describe_settled(transform)} The dataset's category or name stands unless a change is "
        "twice as likely as not."
    )
    pairs = [question for question in transform.open if question.other_examples and pictured]
    for question in pairs[:PICTURED_QUESTIONS]:
        captions = ("The part", "The rest") if question.kind == "split" else _name_sides(question)
        sides = zip((question.examples, question.other_examples), captions, strict=True)
        pictures = [Picture(image, caption) for images, caption in sides for image in images[:3]]
        likely = f"Still open: the probability is {format_percent(question.probability, 0)}."
        yield Gallery(_phrase(question), pictures, [likely])
    table = Table(
        "open-questions",
        "What the answers don't settle, the weightiest first.",
        {"Question": "text", "Probability": "share", "Images": "count"},
        [(_phrase(question), question.probability, question.images) for question in transform.open],
        note="The probability is that of a yes.",
    )
    yield (
        Details(f"All {len(table.rows):,} open questions", [table])
        if len(table.rows) > 10
        else table
    )


def _describe_decisions(review: Review) -> str:
    if review.undecided == len(review.changes):
        return "Nobody has decided on them yet, and until then they count as made."
    counts = [f"{n:,} {status}" for status in STATUSES[::-1] if (n := review.counts[status])]
    rule = " An undecided change counts as made." * bool(review.undecided)
    return f"Decisions: {format_list(counts)}.{rule}"


def _describe_settled(transform: Transform) -> str:
    categories = len({flow.category for flow in transform.flows})
    settled, questions = len(transform.settled or ()), len(transform.open or ())
    text = f"The answers settle {settled:,} of {pluralize(categories, 'category')}"
    if questions:
        return f"{text}, and leave {pluralize(questions, 'question')} open."
    return f"{text}." if settled == categories else f"{text}: the rest need more people."


def _format_source(category: str, share: float) -> str:
    return category if share > 1 - STRAY_SHARE else f"{format_percent(share, 0)} of {category}"


def _name_sides(question: OpenQuestion) -> tuple[str, str]:
    return (
        format_list(question.categories, 3) or quote(question.label),
        format_list(question.other_categories, 3) or quote(question.other_label),
    )


def _phrase(question: OpenQuestion) -> str:
    own, other = _name_sides(question)
    images = pluralize(question.images, "image")
    return {
        "merge": f"Do {images} of {own} belong with {other}?",
        "split": f"Are {images} of {own} a category of their own?",
        "image": f"Is the label right for {images} of {own}?",
        "name": f"Will the leading name for {quote(question.label)} stay ahead?",
    }[question.kind]
