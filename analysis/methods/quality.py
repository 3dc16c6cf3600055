"""Quality flags: signs that a participant may not have tried. A flag excludes nobody."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from statistics import mean, median
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from analysis.methods.clustering.sortings import count_cooccurrences
from analysis.methods.region_matching import Box, cluster_regions
from analysis.methods.schema import UNKNOWN
from analysis.methods.walks.concepts import StudyConcepts, read_concepts
from analysis.methods.walks.guesses import estimate_guess_rates

MIN_PARTICIPANTS = 6
MIN_ANSWERS = 8
SPEED_RATIO = 1 / 3
REPEATED_SHARE = 0.9
# Where the median person repeats one answer this much, the pictures are just alike.
USUAL_REPEATED_SHARE = 0.7
GROUP_SHARE = 0.9
PASTED_SHARE = 0.1
SHUFFLES = 100
# In standard deviations of the shuffles.
CHANCE_Z = 2.5
# Where the median person is below this, the crowd has too little in common to judge anyone by.
MIN_MEDIAN_Z = 2 * CHANCE_Z
# Those who are in doubt are all tested against each other, so that takes more to pass by luck.
MINORITY_Z = 3.5
GUESS_RATE, GUESS_Z = 0.3, 2.0
# Two people who differ don't show which of them guessed.
MIN_GUESS_PARTICIPANTS = 3
# Looser than what makes an agreed object: a generous box is not a careless one.
STRAY_IOU = 0.3
STRAY_RATIO = 1 / 3


@dataclass(frozen=True)
class QualityFlag:
    """A reason to look at a participant's answers, with its evidence in words."""

    participant: Any
    kind: str
    evidence: str


def find_flags(
    tasks: Mapping[str, pd.DataFrame],
    seed: int = 0,
    concepts: StudyConcepts | None = None,
    gold: Mapping[str, str] | None = None,
) -> list[QualityFlag]:
    """Return the flags for the participants of one population.

    Each task's table has `participant`, `image`, `answer`, `seconds` and `pasted`. It may have
    `options`: the short list from which each answer could be picked, spelt as answers are.

    A walk's table also has the `concept` reached, an id among the `concepts`, and may have the
    `start`. `gold` has the experts' concept for some of its images.
    """
    flags: list[QualityFlag] = []
    for task, answers in tasks.items():
        flags += _flag_speed(task, answers)
        flags += _flag_pasting(task, answers)
        odd = list(
            _flag_group_sizes(answers)
            if task == "grouping"
            else _flag_straightlining(task, answers)
        )
        # A preference is answered by side, and the sides are shuffled for each person.
        # Regions are never quite alike, and `flag_stray_regions` compares them by overlap instead.
        if task not in ("preference", "localisation"):
            odd += _flag_disagreement(task, answers, seed)
        # Groups and names are each person's own, so only a closed choice can be called a guess.
        if task in ("classification", "walk"):
            flagged = {flag.participant for flag in odd}
            guesses = _flag_guesses(task, answers, concepts if task == "walk" else None, gold or {})
            odd += [flag for flag in guesses if flag.participant not in flagged]
        flags += odd
    return flags


def flag_stray_regions(images: Iterable[Mapping[int, Sequence[Box]]]) -> Iterator[QualityFlag]:
    """Flag those whose boxes seldom overlap anyone else's.

    Each of `images` maps its viewers to their boxes.
    """
    overlapped: dict[int, list[bool]] = defaultdict(list)
    for drawings in images:
        people = sorted(person for person, boxes in drawings.items() if boxes)
        regions = [[(box, ()) for box in sorted(drawings[person])] for person in people]
        groups = cluster_regions(regions, STRAY_IOU)
        joined = {index for group in groups if len(group) > 1 for index, _ in group}
        # Where nobody agrees with anybody, there is no telling who strayed.
        for index, person in enumerate(people if joined else ()):
            overlapped[person].append(index in joined)
    judged = {person: hits for person, hits in overlapped.items() if len(hits) >= MIN_ANSWERS}
    if len(judged) < MIN_PARTICIPANTS:
        return
    usual = median(map(mean, judged.values()))
    for person, hits in sorted(judged.items()):
        if mean(hits) < STRAY_RATIO * usual:
            evidence = (
                f"Their regions meet someone else's in {sum(hits)} of {len(hits)} pictures "
                f"on which others agree, where the median person's do in {usual:.0%}."
            )
            yield QualityFlag(person, "disagreement", evidence)


def _flag_speed(task: str, answers: pd.DataFrame) -> Iterator[QualityFlag]:
    """Flag those who took under a third of the median participant's time for an image."""
    # Pictures are grouped several at a time, after a long look, so only the mean says anything.
    average = "mean" if task == "grouping" else "median"
    paces = answers.groupby("participant")["seconds"].agg(average)
    usual = paces.median()
    if paces.count() >= MIN_PARTICIPANTS:
        for person, pace in paces[paces < usual * SPEED_RATIO].items():
            evidence = (
                f"{pace:.1f} s a picture in {task}, where the median person took {usual:.1f} s."
            )
            yield QualityFlag(person, "speed", evidence)


def _flag_straightlining(task: str, answers: pd.DataFrame) -> Iterator[QualityFlag]:
    """Flag those who gave nearly every image the same answer, unless most people did."""
    counts = answers.groupby(["participant", "answer"]).size()
    most, total = counts.groupby("participant").max(), counts.groupby("participant").sum()
    shares = most / total
    if shares.median() <= USUAL_REPEATED_SHARE or len(shares) < MIN_PARTICIPANTS:
        for person in shares.index[(shares >= REPEATED_SHARE) & (total >= MIN_ANSWERS)]:
            answer, count = counts[person].idxmax(), most[person]
            evidence = f"Answered “{answer}” for {count} of {total[person]} pictures in {task}."
            yield QualityFlag(person, "repeats", evidence)


def _flag_group_sizes(answers: pd.DataFrame) -> Iterator[QualityFlag]:
    """Flag those who put nearly every image in one group, or each in its own."""
    for person, groups in answers.groupby("participant")["answer"]:
        sizes, total = groups.value_counts(), len(groups)
        if total < MIN_ANSWERS:
            continue
        if sizes.max() >= GROUP_SHARE * total:
            evidence = f"Put {sizes.max()} of {total} pictures in one group."
            yield QualityFlag(person, "one group", evidence)
        elif (alone := (sizes == 1).sum()) >= GROUP_SHARE * total:
            evidence = f"Left {alone} of {total} pictures in groups of their own."
            yield QualityFlag(person, "singles", evidence)


def _flag_pasting(task: str, answers: pd.DataFrame) -> Iterator[QualityFlag]:
    """Flag those who pasted a tenth of their answers or more."""
    counts = answers.groupby("participant")["pasted"].agg(["sum", "size"])
    frequent = counts[counts["sum"] >= PASTED_SHARE * counts["size"]]
    for person, pasted, total in frequent.itertuples():
        yield QualityFlag(person, "pasted", f"Pasted {pasted} of {total} answers in {task}.")


def _flag_guesses(
    task: str, answers: pd.DataFrame, concepts: StudyConcepts | None, gold: Mapping[str, str]
) -> Iterator[QualityFlag]:
    """Flag those who guess on many images, though they may answer the others with care."""
    if concepts is None:
        answers = answers.assign(concept=answers["answer"])[answers["answer"] != UNKNOWN]
        concepts = read_concepts(pd.DataFrame(), answers["concept"])
    if answers["participant"].nunique() < MIN_GUESS_PARTICIPANTS:
        return
    people = estimate_guess_rates(answers.rename(columns={"image": "key"}), concepts, gold)
    is_clear = (people["answers"] >= MIN_ANSWERS) & (people["z"] >= GUESS_Z)
    judges = "other people's and the experts'" if gold else "other people's"
    for person, total, rate, _ in people[is_clear & (people["rate"] >= GUESS_RATE)].itertuples():
        evidence = (
            f"Judged by {judges} answers, about {rate:.0%} of their {total:,} in the {task} task "
            "are guesses, on top of the mistakes that the median person makes."
        )
        yield QualityFlag(person, "guesses", evidence)


def _flag_disagreement(task: str, answers: pd.DataFrame, seed: int) -> Iterator[QualityFlag]:
    """Flag those whose answers agree with the others' no better than shuffled ones do.

    People who disagree with the crowd but agree with each other are a minority, and get no flag.
    """
    rng = np.random.default_rng(seed)
    z_scores = _agreement_z_scores(task, answers, rng)
    median_z = z_scores.median()
    if len(z_scores) < MIN_PARTICIPANTS or median_z < MIN_MEDIAN_Z:
        return
    doubtful = z_scores.index[z_scores < CHANCE_Z]
    # Part of a minority passes on the strength of the rest, and must still count as its allies.
    fringe = z_scores.index[z_scores < max(CHANCE_Z, median_z / 2)]
    z_in_fringe = _agreement_z_scores(task, answers[answers["participant"].isin(fringe)], rng)
    for person in doubtful.difference(z_in_fringe.index[z_in_fringe >= MINORITY_Z]):
        evidence = (
            f"Their {task} fits other people's no better than chance: {z_scores[person]:z.1f} "
            "standard deviations above shuffled answers, where the median person has "
            f"{median_z:.1f}."
        )
        yield QualityFlag(person, "disagreement", evidence)


def _agreement_z_scores(task: str, answers: pd.DataFrame, rng: np.random.Generator) -> pd.Series:
    """Return each participant's agreement with the others, as a z-score against shuffles.

    The shuffles permute that participant's own answers or, given short lists, pick at random from
    each. Someone whose answers no shuffle can change is left out.
    """
    if answers.empty:
        return pd.Series(dtype=float)
    answers = answers.sort_values(["participant", "image"])
    person, people = pd.factorize(answers["participant"])
    image = pd.factorize(answers["image"])[0]
    answer, choices = pd.factorize(answers["answer"], sort=True)
    options = answers.get("options", pd.Series([()] * len(answers))).to_numpy()
    codes = {choice: code for code, choice in enumerate(choices)}
    if task == "grouping":
        group = pd.factorize(answer * len(people) + person)[0]
        together = count_cooccurrences(image, group, image.max() + 1).astype(float)
        seen_together = count_cooccurrences(image, person, image.max() + 1).astype(float)
    else:
        # The last column stands for the options that nobody chose.
        shape = image.max() + 1, len(choices) + 1
        votes = sparse.csr_array((np.ones(len(image)), (image, answer)), shape=shape)
        totals = np.bincount(image)
    z_scores = {}
    for number, rows in pd.Series(person).groupby(person).indices.items():
        own_images, own_answers = image[rows], answer[rows]
        if len(rows) < MIN_ANSWERS or len(set(own_answers)) == 1:
            continue
        places = np.arange(len(rows))
        orders = np.vstack([places, rng.permuted(np.tile(places, (SHUFFLES, 1)), axis=1)])
        same = own_answers[:, None] == own_answers
        if task == "grouping":
            others = seen_together[own_images][:, own_images].toarray() - 1
            joined = together[own_images][:, own_images].toarray() - same
            np.fill_diagonal(others, 0)
            np.fill_diagonal(joined, 0)
            if same.sum() == len(rows) or not others.any():
                continue
            # Centred, so that a pair that nobody else saw counts neither way.
            excess = joined - others * joined.sum() / others.sum()
            scores = (same[orders[:, :, None], orders[:, None, :]] * excess).sum((1, 2))
        else:
            if (totals[own_images] == 1).all():
                continue
            if all(options[rows]):
                picks = np.vstack([own_answers, _click_at_random(options[rows], codes, rng)])
                support = votes[own_images].toarray()[places, picks] - (picks == own_answers)
                scores = support.sum(1)
            else:
                support = votes[own_images][:, own_answers].toarray() - same
                scores = support[places, orders].sum(1)
        spread = scores[1:].std()
        gain = scores[0] - scores[1:].mean()
        z_scores[people[number]] = gain / spread if spread > 1e-9 else 0.0
    return pd.Series(z_scores, dtype=float)


def _click_at_random(
    lists: Iterable[Sequence[str]], codes: Mapping[str, int], rng: np.random.Generator
) -> np.ndarray:
    """Return the code of a random option from each list (column), for each shuffle (row)."""
    offered = ([codes.get(option, len(codes)) for option in options] for options in lists)
    return np.column_stack([rng.choice(options, SHUFFLES) for options in offered])
