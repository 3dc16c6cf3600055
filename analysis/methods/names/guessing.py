"""Mending a word with no help from its picture. A wrong word is worse than none, so it is wary."""

from collections import Counter
from collections.abc import Iterable, Mapping
from functools import cache, cached_property

from symspellpy import SymSpell, Verbosity

from analysis.methods.names.grammar import LINKS
from analysis.methods.names.slips import SLIGHT, count_slips
from analysis.methods.names.text import squash
from analysis.methods.names.words import Words

# A word that several people typed alike is taken for a word, unless it is one slight slip from a
# word that this many times as many typed.
OUTNUMBERED = 5
SHORTEST, LONG, LONGEST = 4, 7, 40
# Uses in general English. Rarer words ("wen", "gemara") are near a slip more often than meant.
COMMON = 500_000
KEY_ROWS = ("qwertyuiop", "asdfghjkl", "zxcvbnm")


class Guesser:
    """Prefers the study's names and words, then the dictionary's nouns for things."""

    def __init__(self, words: Words, people: Mapping[str, int]) -> None:
        """`people` counts those who typed each name and each word, anywhere in the study."""
        self._words, self._people = words, people
        self.guess = cache(self._guess)
        self.guess_phrase = cache(self._guess_phrase)

    def is_established(self, word: str) -> bool:
        """Careless people hit the same keys, so several typists don't make a word of "asdf"."""
        is_shared = self._people.get(word, 0) > 1 and not _is_run_of_keys(word)
        return is_shared or self._words.is_listed(word)

    def split(self, word: str) -> str | None:
        """Two common words, the second a thing, that were run together: "redapple"."""
        pairs = [
            f"{word[:cut]} {word[cut:]}"
            for cut in range(3, len(word) - 2 if len(word) <= LONGEST else 0)
            if all(self._is_common(part) for part in (word[:cut], word[cut:]))
            and self._is_thing(word[cut:])
            and not self._words.find_singular(word[:cut])
        ]
        return max(pairs, key=self._words.lexicon.frequency, default=None)

    def _guess(self, word: str) -> str | None:
        """The word that was meant, which may be `word` itself; None if it is no word."""
        if self._words.is_listed(word) or not squash(word).isalpha():
            return word
        if self.is_established(word):
            near = self._choose(word, self._find_in_study(word), SLIGHT)
            is_slip = near and self._people.get(near, 0) >= OUTNUMBERED * self._people[word]
            return near if is_slip else word
        if near := self._guess_phrase(word):
            return near
        if "-" in word:
            parts = word.split("-")
            return "-".join(p if self._words.is_word(p) else self.guess(p) or p for p in parts)
        if not SHORTEST <= len(word) <= LONGEST:
            return None
        if not (pair := self.split(word)):
            return self._choose(word, self._find_in_dictionary(word), _allow_slips(word))
        return self._choose(word, self._find_in_dictionary(word), SLIGHT) or pair

    def _guess_phrase(self, name: str) -> str | None:
        found = self._find_in_study(name)
        kept = (near for near in found if self._words.keeps_right_words(name, near))
        return self._choose(name, kept, _allow_slips(name, in_study=True))

    def _choose(self, typed: str, candidates: Iterable[str], limit: float) -> str | None:
        """Nouns first, then the slightest slip, then the order given."""
        slips = {near: count_slips(squash(typed), squash(near), limit) for near in candidates}
        return min(
            (near for near in slips if slips[near] <= limit),
            key=lambda near: (not self._words.is_noun(near.split()[-1]), slips[near]),
            default=None,
        )

    def _find_in_study(self, typed: str) -> list[str]:
        if not SHORTEST <= len(squash(typed)) <= LONGEST:
            return []
        index, names = self._study
        found = [names[near.term] for near in index.lookup(squash(typed), Verbosity.ALL)]
        return sorted(found, key=lambda name: (-self._people.get(name, 0), name))

    def _find_in_dictionary(self, word: str) -> list[str]:
        """Names of things, then other words that are no more than a slight slip away."""
        lexicon, is_long = self._words.lexicon, len(word) >= LONG
        things, others = [], []
        for near in lexicon.find_near(word, 2 if is_long else 1):
            is_slight = count_slips(word, near, SLIGHT) <= SLIGHT
            if (self._is_common(near) or (is_long and is_slight)) and self._is_thing(near):
                things.append(near)
            # The nouns that are nothing else and name no thing are mostly places and people.
            elif (
                is_slight
                and self._is_common(near)
                and lexicon.find_parts_of_speech(near) - {"noun"}
            ):
                others.append(near)
        return things + others

    def _is_thing(self, word: str) -> bool:
        return self._words.names_thing(self._words.find_singular(word) or word)

    def _is_common(self, word: str) -> bool:
        return self._words.lexicon.frequency(word) >= COMMON and self._words.is_word(word)

    @cached_property
    def _study(self) -> tuple[SymSpell, dict[str, str]]:
        """An index of the rightly spelt names and words by their letters, and the way back."""
        own = [*self._words.own, *self._words.categories.values()]
        counts = Counter(own) + Counter(self._people)
        index, names = SymSpell(max_dictionary_edit_distance=2), dict[str, str]()
        for name in sorted(counts, key=lambda name: (-counts[name], name)):
            if name not in LINKS and squash(name) not in names and self._words.is_spelt_right(name):
                names[squash(name)] = name
                index.create_dictionary_entry(squash(name), 1)
        return index, names


def _is_run_of_keys(word: str) -> bool:
    """Whether it uses just one stretch of neighbouring keys in one row, however often."""
    keys = set(word)
    return len(word) >= 3 and any(
        set(row[start : start + len(keys)]) == keys for row in KEY_ROWS for start in range(len(row))
    )


def _allow_slips(typed: str, in_study: bool = False) -> float:
    if len(typed) >= LONG:
        return 1 + SLIGHT
    return 2 * SLIGHT if in_study and len(typed) > SHORTEST else 1
