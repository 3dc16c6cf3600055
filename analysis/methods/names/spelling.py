"""Mending names that hold a word which neither WordNet nor the study knows."""

import math
from collections import Counter
from collections.abc import Iterable, Mapping
from functools import cache

from symspellpy import SymSpell, Verbosity

from analysis.methods.names.grammar import LINKS
from analysis.methods.names.non_answers import WHOLE_ANSWERS
from analysis.methods.names.slips import allow_slips, count_slips
from analysis.methods.names.text import squash
from analysis.methods.names.words import Words
from analysis.methods.tables import UNKNOWN

# A word that this many people typed alike is a word, unless the picture's other names mend it.
PEOPLE_FOR_NEW_WORD = 3
# With no help from the picture, a shorter word has too many neighbours to choose between.
SHORTEST_MENDED, SHORTEST_MENDED_TWICE = 4, 7
LONGEST_WORD = 40


class Speller:
    """Prefers what others typed for the picture, then the study's words, then the dictionary's."""

    def __init__(self, words: Words, people: Mapping[str, int]) -> None:
        """`people` counts those who typed each word, anywhere in the study."""
        self._words, self._people = words, people
        self._study = SymSpell(max_dictionary_edit_distance=2)
        for word, count in sorted((Counter(words.own) + Counter(people)).items()):
            if word not in LINKS and words.is_word(word):
                self._study.create_dictionary_entry(word, count)
        self._count_slips = cache(self._count_slips_anew)
        self._mend_alone = cache(self._mend_alone_anew)

    def respell(self, name: str, others: Mapping[str, int]) -> str:
        """Mend `name`, given the rightly spelt names that the same picture got, with counts."""
        typed = name.split()
        doubtful = [word for word in typed if not self._words.is_word(word)]
        right = set(typed) - set(doubtful)
        # A right word stays, so "red aple" can't become "apple" nor "tan cta" "tin cat".
        whole = {
            other: count
            for other, count in others.items()
            if all(squash(word) in squash(other) for word in right)
        }
        if near := self._find_nearest(name, whole, sum(len(squash(word)) for word in doubtful)):
            return near
        if any(self._is_slip_of(name, phrase) for phrase in _LONG_NON_ANSWERS):
            return UNKNOWN
        parts: Counter[str] = Counter()
        for other, count in others.items():
            parts.update(dict.fromkeys(set(other.split()) - LINKS, count))
        mended = [word if word in right else self._mend(word, parts) for word in typed]
        if not any(word and word not in LINKS for word in mended):
            return UNKNOWN
        return " ".join(new or old for new, old in zip(mended, typed, strict=True))

    def _mend(self, word: str, others: Mapping[str, int]) -> str | None:
        return self._find_nearest(word, others, len(word)) or self._mend_alone(word)

    def _find_nearest(self, typed: str, others: Mapping[str, int], letters: int) -> str | None:
        limit = allow_slips(letters)
        if all(map(self._words.is_listed, typed.split())):
            limit = min(limit, LISTED_SLIPS)
        ranking = [
            # A name that ten times as many people gave is worth half a slip.
            (slips - math.log10(count) / 2, other)
            for other, count in others.items()
            if (slips := self._count_slips(typed, other, limit)) <= limit
            and not self._extends(typed, other)
        ]
        return min(ranking)[1] if ranking else None

    def _extends(self, typed: str, other: str) -> bool:
        """Whether it is another word built on `other`, as "bedsheet" and "iphone" are."""
        typed, other = squash(typed), squash(other)
        if typed.startswith(other):
            rest = typed.removeprefix(other)
        elif typed.endswith(other):
            rest = typed.removesuffix(other)
            if self._is_established(typed):
                return True
        else:
            return False
        return len(rest) >= 3 and self._words.is_word(rest)

    def _is_established(self, word: str) -> bool:
        return self._words.is_listed(word) or self._people.get(word, 0) >= PEOPLE_FOR_NEW_WORD

    def _mend_alone_anew(self, word: str) -> str | None:
        """The word, mended without the picture's help; None if it is no word."""
        if self._is_established(word) or not squash(word).isalpha():
            return word
        if "-" in word:
            parts = word.split("-")
            return "-".join(
                p if self._words.is_word(p) else self._mend_alone(p) or p for p in parts
            )
        if SHORTEST_MENDED <= len(word) <= LONGEST_WORD:
            edits = 2 if len(word) >= SHORTEST_MENDED_TWICE else 1
            in_study = [found.term for found in self._study.lookup(word, Verbosity.CLOSEST, edits)]
            if near := self._choose(word, in_study, SLIPS_ALONE) or self._split(word):
                return near
            if near := self._choose(
                word, self._words.lexicon.find_nearest(word, edits), SLIPS_ALONE
            ):
                return near
        # Two people don't hit on the same string by chance.
        return word if self._people.get(word, 0) > 1 else None

    def _choose(self, word: str, candidates: Iterable[str], limit: float) -> str | None:
        """Nouns first, then the slightest slip, then the commonest, which come first."""
        slips = {near: count_slips(word, near, limit) for near in candidates}
        return min(
            (near for near in slips if slips[near] <= limit and self._words.is_word(near)),
            key=lambda near: (not self._words.is_noun(near), slips[near]),
            default=None,
        )

    def _split(self, word: str) -> str | None:
        """Two common words that were run together: "redapple"."""
        pairs = [f"{word[:cut]} {word[cut:]}" for cut in range(3, len(word) - 2)]
        frequency = self._words.lexicon.frequency
        return max(
            (
                pair
                for pair in pairs
                if frequency(pair) >= COMMON
                and self._words.is_spelt_right(pair)
                and self._words.is_noun(pair.split()[1])
            ),
            key=frequency,
            default=None,
        )

    def _is_slip_of(self, name: str, phrase: str) -> bool:
        return self._count_slips(name, phrase, 1.2) <= 1.2

    @staticmethod
    def _count_slips_anew(typed: str, meant: str, limit: float) -> float:
        return count_slips(squash(typed), squash(meant), limit)


LISTED_SLIPS = 1.2
SLIPS_ALONE = 1.6
COMMON = 1_000_000
_LONG_NON_ANSWERS = sorted(phrase for phrase in WHOLE_ANSWERS if len(phrase) >= 6)
