"""Figures and resampling are most of a small analysis, so tests that read neither get less."""

import pickle
import re

from analysis.methods.clustering import resampling
from analysis.report import pdf, render
from analysis.report.figures.style import SavedFigure, save_figure
from analysis.report.pdf import convert_to_pdf

BLANK = SavedFigure(b'<svg xmlns="http://www.w3.org/2000/svg" width="9" height="9"/>', True)
FULL_BUDGET = resampling.BUDGET
_saved = {}


def draw_figures(real):
    """Give the reports that follow real figures, or else blank ones."""
    render.save_figure = _save_once if real else lambda draw, simulated: BLANK
    pdf.convert_to_pdf = convert_to_pdf if real else lambda svg: b"%PDF"


def draw_only_svgs():
    """Give the reports that follow real figures, but blank PDFs of them."""
    draw_figures(False)
    render.save_figure = _save_once


def resample_fully(fully):
    """Give the analyses that follow their usual number of resamples, or else their minimum."""
    resampling.BUDGET = FULL_BUDGET if fully else 0


def _save_once(draw, simulated):
    if (key := pickle.dumps((draw, simulated))) not in _saved:
        _saved[key] = save_figure(draw, simulated=simulated)
        assert not re.search(rb'[ "(]-?(nan|inf)[ ")]', _saved[key].svg)
    return _saved[key]
