"""People against machines: scores, agreement, and checks that a transform is no fluke."""

from analysis.methods.scoring.intervals import Interval
from analysis.methods.scoring.label_errors import LabelError
from analysis.methods.scoring.mistakes import Mistake, find_gravest_mistakes
from analysis.methods.scoring.people import PeopleIntervals, PeopleResult, assess_people
from analysis.methods.scoring.probabilities import find_top_guesses
from analysis.methods.scoring.ranking import FitRanking, Rank, Ranking, rank_fit
from analysis.methods.scoring.scorecard import (
    After,
    Confusion,
    Fair,
    PaperScores,
    Scorecard,
    ScoreIntervals,
    Scores,
)
from analysis.methods.scoring.scores import score_answers
from analysis.methods.scoring.verification import Histogram, Verification, verify_transform
from analysis.methods.scoring.votes import find_consensus_answers, find_plurality_answers

__all__ = [
    "After",
    "Confusion",
    "Fair",
    "FitRanking",
    "Histogram",
    "Interval",
    "LabelError",
    "Mistake",
    "PaperScores",
    "PeopleIntervals",
    "PeopleResult",
    "Rank",
    "Ranking",
    "ScoreIntervals",
    "Scorecard",
    "Scores",
    "Verification",
    "assess_people",
    "find_consensus_answers",
    "find_gravest_mistakes",
    "find_plurality_answers",
    "find_top_guesses",
    "rank_fit",
    "score_answers",
    "verify_transform",
]
