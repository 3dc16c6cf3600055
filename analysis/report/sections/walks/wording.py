"""The words that the sections on walks share."""

from collections import Counter

from analysis.methods.layouts import DIFFERENTIA, EXPERTS, LABELS
from analysis.methods.scoring import Interval
from analysis.methods.walks.concepts import Concepts
from analysis.report.wording import format_number
from annotation.hierarchy.tree import DISCHARGED

TITLES = {DIFFERENTIA: "Differentia arm", LABELS: "Label arm", EXPERTS: "Experts"}
ALPHAS = {
    "alpha": "Alpha per object",
    "alpha_in_tree": "Alpha with tree distance",
    "alpha_over_counts": "Alpha over counts (published)",
}
REFERENCES = {"experts": "the experts", "dataset": "the dataset's labels"}


def name_concepts(concepts: Concepts) -> dict[str, str]:
    """Each concept's label, with its id where two share one."""
    labels = {concept: concepts.label(concept) for concept in concepts.paths}
    uses = Counter(labels.values())
    names = {id: label if uses[label] == 1 else f"{label} ({id})" for id, label in labels.items()}
    return names | {DISCHARGED: "Discharged", "": "No majority"}


def say_number(number: float, interval: Interval | None) -> str:
    bounds = interval and f"{format_number(interval.low)} to {format_number(interval.high)}"
    return format_number(number) + (f" (95% interval {bounds})" if bounds else "")
