"""From the table of typed answers to the table of cleaned names."""

import re
from collections import Counter
from collections.abc import Iterable, Mapping

import pandas as pd

from analysis.methods.names.changes import Name
from analysis.methods.names.english import clean_english
from analysis.methods.names.forms import choose_spacings
from analysis.methods.names.lexicon import Lexicon
from analysis.methods.names.literal import clean_literally
from analysis.methods.names.meanings import find_meanings
from analysis.methods.names.reading import read_other_language
from analysis.methods.names.words import Words
from analysis.methods.tables import UNKNOWN


def is_english(language: str) -> bool:
    """Whether a code such as "en-GB" is English, the one language that needs a lexicon."""
    return re.split("[-_]", language.lower())[0] == "en"


def clean_names(
    naming: pd.DataFrame,
    lexicon: Lexicon | None,
    *,
    vocabulary: Iterable[str] = (),
    language: str = "en",
    overrides: Mapping[str, str] | None = None,
    literal: bool = False,
) -> pd.DataFrame:
    """Clean each typed name (CRT paper, Algorithm 5), keeping the rows' order and index.

    The result has the columns `participant`, `image`, `raw`, `cleaned`, `change` (a `Change`) and
    `meaning`, which true synonyms share and which is otherwise `cleaned`. `vocabulary` holds the
    study's category names, which are never respelled. `overrides` maps an answer exactly as typed
    to the researcher's name for it. `literal` follows the paper to the letter, and finds no
    synonyms.
    """
    if not is_english(language):
        lexicon = None
    elif lexicon is None:
        raise TypeError("English names need a lexicon.")
    table = naming[["participant", "image"]].assign(raw=naming["label"].fillna("").astype(str))
    keys = list(zip(table["image"].tolist(), table["raw"].tolist(), strict=True))
    counts = Counter(keys)

    if lexicon is None:
        read = {raw: read_other_language(raw) for raw in table["raw"].unique()}
        names = _respace({key: read[key[1]] for key in counts}, counts, None)
    elif literal:
        read = {raw: clean_literally(raw, lexicon) for raw in table["raw"].unique()}
        names = {key: read[key[1]] for key in counts}
    else:
        words = Words(lexicon, vocabulary)
        names = clean_english(_group_by_image(counts), _find_typists(table), words)
        names = _respace(names, counts, words)

    for key in names:
        if overrides and key[1] in overrides:
            names[key] = Name(overrides[key[1]].strip() or UNKNOWN, "override")
    meanings = (
        find_meanings(_count_names(names, counts), lexicon) if lexicon and not literal else {}
    )
    rows = [names[key] for key in keys]
    columns = {
        "cleaned": [name.text for name in rows],
        "change": [name.change for name in rows],
        "meaning": [meanings.get(name.text, name.text) for name in rows],
    }
    return table.assign(
        **{column: pd.Series(values, table.index, str) for column, values in columns.items()}
    )


def _group_by_image(counts: Counter[tuple[str, str]]) -> dict[str, dict[str, int]]:
    answers: dict[str, dict[str, int]] = {}
    for (image, raw), count in counts.items():
        answers.setdefault(image, {})[raw] = count
    return answers


def _find_typists(table: pd.DataFrame) -> dict[str, set[str]]:
    typists: dict[str, set[str]] = {}
    for raw, participant in zip(table["raw"].tolist(), table["participant"].tolist(), strict=True):
        typists.setdefault(raw, set()).add(participant)
    return typists


def _count_names(
    names: dict[tuple[str, str], Name], counts: Counter[tuple[str, str]]
) -> Counter[str]:
    totals: Counter[str] = Counter()
    for key, name in names.items():
        totals[name.text] += counts[key]
    return totals


def _respace(
    names: dict[tuple[str, str], Name], counts: Counter[tuple[str, str]], words: Words | None
) -> dict[tuple[str, str], Name]:
    spacings = choose_spacings(_count_names(names, counts), words)
    return {key: name.become(spacings[name.text], "tidied") for key, name in names.items()}
