"""Flags for how someone answered: too fast, all alike, in one pile or none, by pasting."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import pandas as pd

FEWEST_PEOPLE = 6
FEWEST_ANSWERS = 8
SPEED_RATIO = 1 / 3
REPEATED_SHARE = 0.9
# Where the usual person repeats one answer this much, the pictures are just alike.
USUAL_REPEATED_SHARE = 0.7
PILE_SHARE = 0.9
PASTED_SHARE = 0.1


@dataclass(frozen=True)
class Flag:
    participant: Any
    kind: str
    evidence: str


def flag_speed(task: str, answers: pd.DataFrame) -> Iterator[Flag]:
    # Pictures are grouped several at a time, after a long look, so only the mean says anything.
    paces = answers.groupby("participant")["seconds"].agg(
        "mean" if task == "grouping" else "median"
    )
    usual = paces.median()
    if paces.count() >= FEWEST_PEOPLE:
        for who, pace in paces[paces < usual * SPEED_RATIO].items():
            evidence = (
                f"{pace:.1f} s a picture in {task}, where the usual person took {usual:.1f} s."
            )
            yield Flag(who, "speed", evidence)


def flag_repeats(task: str, answers: pd.DataFrame) -> Iterator[Flag]:
    counts = answers.groupby(["participant", "answer"]).size()
    most, total = counts.groupby("participant").max(), counts.groupby("participant").sum()
    shares = most / total
    if shares.median() <= USUAL_REPEATED_SHARE or len(shares) < FEWEST_PEOPLE:
        for who in shares.index[(shares >= REPEATED_SHARE) & (total >= FEWEST_ANSWERS)]:
            answer = counts[who].idxmax()
            evidence = f"Answered “{answer}” for {most[who]} of {total[who]} pictures in {task}."
            yield Flag(who, "repeats", evidence)


def flag_piles(answers: pd.DataFrame) -> Iterator[Flag]:
    for who, groups in answers.groupby("participant")["answer"]:
        sizes, total = groups.value_counts(), len(groups)
        if total < FEWEST_ANSWERS:
            continue
        if sizes.max() >= PILE_SHARE * total:
            yield Flag(who, "one group", f"Put {sizes.max()} of {total} pictures in one group.")
        elif (alone := (sizes == 1).sum()) >= PILE_SHARE * total:
            yield Flag(who, "singles", f"Left {alone} of {total} pictures in groups of their own.")


def flag_pasting(task: str, answers: pd.DataFrame) -> Iterator[Flag]:
    counts = answers.groupby("participant")["pasted"].agg(["sum", "size"])
    for who, pasted, total in counts[counts["sum"] >= PASTED_SHARE * counts["size"]].itertuples():
        yield Flag(who, "pasted", f"Pasted {pasted} of {total} answers in {task}.")
