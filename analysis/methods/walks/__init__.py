"""The analysis of a vTelos study: walks down a hierarchy, and a control arm with plain labels."""

from analysis.methods.walks.analysing import Group, WalkFindings, analyse_walks
from analysis.methods.walks.majority import OBJECT_LABEL_COLUMNS
from analysis.methods.walks.preparing import WalkStudy, prepare_study

__all__ = [
    "OBJECT_LABEL_COLUMNS",
    "Group",
    "WalkFindings",
    "WalkStudy",
    "analyse_walks",
    "prepare_study",
]
