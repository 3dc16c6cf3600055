"""Case, accents, punctuation and spacing: the steps that need no dictionary."""

import re
import unicodedata

from anyascii import anyascii

# Unicode's letters, the marks that many scripts write their vowels with, and digits.
_WRITING = ("L", "Mn", "Mc", "Nd")
_VARIANTS = str.maketrans("’‘`´ʼ‐‑–", "'''''---", "\ufe0e\ufe0f\u00ad\u200b")
_WORD = re.compile(r"[^\s'-]+(?:(?:'-|-'|['-])[^\s'-]+)*")


def normalise(raw: str) -> str:
    """Lower case, with one form of each letter, apostrophe and hyphen."""
    return unicodedata.normalize("NFKC", raw.translate(_VARIANTS)).lower()


def tidy(raw: str) -> str:
    """Words in their own script, with single spaces and only the hyphens and apostrophes inside."""
    kept = (
        char if char in "'-" or unicodedata.category(char).startswith(_WRITING) else " "
        for char in normalise(raw)
    )
    return " ".join(_WORD.findall("".join(kept)))


def tidy_english(raw: str) -> str:
    """As `tidy`, in ASCII. Other scripts are left out: transcribed, they'd pass for slips."""
    text = tidy(raw)
    if text.isascii():
        return text
    latin = (char for char in text if char.isascii() or "LATIN" in unicodedata.name(char, ""))
    return tidy(anyascii("".join(latin)))


def squash(name: str) -> str:
    """The letters alone, which "hot dog", "hot-dog" and "hotdog" share."""
    return name.replace(" ", "").replace("-", "").replace("'", "")


def describe_emoji(raw: str) -> str:
    """The name of the first emoji in `raw`, or the empty text."""
    found = re.match(r":(\w+):", anyascii(raw.strip()))
    return found[1].replace("_", " ").rstrip("0123456789") if found else ""
