"""A "did you mean" that a web worker can afford: it loads neither NLTK nor SymSpell's index."""

import mmap
import re
from functools import cache
from pathlib import Path
from string import ascii_lowercase

from annotation.lexicon.dictionary import load_counts
from annotation.lexicon.install import PARTS, wordnet_path

ENDINGS = {"": "", "s": "", "es": "", "ies": "y", "ves": "f", "men": "man"}
# More words than this are no name, and each unknown one takes some milliseconds.
MAX_WORDS = 6


def suggest(text: str) -> str | None:
    """None if there is nothing to mend, or no WordNet yet to tell rare words from slips."""
    words = re.findall(r"[\w'’-]+", text.lower())
    if not wordnet_path().is_dir() or len(words) > MAX_WORDS or _is_noun("_".join(words)):
        return None
    # Three letters are as often an abbreviation as a slip: "idk", "suv".
    suggestion = re.sub(r"(?<![\w'’-])[A-Za-z]{4,30}(?![\w'’-])", _mend, text)
    return None if suggestion == text else suggestion


def _mend(match: re.Match[str]) -> str:
    word, counts = match[0].lower(), load_counts()
    if word in counts or _is_noun(word) or any(_is_listed(word, part) for part in PARTS):
        return match[0]
    near = _slip(word)
    found = [other for other in near if other in counts]
    # Two slips turn a short word into almost any other.
    if not found and len(word) >= 6:
        slight = _slip(word, letters="")
        doubled = {word[:at] + word[at - 1 :] for at in range(1, len(word) + 1)}
        found = [far for one in slight | doubled for far in _slip(one) if far in counts]
    ranked = sorted(set(found), key=lambda other: (other[0] != word[0], -counts[other], other))
    return next((other for other in ranked if _is_noun(other)), match[0])


def _slip(word: str, letters: str = ascii_lowercase) -> set[str]:
    """All that one dropped, swapped, wrong or added letter makes of the word."""
    cuts = [(word[:at], word[at:]) for at in range(len(word) + 1)]
    return {
        *(start + end[1:] for start, end in cuts),
        *(start + end[1:2] + end[:1] + end[2:] for start, end in cuts),
        *(start + new + end[skip:] for start, end in cuts for new in letters for skip in (0, 1)),
    }


def _is_noun(word: str) -> bool:
    return any(
        word.endswith(plural) and _is_listed(word.removesuffix(plural) + singular, "noun")
        for plural, singular in ENDINGS.items()
    )


def _is_listed(word: str, part: str) -> bool:
    """A binary search of WordNet's index, whose lines are sorted and start with their word."""
    index, wanted = _map_file(wordnet_path() / f"index.{part}"), word.encode(errors="replace")
    low, high = 0, len(index)
    while wanted and low < high:
        start = index.rfind(b"\n", 0, (low + high) // 2) + 1
        found = index[start : index.find(b" ", start)]
        if found == wanted:
            return True
        low, high = (index.find(b"\n", start) + 1, high) if found < wanted else (low, start)
    return False


@cache
def _map_file(path: Path) -> mmap.mmap:
    with path.open("rb") as file:
        return mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
