"""Signs that a participant may not have tried. A flag gives its evidence and excludes nobody."""

from collections.abc import Mapping

import pandas as pd

from analysis.methods.quality.disagreement import flag_disagreement
from analysis.methods.quality.habits import Flag, flag_pasting, flag_piles, flag_repeats, flag_speed

__all__ = ["Flag", "find_flags"]


def find_flags(tasks: Mapping[str, pd.DataFrame], seed: int = 0) -> list[Flag]:
    """Flag the people of one population.

    Each task's table has `participant`, `image`, `answer`, `seconds` and `pasted`.
    """
    flags: list[Flag] = []
    for task, answers in tasks.items():
        flags += flag_speed(task, answers)
        flags += flag_piles(answers) if task == "grouping" else flag_repeats(task, answers)
        flags += flag_pasting(task, answers)
        # A preference is answered by side, and the sides are shuffled for each person.
        # Regions are never quite alike, and `flag_strays` compares them by overlap instead.
        if task not in ("preference", "localisation"):
            flags += flag_disagreement(task, answers, seed)
    return flags
