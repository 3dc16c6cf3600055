"""Which names are true synonyms."""

from collections import Counter

from analysis.methods.names.lexicon import Lexicon
from analysis.methods.tables import UNKNOWN


def find_meanings(counts: Counter[str], lexicon: Lexicon) -> dict[str, str]:
    """Map each name to the most used of its synonyms, which may be itself.

    Names are synonyms if they can mean just the same things in a picture. Sharing one sense among
    several is not enough: WordNet has a sense of "dog" that is a hot dog.
    """
    leaders: dict[tuple[frozenset[str], bool], str] = {}
    meanings = {}
    for name in sorted(counts, key=lambda name: (-counts[name], name)):
        is_english = name != UNKNOWN and name.isascii()
        concepts = lexicon.find_pictured_concepts(name) if is_english else frozenset()
        # WordNet files "sportswoman" with "sportsman", which people who name a picture don't.
        key = (concepts, "woman" in name)
        meanings[name] = leaders.setdefault(key, name) if concepts else name
    return meanings
