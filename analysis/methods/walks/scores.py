"""Answers against a reference: correct, generic, restricted or misplaced (vTelos, §4)."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy import sparse

from analysis.methods.scoring.intervals import Interval, divide, draw_weights, find_share_interval
from analysis.methods.walks.concepts import CORRECT, RELATIONS
from analysis.methods.walks.jackknife import leave_out_of_ratio
from analysis.methods.walks.preparing import WalkStudy


@dataclass(frozen=True)
class Scores:
    """`shares` and `intervals` are by relation. With no hierarchy they hold `correct` alone."""

    answers: int
    objects: int
    shares: dict[str, float]
    intervals: dict[str, Interval]


def relate_answers(answers: pd.DataFrame, study: WalkStudy, reference: str | None) -> pd.Series:
    """How each `concept` stands to the reference for its `key`; empty where there is none."""
    places = study.objects[["image", "object"]].to_dict("index")

    def relate(key: str, concept: str) -> str:
        if reference == "experts":
            vote = study.experts.get(key)
            return study.concepts.relate(concept, vote.concept) if vote else ""
        image, part = places[key].values()
        # The dataset labels an image, and doesn't say which of several objects it means.
        if image not in study.matches or (part and image in study.crowded):
            return ""
        return study.matches[image].relate(concept, study.concepts)

    relations = map(relate, answers["key"].tolist(), answers["concept"].tolist())
    return pd.Series(list(relations), answers.index, dtype=str)


def score_answers(answers: pd.DataFrame, *, in_tree: bool, seed: int) -> Scores | None:
    """`answers` has a `participant`, a `key` and a `relation` in each row."""
    answers = answers[answers["relation"] != ""]
    if answers.empty:
        return None
    place, person = (pd.factorize(answers[c], sort=True)[0] for c in ("key", "participant"))
    sizes = int(place.max()) + 1, int(person.max()) + 1
    hits = {r: (answers["relation"] == r).to_numpy(float) for r in RELATIONS}
    tables = [sparse.csr_array((hit, (place, person))) for hit in hits.values()]
    sums = np.hstack(
        [
            [(objects * (table @ people)).sum(axis=0) for table in tables]
            for objects, people in draw_weights(sizes, len(answers), seed)
        ]
    )
    resampled = dict(zip(RELATIONS, divide(sums, sums.sum(axis=0)), strict=True))
    shares = {r: float(hits[r].mean()) for r in (RELATIONS if in_tree else [CORRECT])}
    intervals = {}
    for relation, share in shares.items():
        spread = leave_out_of_ratio(np.bincount(person, hits[relation]), np.bincount(person))
        interval = find_share_interval(share, resampled[relation], len(answers))
        intervals[relation] = spread.widen(interval, 0.0)
    return Scores(len(answers), sizes[0], shares, intervals)
