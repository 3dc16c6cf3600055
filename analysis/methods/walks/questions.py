"""The questions of each walk: those that were recorded, checked, and else those that it implies."""

from itertools import groupby

import pandas as pd

from analysis.methods.errors import AnalysisError
from analysis.methods.walks.concepts import Concepts
from annotation.hierarchy.tree import DISCHARGED, Tree
from annotation.hierarchy.walk import YES, WalkError, follow_walk, list_steps

WALK = ["participant", "key"]


def check_steps(steps: pd.DataFrame, walks: pd.DataFrame, concepts: Concepts) -> pd.DataFrame:
    """The steps of the given walks. A path must be one that the tree allows, to the same end."""
    ends = walks[[*WALK, "concept"]].rename(columns={"concept": "end"})
    steps = steps.merge(ends, on=WALK).sort_values([*WALK, "step"], ignore_index=True)
    rows = zip(*(steps[c].tolist() for c in (*WALK, "end", "concept", "answer")), strict=True)
    checked: dict[tuple[tuple[str, str], ...], str] = {}
    for (participant, key, end), own in groupby(rows, key=lambda row: row[:3]):
        path = tuple((row[3], row[4]) for row in own)
        where = f"steps.csv, participant “{participant}”, on “{key}”"
        try:
            if path not in checked:
                checked[path] = _follow(concepts.tree, path)
        except WalkError as error:
            raise AnalysisError(f"{where}: {error}") from None
        if checked[path] != end:
            raise AnalysisError(
                f"{where}: the answers lead to “{checked[path]}”, but walks.csv says “{end}”."
            )
    return steps


def _follow(tree: Tree | None, path: tuple[tuple[str, str], ...]) -> str:
    if tree:
        return follow_walk(tree, path)
    return next((concept for concept, answer in reversed(path) if answer == YES), DISCHARGED)


def infer_steps(tree: Tree, ends: pd.Series) -> pd.DataFrame:
    """`end`, `concept` and `answer` for each distinct end. A “can't tell” looks like a no."""
    rows = [(end, *step) for end in sorted(ends.unique()) for step in list_steps(tree, end)]
    return pd.DataFrame(rows, columns=["end", "concept", "answer"], dtype=str)


def count_answers(walks: pd.DataFrame, steps: pd.DataFrame, tree: Tree | None) -> pd.DataFrame:
    """How many people (`n`) gave each `answer` on each `concept` and object (`key`)."""
    columns = ["concept", "key", "answer", "recorded"]
    parts = [steps.assign(recorded=True, n=1)]
    if tree and len(unrecorded := walks[~walks["recorded"]]):
        ends = unrecorded.groupby(["key", "concept"]).size().rename("n").reset_index()
        ends = ends.rename(columns={"concept": "end"})
        parts.append(ends.merge(infer_steps(tree, ends["end"]), on="end").assign(recorded=False))
    joined = pd.concat([part[[*columns, "n"]] for part in parts])
    return joined.groupby(columns, as_index=False)["n"].sum()
