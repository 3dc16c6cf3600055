"""How far a typed word is from the word that may have been meant."""

import math

# People who spell by ear mix up the letters within each group.
_ALIKE = ("aeiouy", "bp", "pf", "fv", "vw", "dt", "ckq", "gk", "gj", "csz", "mn")
_SIMILAR = frozenset((a, b) for group in _ALIKE for a in group for b in group)
_QUIET = "aeiouyhw"
SLIGHT = 0.6


def count_slips(typed: str, meant: str, limit: float) -> float:
    """Damerau's edit distance with slight slips counting less, or infinity if above `limit`.

    Slight are a letter for one that sounds alike, two letters swapped, and a vowel, "h", "w" or
    doubled letter more or less.
    """
    surplus = max(len(set(typed) - set(meant)), len(set(meant) - set(typed)))
    if max(abs(len(typed) - len(meant)), surplus) * SLIGHT > limit:
        return math.inf
    extra, missing = _weigh_gaps(typed), _weigh_gaps(meant)
    before: list[float] = []
    above = [0.0]
    for gap in missing:
        above.append(above[-1] + gap)
    for i, got in enumerate(typed):
        row = [above[0] + extra[i]]
        for j, wanted in enumerate(meant):
            swap = 0 if got == wanted else SLIGHT if (got, wanted) in _SIMILAR else 1
            cost = min(above[j] + swap, above[j + 1] + extra[i], row[j] + missing[j])
            if i and j and got == meant[j - 1] and wanted == typed[i - 1]:
                cost = min(cost, before[j - 1] + SLIGHT)
            row.append(cost)
        before, above = above, row
    slips = round(above[-1], 6)
    return slips if slips <= round(limit, 6) else math.inf


def _weigh_gaps(word: str) -> list[float]:
    return [SLIGHT if c in _QUIET or c == word[i - 1 : i] else 1 for i, c in enumerate(word)]
