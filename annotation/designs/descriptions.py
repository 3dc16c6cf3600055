"""Sentences on a design, which its preregistration and its methods section share.

A design may come from a folder that was made by hand, so any of its values may be missing.
"""

from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

from annotation.studies.even_share import EVEN_ANSWERS, FIRST_ANSWERS
from common.formatting import format_power, pluralize


class Procedure(NamedTuple):
    """What people do in a task, and what they did."""

    present: str
    past: str


PROCEDURES = {
    task: Procedure(f"{present} {rest}", f"{past} {rest}")
    for task, (present, past, rest) in {
        "grouping": ("sort", "sorted", "images into any number of unnamed groups"),
        "naming": ("type", "typed", "a name for each image"),
        "classification": (
            *("choose", "chose"),
            "one of the dataset's categories, or “I don't know”, for each image",
        ),
        "preference": ("choose", "chose", "between an image's old and new label"),
        "checking": ("choose", "chose", "among a few labels for each image"),
        "localisation": ("mark", "marked", "the objects in each image"),
        "walk": ("label", "labelled", "each object by questions down a hierarchy"),
        "piles": ("name", "named", "each set of objects that they had labelled alike"),
        "questionnaire": ("answer", "answered", "a questionnaire"),
    }.items()
}


def format_money(amount: float, currency: str) -> str:
    """Return an amount such as "1,500.00 GBP"."""
    return f"{amount:,.2f} {currency}".strip()


def read_number(design: Mapping[str, Any], key: str) -> Any:
    """Return a positive number of the design, or None where it has none by that key."""
    value = design.get(key)
    return value if type(value) in (int, float) and 0 < value < 10**12 else None  # type: ignore[operator]


def describe_power(design: Mapping[str, Any], assumed: Mapping[str, float]) -> Iterator[str]:
    """Yield the power of each of the design's tests, with what was `assumed` for it if known."""

    def format_effect(name: str, template: str) -> str:
        return template.format(assumed[name]) if name in assumed else ""

    if power := read_number(design, "comparison_power"):
        yield (
            f"For comparing the populations, the design has a power of {format_power(power)} to "
            f"find one pair of categories that {assumed.get('share_a', 0.8):.0%} of one population "
            f"put together and {assumed.get('share_b', 0.1):.0%} of another."
        )
    if power := read_number(design, "worse_comparison_power"):
        yield (
            "That assumes that a tenth of participants are careless. If a quarter are, the power "
            f"is {format_power(power)}."
        )
    rates = format_effect("expected_success", " of {:.0%}")
    rates += format_effect("minimum_success", " against {:.0%}")
    tests = {
        "category": "the sample of categories (two proportions, two-sided"
        f"{format_effect('category_effect', ', h = {:g}')})",
        "image": f"the images per category (χ²{format_effect('image_effect', ', w = {:g}')})",
        "observation": f"the people per image (one proportion{rates}, one-sided)",
    }
    if design.get("all_categories"):
        del tests["category"]
    if powers := [
        f"{format_power(power)} for {subject}"
        for test, subject in tests.items()
        if (power := read_number(design, f"{test}_power"))
    ]:
        level = format_effect("alpha", " at a significance level of {:g}")
        yield (
            f"The power tests of Koporec et al. (2020){level} give {'; '.join(powers)}. They say "
            "nothing of how stable the clusters are."
        )


def describe_waves(design: Mapping[str, Any]) -> Iterator[str]:
    """Yield how a study in waves shares out its images. Any other design yields nothing."""
    confidence, most = read_number(design, "confidence"), read_number(design, "most_observations")
    if confidence and most:
        share = read_number(design, "even_share") if most > FIRST_ANSWERS else None
        more = f", and a random {share:,} of them by {min(EVEN_ANSWERS, most)}" if share else ""
        yield (
            "The design is adaptive: in each population every object is labelled by "
            f"{pluralize(min(FIRST_ANSWERS, most), 'participant')}{more}. Later waves ask again "
            "about an object until its label, by votes weighted for reliability, has an estimated "
            f"probability of {confidence:g} of being a large crowd's choice, or {most:,} have "
            "labelled it. Agreement is measured only on answers that were dealt without regard to "
            "earlier ones."
        )
    elif first_wave := read_number(design, "first_wave"):
        yield (
            "The design is adaptive: each population's first wave, of "
            f"{pluralize(first_wave, 'participant')}, sees the images evenly, and later batches "
            "are dealt from the answers so far, to ask what is still open."
        )


def describe_walk(design: Mapping[str, Any]) -> Iterator[str]:
    """Yield how a design's walks differ from the paper's. Any other design yields nothing."""
    if design.get("asking") == "siblings":
        yield "One screen offers the differentiae of all the kinds of a concept, to choose from."
    model = str(design.get("start_model") or "a model")[:200]
    source = {
        "label": "the dataset's label",
        "evaluation": f"the class that {model} predicts",
        "embeddings": f"the category to which the embeddings of {model} point",
    }.get(str(design.get("start")))
    if source and (share := read_number(design, "root_share")):
        yield (
            f"A walk may start at an ancestor of {source}: the participant confirms that "
            "ancestor's differentiae, and a no sends them up. Labels stay hidden. A random "
            f"{share:.0%} of the walks start at the root regardless, to measure the bias."
        )
