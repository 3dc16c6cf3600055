"""One form for each name: its singular, and one way of spacing it."""

from collections import Counter
from collections.abc import Mapping

from analysis.methods.names.grammar import LINKS
from analysis.methods.names.text import squash, tidy_english
from analysis.methods.names.words import Words

# English uses "trousers" and "headphones" this many times as often as their singulars.
USUAL_PLURAL = 4


def choose_singular(
    name: str, words: Words, in_image: Mapping[str, int], in_study: Mapping[str, int]
) -> str:
    """The singular, unless the plural is a name in its own right. Counts are by letters alone."""
    letters = squash(name)
    singular = words.find_singular(name)
    if letters in words.categories:
        # A category called "cats" must not part those who typed it from those who typed "cat".
        rival = squash(singular or "")
        if rival not in in_study or rival in words.categories:
            return name
    if singular is None:
        return _make_last_word_singular(name, words, in_study)
    if words.names_thing(name):
        # One person's "glass" must not turn twenty people's "glasses" into it.
        return singular if in_image.get(squash(singular), 0) >= in_image[letters] else name
    if squash(singular) in in_study or squash(singular) in words.categories:
        return singular
    return name if _is_usually_plural(name, singular, words) else singular


def _make_last_word_singular(name: str, words: Words, in_study: Mapping[str, int]) -> str:
    *rest, last = name.split()
    if LINKS.intersection(rest) or words.is_noun(name):
        return name
    singular = words.find_singular(last)
    if singular is None:
        # A word that WordNet lacks has a singular only if somebody typed it: "selfies".
        is_plural = not words.is_word(last) and last.endswith("s") and squash(name)[:-1] in in_study
        return name[:-1] if is_plural else name
    phrase = " ".join([*rest, singular])
    is_own_name = words.names_thing(last) or _is_usually_plural(last, singular, words)
    return (
        name if is_own_name and in_study.get(squash(phrase), 0) < in_study[squash(name)] else phrase
    )


def _is_usually_plural(plural: str, singular: str, words: Words) -> bool:
    frequency = words.lexicon.frequency
    is_noun_itself = bool(words.lexicon.find_spellings(plural))
    return is_noun_itself or frequency(plural) > USUAL_PLURAL * frequency(singular)


def choose_spacings(counts: Counter[str], words: Words | None) -> dict[str, str]:
    """Give all names with the same letters one spelling.

    That is the study's own, else WordNet's, else the one that was typed most. Two right words are
    not run together unless somebody did: "black bird" need not be a blackbird.
    """
    variants: dict[str, list[str]] = {}
    for name in sorted(counts, key=lambda name: (-counts[name], len(name), name)):
        variants.setdefault(squash(name), []).append(name)
    spacings = {}
    for typed in variants.values():
        spacings.update(dict.fromkeys(typed, _choose_spacing(typed, words) if words else typed[0]))
    return spacings


def _choose_spacing(typed: list[str], words: Words) -> str:
    if category := words.categories.get(squash(typed[0])):
        return category
    listed = [tidy_english(spelling) for spelling in words.lexicon.find_spellings(typed[0])]
    if found := [name for name in typed if name in listed]:
        return found[0]
    if listed and (
        words.is_entry(typed[0])
        or " " not in typed[0]
        or not all(map(words.is_word, typed[0].split()))
    ):
        return listed[0]
    return next((name for name in typed if words.is_spelt_right(name)), typed[0])
