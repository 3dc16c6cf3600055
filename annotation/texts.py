"""Text from outside, made fit to store."""

import unicodedata


def clean_text(text: str, keep: str = "") -> str:
    """PostgreSQL can store neither NUL nor half of a surrogate pair, and both can be pasted."""
    return "".join(
        " " if unicodedata.category(c) in ("Cc", "Cs") and c not in keep else c for c in text
    )
