"""Mending names that hold a word which neither WordNet nor the study knows."""

import math
from collections import Counter
from collections.abc import Mapping
from functools import cache

from analysis.methods.names.grammar import LINKS
from analysis.methods.names.guessing import Guesser
from analysis.methods.names.non_answers import WHOLE_ANSWERS
from analysis.methods.names.slips import SLIGHT, count_slips
from analysis.methods.names.text import squash
from analysis.methods.names.words import Words
from analysis.methods.tables import UNKNOWN

# A picture has few names, so a distant match among them is still unlikely to be chance.
SLIPS_PER_LETTER, MOST_SLIPS = 0.35, 2.6
# Less is allowed where the typed word may be meant as it stands: "hoodie", "cargoplane".
FEW_SLIPS = 2 * SLIGHT
_LONG_NON_ANSWERS = sorted(phrase for phrase in WHOLE_ANSWERS if len(phrase) >= 6)


class Speller:
    """Prefers what others typed for the same picture to any guess made without it."""

    def __init__(self, words: Words, guesser: Guesser) -> None:
        self._words, self._guesser = words, guesser
        self._measure = cache(self._measure_anew)
        self._declines = cache(self._declines_anew)

    def respell(self, name: str, others: Mapping[str, int]) -> str:
        """Mend `name`, given the rightly spelt names that the same picture got, with counts."""
        typed = name.split()
        right = set(filter(self._words.is_word, typed))
        if near := self._find_nearest(name, others):
            return near
        if self._declines(name):
            return UNKNOWN
        if len(typed) > 1 and (near := self._guesser.guess_phrase(name)):
            return near
        parts: Counter[str] = Counter()
        for other, count in others.items():
            parts.update(dict.fromkeys(set(other.split()) - LINKS, count))
        mended = [
            word if word in right else self._find_nearest(word, parts) or self._guesser.guess(word)
            for word in typed
        ]
        if not any(word and word not in LINKS for word in mended):
            return UNKNOWN
        return " ".join(new or old for new, old in zip(mended, typed, strict=True))

    def _find_nearest(self, typed: str, others: Mapping[str, int]) -> str | None:
        ranking = [
            # A name that ten times as many people gave is worth half a slip.
            (slips - math.log10(count) / 2, other)
            for other, count in others.items()
            if (slips := self._measure(typed, other)) < math.inf
        ]
        return min(ranking)[1] if ranking else None

    def _measure_anew(self, typed: str, other: str) -> float:
        """The slips from `other` to `typed`; infinity if `typed` is no misspelling of it."""
        slips = count_slips(squash(typed), squash(other), MOST_SLIPS)
        if slips == math.inf or self._extends(squash(typed), squash(other)):
            return math.inf
        doubtful = [word for word in typed.split() if not self._words.is_word(word)]
        limit = SLIPS_PER_LETTER * len(squash("".join(doubtful)))
        if all(self._words.is_listed(word) or self._guesser.split(word) for word in doubtful):
            limit = min(limit, FEW_SLIPS)
        is_match = slips <= round(limit, 6) and self._words.keeps_right_words(typed, other)
        return slips if is_match else math.inf

    def _extends(self, typed: str, other: str) -> bool:
        """Whether it is another word built on `other`, as "bedsheet", "hoodie" and "iphone" are."""
        if typed.startswith(other):
            rest = typed.removeprefix(other)
            if len(rest) > 1 and self._words.is_listed(typed):
                return True
        elif typed.endswith(other):
            rest = typed.removesuffix(other)
            if rest != other[0] and self._guesser.is_established(typed):
                return True
        else:
            return False
        return len(rest) >= 3 and self._words.is_word(rest)

    def _declines_anew(self, name: str) -> bool:
        """Whether it is a misspelt "don't know"."""
        if all(map(self._words.is_listed, name.split())):
            return False
        return any(count_slips(squash(name), phrase, 1) <= 1 for phrase in _LONG_NON_ANSWERS)
