"""The words that a simulated crowd has for a dataset's categories."""

from collections.abc import Iterable
from dataclasses import dataclass

from annotation.datasets.models import Category
from annotation.lexicon import Lexicon

# Uses in the spelling dictionary's corpus, from which a word counts as an everyday one.
EVERYDAY_USES = 1_000_000
FURTHEST_STEPS = 4


@dataclass(frozen=True)
class Words:
    """What an expert calls a category, what most people do, and the family that some lump it in."""

    exact: str
    everyday: str
    family: str


# Made up for the demo: what people who don't play might say.
INSTRUMENTS = {
    "acoustic guitar": Words("acoustic guitar", "guitar", "strings"),
    "electric guitar": Words("electric guitar", "guitar", "strings"),
    "banjo": Words("banjo", "banjo", "strings"),
    "dulcimer": Words("dulcimer", "zither", "strings"),
    "koto": Words("koto", "zither", "strings"),
    "grand piano": Words("grand piano", "piano", "keyboard"),
    "accordion": Words("accordion", "accordion", "keyboard"),
    "cornet": Words("cornet", "trumpet", "wind instrument"),
    "sax": Words("saxophone", "saxophone", "wind instrument"),
    "flute": Words("flute", "flute", "wind instrument"),
}


def derive_words(categories: Iterable[Category], lexicon: Lexicon) -> dict[str, Words]:
    """A rare name gives way to the nearest common word above it in WordNet."""

    def is_everyday(name: str) -> bool:
        return " " not in name and lexicon.frequency(name) >= EVERYDAY_USES

    words = {}
    for category in categories:
        exact = category.name.lower()
        senses = [category.concept] if category.concept else lexicon.find_pictured_concepts(exact)
        ladders = [_climb(sense, lexicon) for sense in sorted(senses)] or [[]]
        # "Pomegranate" is a tree and a fruit; the sense that soonest meets a common word wins.
        ladder = min(ladders, key=lambda words: [not is_everyday(word) for word in words] or [True])
        everyday = next(filter(is_everyday, [exact, *ladder]), exact)
        family = next((word for word in ladder if word != everyday), everyday)
        words[category.name] = Words(exact, everyday, family)
    return words


def _climb(concept: str, lexicon: Lexicon) -> list[str]:
    above = sorted((lexicon.distance(concept, top) or 0, top) for top in lexicon.ancestors(concept))
    return [lexicon.lemmas(top)[0].lower() for steps, top in above if steps <= FURTHEST_STEPS]
