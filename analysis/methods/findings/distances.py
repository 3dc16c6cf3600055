"""How far a wrong guess is from the truth, in WordNet."""

from collections.abc import Callable
from typing import Protocol

from analysis.methods.names import Lexicon as NameLexicon
from analysis.methods.tables import StudyTables
from analysis.methods.walks.matching import Lexicon as WalkLexicon


class Lexicon(NameLexicon, WalkLexicon, Protocol):
    def find_concepts(self, name: str) -> list[str]: ...


Distance = Callable[[str, str], int | None]


def make_distance(tables: StudyTables, load_lexicon: Callable[[], Lexicon]) -> Distance:
    """A name with no stated concept is taken in its closest sense, so no mistake is overstated."""
    guesses = tables.predictions[tables.predictions["concept"] != ""]
    images = tables.images[tables.images["concept"] != ""]
    stated = dict(zip(guesses["guess"], guesses["concept"], strict=True))
    stated |= dict(zip(images["category"], images["concept"], strict=True))

    def find_senses(name: str) -> list[str]:
        return [stated[name]] if name in stated else load_lexicon().find_concepts(name)

    def measure(category: str, guess: str) -> int | None:
        steps = (
            load_lexicon().distance(one, other)
            for one in find_senses(category)
            for other in find_senses(guess)
        )
        return min((step for step in steps if step is not None), default=None)

    return measure
