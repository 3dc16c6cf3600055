"""A crowd's one answer per image: by plurality, or by the CRT paper's Algorithm 6."""

import numpy as np
import pandas as pd
from scipy import special

from analysis.methods.scoring.answers import DONT_KNOW, NO_CONSENSUS, find_categories
from analysis.methods.sizing import CONSENSUS_LEVEL, CONSENSUS_SHARE
from analysis.methods.tables import UNKNOWN


def count_votes(classification: pd.DataFrame) -> pd.DataFrame:
    """Each image's labels with their `votes` and its `observations`, the commonest first."""
    given = classification[classification["label"] != ""]
    votes = given.groupby(["image", "label"]).size().reset_index(name="votes")
    votes["observations"] = votes.groupby("image")["votes"].transform("sum")
    return votes.sort_values(["image", "votes", "label"], ascending=[True, False, True])


def find_leaders(votes: pd.DataFrame) -> pd.DataFrame:
    """Each image's commonest label, whether it is `tied`, and whether it has a `consensus`.

    The paper's pseudocode tests the votes for the dataset's label. Its prose and its results
    test those for the commonest label, and so does this.
    """
    rivalled = votes.duplicated(["image", "votes"], keep=False)
    leaders = votes.assign(tied=rivalled).drop_duplicates("image").reset_index(drop=True)
    leaders["consensus"] = measure_tail(leaders, CONSENSUS_SHARE) < CONSENSUS_LEVEL
    return leaders


def measure_tail(votes: pd.DataFrame, share: float) -> np.ndarray:
    """The one-sided binomial p-value of each row's votes."""
    return special.bdtrc(votes["votes"].to_numpy() - 1, votes["observations"].to_numpy(), share)


def find_plurality_answers(classification: pd.DataFrame) -> pd.DataFrame:
    """An answer table for `score_answers`, in which a tie is a non-answer."""
    leaders = find_leaders(count_votes(classification))
    table = _tabulate(leaders["image"], leaders["label"])
    table.loc[leaders["tied"], ["label", "non_answer"]] = UNKNOWN, NO_CONSENSUS
    return table


def find_consensus_answers(classification: pd.DataFrame, images: pd.DataFrame) -> pd.DataFrame:
    """An answer table for `score_answers`. Where the test fails, the dataset's label stands."""
    leaders = find_leaders(count_votes(classification))
    fallback = find_categories(images).reindex(leaders["image"], fill_value="").to_numpy()
    table = _tabulate(leaders["image"], leaders["label"].where(leaders["consensus"], fallback))
    return table.assign(fell_back=~leaders["consensus"])


def _tabulate(image: pd.Series, label: pd.Series) -> pd.DataFrame:
    non_answer = np.where(label == UNKNOWN, DONT_KNOW, "")
    return pd.DataFrame({"image": image, "label": label, "non_answer": non_answer})
