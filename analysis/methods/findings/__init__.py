"""The whole analysis: a study's tables in, its findings out."""

from analysis.methods.findings.results import Findings, PopulationFindings
from analysis.methods.findings.study import analyse_tables

__all__ = ["Findings", "PopulationFindings", "analyse_tables"]
