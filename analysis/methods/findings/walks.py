"""The analysis of walks, made ready once for everyone and for each population."""

from collections.abc import Callable, Collection, Sequence
from functools import partial

import pandas as pd

from analysis.methods.edits import Edit
from analysis.methods.findings.distances import Lexicon
from analysis.methods.findings.people import has_role
from analysis.methods.settings import Settings
from analysis.methods.tables import StudyTables
from analysis.methods.walks import WalkFindings, analyse_walks, prepare_study
from analysis.methods.walks.piles import mark_pile_names
from analysis.methods.walks.preparing import spell_concepts

WalkAnalysis = Callable[[Collection[str], Sequence[Edit]], WalkFindings | None]


def make_walk_analysis(
    tables: StudyTables,
    people: pd.DataFrame,
    settings: Settings,
    clean: Callable[[pd.DataFrame], pd.DataFrame],
    load_lexicon: Callable[[], Lexicon],
) -> WalkAnalysis:
    if (tables.walks["concept"] == "").all():
        return lambda participants, edits: None
    study = prepare_study(tables, people.index[has_role(people, "expert")], load_lexicon)
    # The names given to one pile are compared as are the names given to one image.
    cleaned = clean(spell_concepts(tables.piles).rename(columns={"concept": "image"}))
    pile_names = mark_pile_names(cleaned, study.concepts, load_lexicon)
    return partial(analyse_walks, study, pile_names, settings=settings)
