"""Language detection: finding participants who did not answer in English."""

import re
from collections import Counter, defaultdict
from collections.abc import Mapping
from functools import cache, partial

import pandas as pd

from analysis.methods.names.edit_distance import weighted_edit_distance
from analysis.methods.names.fallback_spelling import FallbackSpeller
from analysis.methods.names.lexicon import KnownWords
from analysis.methods.names.non_answers import is_non_answer
from analysis.methods.names.normalisation import is_latin, letters_only, normalise_name

# The code for a language that can't be told.
UNDETERMINED = "und"
# On the Zipf scale. Rarer words speak for no language, and no one word may decide.
MIN_ZIPF, MAX_ODDS_PER_WORD = 2.5, 2
# The words must be this much likelier in the other language: 3 is a thousand times.
MIN_LOG_ODDS = 3
# So many different words, and such a share of all, must be that language's and not English.
MIN_WORDS, MIN_SHARE = 2, 1 / 3
# A word that English uses so often, and its own language at most so much more, is a loanword.
LOANWORD_ZIPF, LOANWORD_ODDS = 1.5, 1.5
# More is asked where no list has the words, and nothing but their strangeness speaks.
UNLISTED_ZIPF, MIN_UNLISTED_WORDS, MIN_UNLISTED_SHARE = 1.8, 8, 2 / 3


def drop_region(language: str) -> str:
    """Return a code such as "de-AT" as "de"."""
    return re.split("[-_]", language.lower())[0]


def detect_languages(
    naming: pd.DataFrame, words: KnownWords, populations: Mapping[str, str]
) -> dict[str, str]:
    """Return the language's code for each participant whose names are not English.

    This is naive Bayes on word frequencies. Someone whose own names settle nothing is taken to
    write as their population does. `populations` has each participant's.
    """
    groups: dict[str, dict[str, Counter[str]]] = defaultdict(dict)
    for who, counts in _count_words(naming, words).items():
        groups[populations.get(who, "")][who] = counts
    return {
        who: language
        for word_counts in groups.values()
        for who, language in _detect_in_population(word_counts, words).items()
    }


def _detect_in_population(
    word_counts: Mapping[str, Counter[str]], words: KnownWords
) -> dict[str, str]:
    pooled: Counter[str] = Counter()
    for counts in word_counts.values():
        pooled.update(counts)
    speller = FallbackSpeller(words, {})
    usual = _detect(pooled, words, speller)
    languages = {
        who: _detect(counts, words, speller) or ("" if _is_english(counts, usual, words) else usual)
        for who, counts in word_counts.items()
    }
    # A few words can't tell Danish from Norwegian, where the whole population can.
    return {
        who: usual if _fits(word_counts[who], usual, words) else language
        for who, language in languages.items()
        if language
    }


def _count_words(naming: pd.DataFrame, words: KnownWords) -> dict[str, Counter[str]]:
    """Count each participant's words, less the typos of English words for the same image."""
    split = cache(partial(_split_name, words))
    rows = list(zip(*(naming[c].tolist() for c in ("participant", "image", "raw")), strict=True))
    english: dict[str, set[str]] = defaultdict(set)
    answers = {row[1:] for row in rows}
    for image, raw in answers:
        english[image].update(filter(words.is_word, split(raw)))
    kept = {
        (image, raw): [word for word in split(raw) if not _is_typo(word, english[image])]
        for image, raw in answers
    }
    typed: dict[str, list[str]] = defaultdict(list)
    for who, image, raw in rows:
        typed[who] += kept[image, raw]
    return {who: Counter(own) for who, own in typed.items()}


def _is_typo(word: str, english: set[str]) -> bool:
    limit = min(2, len(word) / 3)
    return word not in english and any(
        weighted_edit_distance(word, other, limit) <= limit for other in english
    )


def _split_name(words: KnownWords, raw: str) -> list[str]:
    """Return its words, unless English has them as one name: "bouvier des flandres"."""
    text = normalise_name(raw)
    if " " in text and words.is_entry(text):
        return [letters_only(text)]
    if is_non_answer(text, "en"):
        return []
    return [word for word in text.split() if not any(map(str.isdigit, word))]


def _detect(counts: Counter[str], words: KnownWords, speller: FallbackSpeller) -> str:
    """Return the language in which these words are likeliest; empty if that may be English."""
    if 2 * sum(n for word, n in counts.items() if not is_latin(word)) > counts.total():
        return UNDETERMINED
    strange = {word: n for word, n in counts.items() if not words.is_word(word)}
    if not _are_enough(strange, counts):
        return ""
    odds = {}
    for language in words.lexicon.languages:
        own_words = {w: n for w, n in strange.items() if _is_native(w, language, words)}
        if _are_enough(own_words, counts):
            odds[language] = _sum_log_odds(counts, language, words)
    if likely := [code for code in odds if odds[code] >= MIN_LOG_ODDS]:
        return max(likely, key=odds.__getitem__)
    return UNDETERMINED if _is_unlisted(counts, words, speller) else ""


def _is_native(word: str, language: str, words: KnownWords) -> bool:
    """Return whether it speaks for the language, as "gnocchi", which English borrows, does not."""
    if _log_odds(word, language, words) < 0.5:
        return False
    english = words.zipf(word)
    return english < LOANWORD_ZIPF or words.zipf(word, language) - english > LOANWORD_ODDS


def _are_enough(part: Mapping[str, int], counts: Counter[str]) -> bool:
    return len(part) >= MIN_WORDS and sum(part.values()) >= MIN_SHARE * counts.total()


def _is_unlisted(counts: Counter[str], words: KnownWords, speller: FallbackSpeller) -> bool:
    """Return whether nearly all are neither English nor typos of it, as in Swahili or Welsh."""
    strange = [w for w in counts if not words.is_word(w) and words.zipf(w) < UNLISTED_ZIPF]
    if sum(counts[word] for word in strange) < MIN_UNLISTED_SHARE * counts.total():
        return False
    strange = [word for word in strange if speller.correct_word(word) == word]
    share = sum(counts[word] for word in strange) / max(1, counts.total())
    return len(strange) >= MIN_UNLISTED_WORDS and share >= MIN_UNLISTED_SHARE


def _is_english(counts: Counter[str], usual: str, words: KnownWords) -> bool:
    if usual in words.lexicon.languages:
        return _sum_log_odds(counts, usual, words) <= -MIN_LOG_ODDS
    return not usual or 2 * sum(n for w, n in counts.items() if words.is_word(w)) > counts.total()


def _fits(counts: Counter[str], language: str, words: KnownWords) -> bool:
    """Return whether no other language is clearly likelier."""
    if language not in words.lexicon.languages or not all(map(is_latin, counts)):
        return False
    best = max(_sum_log_odds(counts, other, words) for other in words.lexicon.languages)
    return best - _sum_log_odds(counts, language, words) < MIN_LOG_ODDS


def _sum_log_odds(counts: Counter[str], language: str, words: KnownWords) -> float:
    return sum(n * _log_odds(word, language, words) for word, n in counts.items())


def _log_odds(word: str, language: str, words: KnownWords) -> float:
    """Return how much commoner the word is in that language than in English, on the Zipf scale."""
    if letters_only(word) in words.categories:
        return 0
    odds = max(words.zipf(word, language), MIN_ZIPF) - max(words.zipf(word), MIN_ZIPF)
    return max(-MAX_ODDS_PER_WORD, min(MAX_ODDS_PER_WORD, odds))
