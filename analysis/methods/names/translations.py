"""What the dataset calls each category in people's language, so that a translation is no rename."""

import re
from collections import Counter
from collections.abc import Collection, Mapping

import numpy as np
import pandas as pd

from analysis.methods.names.languages import MAX_ODDS_PER_WORD, MIN_ZIPF, drop_region
from analysis.methods.names.lemmas import lemmatise
from analysis.methods.names.normalisation import is_latin, normalise_name
from analysis.methods.names.other_languages import remove_article
from analysis.methods.names.word_lists import WordList, list_plain_spellings
from analysis.methods.schema import UNKNOWN

# On the Zipf scale: how much commoner than in English the categories' words are in their language.
MIN_MEAN_ODDS = 0.3


def add_local_names(
    names: pd.DataFrame,
    categories: Mapping[str, str],
    translations: Mapping[str, Mapping[str, str]],
    *,
    is_foreign: bool = False,
) -> pd.DataFrame:
    """Return the cleaned names with the columns `in_dataset_language` and `local_name`.

    The local name is that of the image's category in the answer's language: the dataset's own, else
    its translation. It is empty where there is neither, and then no name can be called a new one.
    `categories` has each image's category, and `translations` each language's names for them.
    A dataset `is_foreign` if its own names are plainly in some language other than English.
    """
    languages, images = names["language"].tolist(), names["image"].tolist()
    keys = [(code, categories.get(i, "")) for code, i in zip(languages, images, strict=True)]
    uses = Counter(zip(keys, names["cleaned"].tolist(), strict=True))
    typed: dict[str, dict[str, Counter[str]]] = {code: {} for code in set(languages)}
    for ((code, category), name), count in sorted(uses.items()):
        if category and name != UNKNOWN:
            typed[code].setdefault(category, Counter())[name] = count
    lists = {code: WordList(code) for code in typed}
    own = {c for c in typed if c != "en" and _is_dataset_language(typed[c], lists[c])}
    translated = {code: select_translations(translations, code) for code in typed}
    if "en" in typed:
        is_translated = 2 * len(translated["en"].keys() & typed["en"].keys()) > len(typed["en"])
        is_doubtful = is_foreign or own or is_translated or _is_other_script(typed["en"])
        if not is_doubtful or _is_mostly_typed(typed["en"], lists["en"]):
            own.add("en")

    local = {}
    for code, category in set(keys):
        counts = typed[code].get(category, Counter())
        given = category if code in own else translated[code].get(category)
        is_as_listed = code == "en" and code in own
        local[code, category] = (
            category if is_as_listed else _match_name(category, given or "", counts, lists[code])
        )
    return names.assign(
        in_dataset_language=names["language"].isin(own),
        local_name=pd.Series([local[key] for key in keys], names.index, str),
    )


def select_translations(
    translations: Mapping[str, Mapping[str, str]], language: str
) -> dict[str, str]:
    """Return the categories' names in a language, whatever its region."""
    codes = sorted(code for code in translations if drop_region(code) == drop_region(language))
    return {
        category: name
        for code in sorted(codes, key=lambda code: code == language)
        for category, name in translations[code].items()
        if name != category
    }


def _is_dataset_language(typed: Mapping[str, Counter[str]], words: WordList) -> bool:
    """Return whether the categories are named in this language. `typed` counts each one's names."""
    if not typed or _is_mostly_typed(typed, words):
        return bool(typed)
    parts = [word for category in typed for word in normalise_name(category).split()]
    if not words.has_frequencies or not parts:
        return False
    english = WordList("en")
    odds = [max(words.zipf(w), MIN_ZIPF) - max(english.zipf(w), MIN_ZIPF) for w in parts]
    return np.clip(odds, -MAX_ODDS_PER_WORD, MAX_ODDS_PER_WORD).mean() > MIN_MEAN_ODDS


def _is_other_script(categories: Collection[str]) -> bool:
    return 2 * sum(not is_latin(category) for category in categories) > len(categories)


def _match_name(category: str, given: str, typed: Counter[str], words: WordList) -> str:
    """Return the category's `given` name in the form that people's cleaned names have, if any.

    So the translation "die Bananen" is the name "Banane". People who mostly use the dataset's own
    word have not renamed it either.
    """
    ranked = [name for name, _ in typed.most_common()]
    same = [*_select_same(ranked[:1], category, words), *_select_same(ranked, given, words)]
    return same[0] if same else given


def _is_mostly_typed(typed: Mapping[str, Counter[str]], words: WordList) -> bool:
    """Return whether most categories' own names lead among people's, beyond a few loanwords."""
    leading = sum(
        bool(_select_same([name for name, _ in counts.most_common(1)], category, words))
        for category, counts in typed.items()
    )
    return 3 * leading >= 2 * len(typed) > 0


def _select_same(names: Collection[str], listed: str, words: WordList) -> list[str]:
    """Return the names that are a form of `listed`, or of one of its alternatives."""
    alternatives = [listed, re.sub(r"\(.*?\)", "", listed), *re.split("[,/;、，]", listed)]
    keys = set().union(*(_list_keys(name, words) for name in alternatives)) - {""}
    return [name for name in names if keys & _list_keys(name, words)]


def _list_keys(name: str, words: WordList) -> set[str]:
    text = normalise_name(name)
    bare = remove_article(text, words)
    forms = {text, bare, lemmatise(bare, words)}
    return {plain for form in forms for plain in list_plain_spellings(form)}
