"""The words of a language other than English: simplemma's dictionary and wordfreq's frequencies."""

import math
import re
import unicodedata
from bisect import bisect_left
from collections.abc import Callable, Collection, Iterator, Mapping
from functools import cache, cached_property

from analysis.methods.names.grammar import GRAMMARS, Grammar
from analysis.methods.names.lexicon import RARE_ZIPF
from analysis.methods.names.normalisation import is_latin, letters_only, strip_accents

# Where the libraries' codes differ from the usual ones.
_SIMPLEMMA_CODES = {"no": "nb", "fil": "tl", **dict.fromkeys(["bs", "hr", "sr", "sh"], "hbs")}
_WORDFREQ_CODES = {"no": "nb", "tl": "fil", **dict.fromkeys(["bs", "hr", "sr"], "sh")}
# On the Zipf scale: a plural that is so much commoner than its singular is a name of its own, and
# a verb whose third person is so much rarer than its infinitive is hardly used.
USUAL_PLURAL_GAP, USED_VERB_GAP = 0.75, 1
# A German plural's dative is at most so much rarer than it.
DATIVE_GAP = 1.2
# A plural's second singular is a rival to its first unless it is so much rarer.
RIVAL_GAP = 0.5
# An inflection is at most so many letters longer than its dictionary form.
MAX_ENDING = 3
# Letters that are typed for one another, and katakana, which spells what hiragana does.
_SAME_LETTERS = str.maketrans("ёأإآيكىς", "еااایکیσ", "ـ\u200c\u200d") | {
    code: code - 0x60 for code in range(ord("ァ"), ord("ヶ") + 1)
}
# The accents of Greek and the vowel points of Hebrew and Arabic, which people often leave out.
_OPTIONAL_MARKS = dict.fromkeys([0x301, *range(0x5B0, 0x5C8), *range(0x64B, 0x653)])
_UMLAUTS = str.maketrans({"ä": "ae", "ö": "oe", "ü": "ue", "å": "aa", "ø": "oe"})


class WordList:
    """What is known of one language's words, which is nothing where the libraries lack it.

    Words are given in lower case.
    """

    def __init__(self, language: str) -> None:
        self.language = language
        self._dictionary = _SIMPLEMMA_CODES.get(language, language)
        self.grammar = GRAMMARS.get(self._dictionary, Grammar())
        self._own_lemmas = {*self.grammar.plural_only.split(), *self.grammar.false_plurals.split()}
        # Cached per study, so that a long-lived worker doesn't hoard every string it has met.
        self.zipf = cache(self._zipf)
        self.find_lemma = cache(self._find_lemma)
        self._look_up = cache(self._read_entry)

    @property
    def has_dictionary(self) -> bool:
        """Whether a word of the language can be told from a typo."""
        return self._dictionary in _list_dictionaries()

    @property
    def has_frequencies(self) -> bool:
        """Whether wordfreq has the language."""
        return bool(self._frequencies)

    def is_word(self, word: str) -> bool:
        """Return whether the dictionary has the word or, with no dictionary, people use it."""
        if not self.has_dictionary:
            return self.zipf(word) >= RARE_ZIPF
        return bool(self._look_up(word) or self._look_up(word.capitalize()))

    def is_capitalised(self, word: str) -> bool:
        """Return whether the dictionary has it with a capital."""
        return bool(self._look_up(word.capitalize())) or self._look_up(word)[:1].isupper()

    def is_lower_case(self, word: str) -> bool:
        """Return whether the dictionary has it as a form of a word without a capital."""
        return self._look_up(word)[:1].islower()

    def is_inflected(self, word: str) -> bool:
        """Return whether the dictionary has it only as a form of another word."""
        lemmas = {self._look_up(form).lower() for form in (word, word.capitalize())}
        return lemmas != {""} and word not in lemmas

    def is_plain_plural(self, word: str) -> bool:
        """Return whether it is surely a plural, and one whose singular is in use."""
        singular = self.find_lemma(word)
        if self.language == "de":
            is_plural = singular != word and self._is_german_plural(word, singular)
        else:
            is_plural = singular != word and self._is_regular_plural(word, singular)
        return is_plural and 0 < self.zipf(singular) >= self.zipf(word) - USUAL_PLURAL_GAP

    def _find_lemma(self, word: str, is_modifier: bool = False) -> str:
        """Return the word's dictionary form, taking it for a noun unless it `is_modifier`."""
        if word in self._own_lemmas:
            return word
        lemma = self._look_up_lemma(word, is_modifier)
        # The dictionary has one lemma for a string that may be two words: a crow (ворона) is also
        # "of a raven" (ворон).
        return word if lemma == word or (not is_modifier and self._is_headword(word)) else lemma

    def _is_headword(self, word: str) -> bool:
        """Return whether some word in use is an inflection of this one."""
        cased = str.capitalize if self.grammar.capitalises_nouns else str
        stem, used = word[:-1] or word, _sort_words(self.language)
        near = used[bisect_left(used, stem) : bisect_left(used, f"{stem}\U0010ffff")]
        forms = (form for form in near if form != word and len(form) <= len(word) + MAX_ENDING)
        return any(self._read_entry(cased(form)) == cased(word) for form in forms)

    def _look_up_lemma(self, word: str, is_modifier: bool) -> str:
        if self.grammar.plurals:
            return max(self._list_singulars(word), key=self.zipf, default=word)
        if not self.grammar.capitalises_nouns or (is_modifier and self.is_lower_case(word)):
            return self._look_up(word).lower() or word
        lemma, shorter = self._look_up(word.capitalize()), word.capitalize().removesuffix("n")
        # The dictionary respells "Schloss" as "Schloß".
        if not lemma[:1].isupper() or lemma.casefold() == word.casefold():
            return word
        # It takes "Tauben" for the deaf rather than for doves.
        return (shorter if self._look_up(shorter) == shorter else lemma).lower()

    def _is_regular_plural(self, word: str, singular: str) -> bool:
        if not self.grammar.plurals or self._is_brand(word):
            return False
        # Italian "pali" may be of "palo" or of "palio".
        plain = strip_accents(singular)
        others = [o for o in self._undo_endings(word) if strip_accents(o) != plain]
        if any(self.zipf(other) >= self.zipf(singular) - RIVAL_GAP for other in others):
            return False
        # A changed vowel needs the dictionary's own word: a "lente" is a lens, not two "lenta".
        return word[-1] not in "ei" or self._look_up(word) == singular

    def _is_brand(self, word: str) -> bool:
        """Return whether it is also a proper name that English uses as much: "Mercedes"."""
        is_proper = self._look_up(word.capitalize()) == word.capitalize()
        return is_proper and WordList("en").zipf(word) >= self.zipf(word) - USUAL_PLURAL_GAP

    def _is_german_plural(self, word: str, singular: str) -> bool:
        plain = strip_accents(singular)
        ending = strip_accents(word).removeprefix(plain)
        if word.endswith("n") and self._look_up(word) == word:
            # It is a verb too, and may be meant as one if people use that: "Kochen", "Rudern".
            third_person = re.sub("e?n$", "et" if word.endswith(("ten", "den")) else "t", word)
            if self.zipf(third_person) > self.zipf(word) - USED_VERB_GAP:
                return False
        if word.endswith("en") and self._look_up(word.capitalize() + "s") == word.capitalize():
            # With a genitive of its own it is a singular too: a "Spaten" is no two "Spat".
            return False
        if word == singular + "e":
            # "Kaffe" is no plural of "Kaff", as the dative plural shows.
            is_declined = self.zipf(word + "n") >= self.zipf(word) - DATIVE_GAP
            return is_declined and self.find_lemma(word + "n") == singular
        return len(plain) > 1 and ending in ("", "e", "er", "n", "en", "nen", "s", "se")

    def _list_singulars(self, word: str) -> Iterator[str]:
        """Yield the words of which it is the regular plural, as the dictionary confirms."""
        lemma = self._look_up(word)
        if lemma in ("", word):
            return
        for singular in self._undo_endings(word):
            # The stress may gain a written accent: limones, limón.
            if strip_accents(singular) == strip_accents(lemma):
                yield lemma
            elif self._look_up(singular) in (lemma, singular) and len(singular) > 2:
                yield singular

    def _undo_endings(self, word: str) -> list[str]:
        """Return the strings of which it would be the regular plural."""
        rules = (rule.split(">") for rule in self.grammar.plurals.split())
        return [word.removesuffix(old) + new for old, new in rules if word.endswith(old)]

    def _read_entry(self, form: str) -> str:
        if not self.has_dictionary:
            return ""
        return _load_lemma_lookup()(form, self._dictionary) or ""

    def _zipf(self, word: str) -> float:
        """Return the log10 of its uses in a billion words, typos included; 0 if unseen."""
        from wordfreq.preprocess import preprocess_text

        if not self._frequencies:
            return 0
        key = preprocess_text(word, self._listed_as)  # type: ignore[arg-type]
        frequency = self._frequencies.get(key)
        return math.log10(frequency) + 9 if frequency else 0

    @property
    def _listed_as(self) -> str:
        return _WORDFREQ_CODES.get(self.language, self.language)

    @cached_property
    def _frequencies(self) -> Mapping[str, float]:
        # Importing it takes a while, and a study in English has no need of it.
        import wordfreq

        is_listed = self._listed_as in wordfreq.available_languages()
        return wordfreq.get_frequency_dict(self._listed_as) if is_listed else {}


@cache
def _list_dictionaries() -> Collection[str]:
    from simplemma.strategies.dictionaries.dictionary_factory import SUPPORTED_LANGUAGES

    return SUPPORTED_LANGUAGES


@cache
def _load_lemma_lookup() -> Callable[[str, str], str | None]:
    # Importing it takes a while, and a study in English has no need of it.
    from simplemma.strategies import LOW_MEMORY_DICTIONARY_FACTORY, DictionaryLookupStrategy

    return DictionaryLookupStrategy(LOW_MEMORY_DICTIONARY_FACTORY).exact_lemma


@cache
def _sort_words(language: str) -> list[str]:
    return sorted(WordList(language)._frequencies)


def list_plain_spellings(name: str) -> set[str]:
    """Return how the name's letters are typed without accents: "kase" and "kaese" for "käse"."""
    letters = letters_only(name)
    if is_latin(letters):
        return {strip_accents(letters), strip_accents(letters.translate(_UMLAUTS))}
    bare = unicodedata.normalize("NFD", letters.translate(_SAME_LETTERS)).translate(_OPTIONAL_MARKS)
    return {unicodedata.normalize("NFC", bare)}
