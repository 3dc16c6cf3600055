"""Which sections a report has, and in what order."""

from collections.abc import Iterable

from analysis.folder.reading import StudyFolder
from analysis.methods.findings import Findings, PopulationFindings
from analysis.methods.layouts import EXPERTS
from analysis.report.blocks import Block, Caveats, Part, Points, Section
from analysis.report.sections.categories import show_categories
from analysis.report.sections.clusters import show_clusters, show_settling
from analysis.report.sections.method import describe_method
from analysis.report.sections.names import show_names
from analysis.report.sections.people import show_people
from analysis.report.sections.populations import compare_populations, rank_models
from analysis.report.sections.questionnaire import show_questionnaire
from analysis.report.sections.scores import show_scores
from analysis.report.sections.summary import summarise
from analysis.report.sections.verification import show_preference, show_random_transforms
from analysis.report.sections.walks import list_walk_sections


def compose_report(study: StudyFolder, findings: Findings) -> list[Part]:
    def list_sections(found: PopulationFindings) -> dict[str, Iterable[Block]]:
        pooled = found is findings.everyone
        return {
            "Findings": summarise(found, findings, study.unmatched),
            **list_walk_sections(found.walks, study, pooled=pooled),
            "People's categories": show_categories(found, pictured=bool(study.pictures)),
            "The populations compared": compare_populations(findings) if pooled else (),
            "People against machines" if found.models else "Scores": show_scores(
                found, study.unmatched
            ),
            "How people classify": show_people(found),
            "How firm are the clusters?": show_clusters(found),
            "Enough people?": show_settling(found),
            "Is the transform a fluke?": show_random_transforms(found),
            "Do people prefer the new labels?": show_preference(found),
        }

    whole = list_sections(findings.everyone) | {
        "Which model fits best?": rank_models(findings),
        "Names": show_names(findings),
        "Who took part": show_questionnaire(findings),
        "Method": describe_method(study, findings),
    }
    return [
        _make_part("", whole),
        *(
            _make_part(name, list_sections(found))
            for name, found in findings.populations.items()
            if not _is_everyone(found, findings)
        ),
    ]


def _is_everyone(found: PopulationFindings, findings: Findings) -> bool:
    """Experts belong to no population, and a crowd without them would only repeat the whole."""
    everyone = findings.everyone
    if len(findings.populations) > 1:
        return found is everyone
    experts = everyone.walks.groups.get(EXPERTS) if everyone.walks else None
    others = everyone.participants - found.participants
    return found is everyone or (experts is not None and others == experts.participants)


def _make_part(population: str, sections: dict[str, Iterable[Block]]) -> Part:
    filled = {
        title: [b for b in blocks if not isinstance(b, Caveats | Points) or b.points]
        for title, blocks in sections.items()
    }
    return Part(population, [Section(title, blocks) for title, blocks in filled.items() if blocks])
