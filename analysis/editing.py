"""Recording a researcher's edits, each of which asks for a new version of the result."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict

from django.db import transaction
from django.db.models import Max

from analysis.methods.edits import Edit, apply_edits, read_edits
from analysis.methods.errors import AnalysisError
from analysis.models import Override, Result
from analysis.versions import start_analysis
from annotation.hierarchy.tree import DISCHARGED
from annotation.studies.models import LabelSet, Study
from jobs.models import Job


@transaction.atomic
def record_edits(
    study: Study, author: str, population: str, action: str, changes: Sequence[tuple[str, str]]
) -> Job:
    """Add an edit for each subject and value, and make a new version that holds them."""
    Study.objects.select_for_update(no_key=True).get(pk=study.pk)
    if not changes:
        raise AnalysisError("Nothing was chosen, so nothing has changed.")
    if population and not study.populations.filter(name=population).exists():
        raise AnalysisError(f"The study has no population “{population[:100]}”.")
    if any("\0" in subject for subject, _ in changes):
        raise AnalysisError("What is to be changed holds a NUL character, which no answer does.")
    last = study.overrides.aggregate(last=Max("number"))["last"] or 0
    label_set = find_label_set(study, population)
    labels = list_current_labels(label_set) if label_set else {}
    edits = [
        Edit(number, action, subject, _spell(action, subject, value, labels), population, author)
        for number, (subject, value) in enumerate(changes, last + 1)
    ]
    _check_subjects(study, label_set, labels, edits)
    Override.objects.bulk_create(Override(study=study, **asdict(edit)) for edit in edits)
    return start_analysis(study, author)


def _spell(action: str, subject: str, value: str, labels: Mapping[str, str]) -> str:
    """A phone capitalises what is typed, and "Orange" must still join "orange"."""
    value = " ".join(value.split())
    others = {label.casefold(): label for label in labels.values() if label != subject}
    return others.get(value.casefold(), value) if action in ("move", "rename") else value


def _check_subjects(
    study: Study, label_set: LabelSet | None, labels: Mapping[str, str], edits: Sequence[Edit]
) -> None:
    known = {
        "move": labels.keys(),
        "rename": set(labels.values()),
        "undo": {str(edit.number) for edit in list_edits(study)},
    }
    if edits[0].action == "settle":
        placed = label_set.labels.select_related("image", "region") if label_set else ()
        known["settle"] = {label.subject for label in placed}
        concepts = {DISCHARGED, *(concept.id for concept in study.require_tree())}
        if strange := {edit.value for edit in edits} - concepts:
            raise AnalysisError(f"The hierarchy has no concept “{min(strange)}”.")
    for edit in edits:
        if edit.action in known and edit.subject not in known[edit.action]:
            raise AnalysisError(f"“{edit.subject}” is not there any more. Look at the page again.")
        if edit.action == "clusters" and int(edit.value or 1) > len(labels):
            raise AnalysisError(f"There can be at most {len(labels)} clusters, one for each image.")


def list_edits(study: Study) -> tuple[Edit, ...]:
    return read_edits(asdict(override.edit) for override in study.overrides.all())


def find_label_set(study: Study, population: str) -> LabelSet | None:
    return study.label_sets.filter(population=population, variant="").order_by("version").last()


def list_current_labels(label_set: LabelSet) -> dict[str, str]:
    """Each image's label, with the moves and renames that are still waiting for their version."""
    published = Result.objects.get(study=label_set.study, version=label_set.version)
    waiting = [
        edit
        for edit in list_edits(label_set.study)
        if edit.number > published.last_edit and edit.population == label_set.population
    ]
    return apply_edits(dict(label_set.labels.values_list("image__name", "text")), waiting)[0]
