"""Everything that walks show, for one population or for all of them pooled."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass

import pandas as pd

from analysis.methods.edits import Edit
from analysis.methods.layouts import DIFFERENTIA, EXPERTS, GROUPS, LABELS
from analysis.methods.settings import Settings
from analysis.methods.walks.agreement import Agreement, measure_agreement
from analysis.methods.walks.arms import Difference, compare_arms
from analysis.methods.walks.caveats import explain_findings
from analysis.methods.walks.cost import Cost, measure_cost
from analysis.methods.walks.differentiae import Question, rank_differentiae
from analysis.methods.walks.flaws import Flaws, find_flaws
from analysis.methods.walks.majority import elect_concepts, settle_votes, tabulate_labels
from analysis.methods.walks.matching import Match
from analysis.methods.walks.piles import Pile, summarise_piles
from analysis.methods.walks.preparing import WalkStudy
from analysis.methods.walks.scores import Scores, relate_answers, score_answers


@dataclass(frozen=True, eq=False)
class Group(Agreement):
    """An arm, or the experts. `single_objects` leaves out the images that hold several."""

    scores: Scores | None
    cost: Cost
    single_objects: Agreement | None


@dataclass(frozen=True, eq=False)
class WalkFindings:
    """`reference` is `experts`, `dataset` or None. `majority` scores the differentia arm's vote."""

    study: WalkStudy
    participants: int
    groups: dict[str, Group]
    differences: dict[str, Difference]
    reference: str | None
    majority: Scores | None
    object_labels: pd.DataFrame
    categories: tuple[Match, ...]
    flaws: Flaws
    differentiae: tuple[Question, ...]
    pile_names: pd.DataFrame
    piles: tuple[Pile, ...]
    caveats: tuple[str, ...]


def analyse_walks(
    study: WalkStudy,
    pile_names: pd.DataFrame,
    participants: Collection[str],
    edits: Sequence[Edit],
    settings: Settings,
) -> WalkFindings | None:
    walks = study.walks[study.walks["participant"].isin(participants)]
    if walks.empty:
        return None
    concepts, seed = study.concepts, settings.seed
    # Experts who have no crowd to judge are themselves held against the dataset.
    judging = study.experts.keys() & set(walks["key"][walks["group"] != EXPERTS])
    reference = EXPERTS if judging and settings.reference != "dataset" else "dataset"
    walks = walks.assign(relation=relate_answers(walks, study, reference))
    if reference == EXPERTS:
        walks = walks.assign(relation=walks["relation"].mask(walks["group"] == EXPERTS, ""))
    own = {group: rows for group in GROUPS if len(rows := walks[walks["group"] == group])}
    groups = {group: _describe(rows, study, seed) for group, rows in own.items()}

    elected = elect_concepts(walks, concepts, study.experts)
    votes, unused = settle_votes(elected, edits, study.objects, concepts)
    crowd = [(key, v.concept) for key, v in elected.items() if v.voters == DIFFERENTIA]
    majority = pd.DataFrame(crowd if concepts.tree else [], columns=["key", "concept"])
    majority = majority.assign(participant="", relation=relate_answers(majority, study, reference))
    labels = tabulate_labels(votes, study.objects, concepts)

    walkers = own.get(DIFFERENTIA, walks[walks["arm"] == DIFFERENTIA])
    both = DIFFERENTIA in own and LABELS in own
    pile_names = pile_names[pile_names["participant"].isin(participants)]
    return WalkFindings(
        study=study,
        participants=walks["participant"].nunique(),
        groups=groups,
        differences=compare_arms(own[DIFFERENTIA], own[LABELS], concepts) if both else {},
        reference=reference if any(group.scores for group in groups.values()) else None,
        majority=score_answers(majority, in_tree=True, seed=seed),
        object_labels=labels,
        categories=tuple(sorted(set(study.matches.values()), key=repr)),
        flaws=find_flaws(study, votes),
        differentiae=rank_differentiae(walkers, study.steps, concepts),
        pile_names=pile_names,
        piles=summarise_piles(pile_names),
        caveats=(
            *explain_findings(own, groups, labels),
            *_explain_reference(study, reference, settings),
            *unused,
        ),
    )


def _describe(walks: pd.DataFrame, study: WalkStudy, seed: int) -> Group:
    concepts, single = study.concepts, walks[~walks["image"].isin(study.crowded)]
    return Group(
        **vars(measure_agreement(walks, concepts, seed)),
        scores=score_answers(walks, in_tree=bool(concepts.tree), seed=seed),
        cost=measure_cost(walks),
        single_objects=(
            measure_agreement(single, concepts, seed) if 0 < len(single) < len(walks) else None
        ),
    )


def _explain_reference(study: WalkStudy, reference: str, settings: Settings) -> Iterator[str]:
    wanted = settings.reference or (EXPERTS if EXPERTS in set(study.walks["group"]) else "")
    if wanted == EXPERTS != reference and (settings.reference or not study.experts):
        yield "Experts can't be the reference: they agree on no object that others classified."
