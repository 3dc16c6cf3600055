"""What a differentia must not do: name a concept, or rest on what no picture shows."""

import re
from collections.abc import Iterable, Iterator
from functools import lru_cache

from annotation.lexicon.files import list_singulars
from annotation.lexicon.synsets import REMEMBERED, find_senses

# Chinese has no spaces, so each of its characters counts as a word.
WORD = re.compile(r"[\u3400-\u9fff]|[^\W_\u3400-\u9fff]+")
LONGEST_NAME = 12
UNSEEN = {
    "is heard": r"sound(?:s|ed|ing)?(?![ -]?(?:hole|box|board))|tones?|pitch(?:es)?|loud\w*"
    r"|(?:high|low)[ -]pitched|nois[ey]\w*|audible|amplif(?:y|ies|ied)|tuned|sings?|songs?"
    r"|melodi\w+|resonant|shrill|octaves?|voices?",
    "is smelt": r"smell\w*|odou?r\w*|scent\w*|fragran\w+|aroma\w*|pungent|fetid|stink\w*",
    "is tasted": r"tast[eiy]\w*|flavou?r\w*|sweet|sour|bitter|salty|spicy|tart|savou?ry|acidic",
    "is felt": r"weigh\w+|lightweight|warm|cold|temperature|to the touch",
    "tells what it does or is for": r"used|played|bred|kept (?:as|for)|grown|cultivated|valued"
    r"|prized|(?:in)?edible|poisonous|venomous|toxic|nocturnal|migratory|feed(?:s|ing) on"
    r"|domesticated|(?:in)?expensive|cheap|intended|designed (?:to|for)",
    "tells where or when it is from": r"native|tropical|temperate|found (?:in|on)|originat\w+"
    r"|originally|formerly|ancient|medieval|centur(?:y|ies)|extinct|invented|genus|species",
}
# WordNet's sounds, music, smells and tastes, and its places and peoples.
PERCEPTS = {
    "is heard": {"n07371293", "n04983122", "n05718254", "n07020895"},
    "is smelt": {"n05713737", "n04980008"},
    "is tasted": {"n05715283", "n04992163"},
}
ORIGINS = {"n00027167", "n09334396", "n09620078"}


class Names:
    """Finds whole names in a text, in any case and in the plural."""

    def __init__(self, names: Iterable[str]) -> None:
        self._names = {" ".join(WORD.findall(name.casefold())): name for name in names}

    def find(self, text: str) -> Iterator[tuple[int, int, str]]:
        """Each one's start, its end and the name: from the left, and longer ones first."""
        words = list(WORD.finditer(text))
        folded = [word[0].casefold() for word in words]
        for first in range(len(words)):
            for last in reversed(range(first, min(first + LONGEST_NAME, len(words)))):
                phrase = " ".join(folded[first : last + 1])
                for form in list_singulars(phrase) if phrase.endswith(("s", "men")) else [phrase]:
                    if form and form in self._names:
                        yield words[first].start(), words[last].end(), self._names[form]

    def find_first(self, text: str) -> str:
        return next((name for _, _, name in self.find(text)), "")


@lru_cache(REMEMBERED)
def find_unseen(text: str, wordnet: bool = True) -> tuple[str, str] | None:
    """A word of the text that speaks of what can't be seen, and what it does instead."""
    for kind, pattern in UNSEEN.items():
        if match := re.search(rf"\b(?:{pattern})\b", text, re.IGNORECASE):
            return match[0], kind
    for word in re.findall(r"[A-Za-z]{4,}", text) if wordnet else ():
        senses = find_senses(word.lower(), singulars=False)
        if not senses:
            continue
        first = senses[0]
        if word in first.lemmas and word.istitle() and first.ancestors & ORIGINS:
            return word, "tells where or when it is from"
        for kind, percepts in PERCEPTS.items():
            # A "ring" is first of all a sound, but can be a thing.
            if first.ancestors & percepts and not any(sense.is_thing for sense in senses):
                return word, kind
    return None
