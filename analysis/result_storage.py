"""Save an analysis's outputs as a new version of the result, or in place of a version's."""

import json
from collections import defaultdict
from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from copy import copy
from dataclasses import asdict
from datetime import datetime
from functools import partial

from analysis.erasure import scrub_results
from analysis.label_rows import LabelRow, compare_labels, staging_labels
from analysis.locks import lock_results
from analysis.methods.edits import ImageLabel, is_edit_caveat
from analysis.methods.pipeline import Findings, PopulationFindings
from analysis.methods.proposed_changes import ProposedLabels
from analysis.methods.tables import StudyTables
from analysis.models import LabelSetBasis, Result
from analysis.outputs import Outputs
from analysis.results import count_pending_edits, start_redraw, start_revision
from analysis.reviews import last_edit_number, list_label_rows
from analysis.versions import (
    Write,
    discard_files,
    list_dependants,
    list_label_sets,
    prepare_retirement,
)
from annotation.recruitment.models import parse_pseudonym
from annotation.studies.models import LabelSet, Study
from common.bulk import write_step
from jobs.runner import Attempt, ObsoleteError
from jobs.staging import publish


def describe_result(
    study: Study, tables: StudyTables, outputs: Outputs, read_at: datetime, folder: str, author: str
) -> Result:
    """Return the unsaved row of an analysis whose files are in `folder`. It has no version yet."""
    findings, populations = outputs.findings, _list_populations(outputs.findings)
    counted = tables.participants["participant"][tables.participants["status"] == "counted"]
    return Result(
        study=study,
        folder=folder,
        author=author,
        files=sorted([*outputs.stored_files, *outputs.pdfs]),
        settings=asdict(findings.settings),
        summary=outputs.summary,
        settling={
            name: asdict(population.clusters.settling)
            for name, population in populations.items()
            if (name or len(populations) == 1)
            if population.clusters and population.clusters.settling
        },
        idle_edits={
            name: list(filter(is_edit_caveat, population.caveats))
            for name, population in populations.items()
        },
        last_edit=int(max(tables.overrides["number"], default=0)),
        participants=findings.everyone.participants,
        people=list(map(parse_pseudonym, counted)),
        simulated=findings.inputs.simulated_participants > 0,
        read_at=read_at,
    )


def publish_result(
    attempt: Attempt,
    result: Result,
    findings: Findings,
    walk_labels: Mapping[str, Sequence[LabelRow]],
    *,
    revise: bool,
) -> None:
    """Finish a job by saving a result and its label sets, which all appear at once.

    With `revise` it takes the place of the latest version, if it differs from that in edits alone.
    """
    study = result.study
    with lock_results(study):
        latest = study.results.first()
        # A job that began later has seen all that this one saw, and has already published.
        # Revisions of one version differ only in their edits.
        if latest and (latest.read_at, latest.last_edit) > (result.read_at, result.last_edit):
            with attempt.finishing():
                return
        is_saved = False
        while not is_saved:
            is_saved = _save(attempt, copy(result), latest, findings, walk_labels, revise)
        # Someone may have been erased since the answers were read.
        scrub_results(study)


def replace_files(attempt: Attempt, version: int, result: Result, findings: Findings) -> None:
    """Finish a job by giving a superseded version these files, if they describe its labels."""
    study = result.study
    with lock_results(study):
        old = study.results.filter(version=version).first()
        if not (old and _is_same_analysis(old, result, _list_proposals(findings), exact=True)):
            raise ObsoleteError
        result.pk, result.version, result.author = old.pk, old.version, old.author
        bases = LabelSetBasis.objects.filter(label_set__in=list_label_sets(old))
        result.last_edit = max(bases.values_list("last_edit", flat=True))
        with attempt.finishing():
            result.save()
            discard_files(study, old.folder, old.files)
        scrub_results(study)


def _save(
    attempt: Attempt,
    result: Result,
    latest: Result | None,
    findings: Findings,
    walk_labels: Mapping[str, Sequence[LabelRow]],
    revise: bool,
) -> bool:
    """Prepare the writes and make them, unless `latest` has meanwhile come into or out of use."""
    study, in_use = result.study, bool(latest and list_dependants(latest))
    proposals = _list_proposals(findings)
    writes: list[Write] = [result.save]
    may_revise = latest and revise and latest.is_revisable()
    if latest and may_revise and _is_same_analysis(latest, result, proposals, exact=in_use):
        result.pk, result.version, result.author = latest.pk, latest.version, latest.author
        writes.append(partial(discard_files, study, latest.folder, latest.files))
    else:
        result.version = latest.version + 1 if latest else 1
        if revise and (edit := study.overrides.filter(number=result.last_edit).first()):
            result.author = edit.author
        if latest:
            writes += [partial(start_redraw, latest)] if in_use else prepare_retirement(latest)
    pooled = ["", *(name for name, own in findings.populations.items() if own is findings.everyone)]
    # Edits may have been made since the answers were read.
    last_edit = last_edit_number(study)
    with ExitStack() as staged:
        for name, proposed in proposals.items():
            basis = LabelSetBasis(
                label_set=_find_label_set(result, population=name),
                # As it is read back, so that it can be compared with the stored one.
                proposed=json.loads(json.dumps(proposed.to_json())),
                populations=[name] if name else sorted(pooled),
                last_edit=last_edit,
            )
            rows = list_label_rows(basis, last_edit)
            writes.append(_prepare_rows(attempt, staged, basis.label_set, rows))
            writes += _prepare_basis(basis)
        for variant, labels in walk_labels.items():
            label_set = _find_label_set(result, variant=variant)
            writes.append(_prepare_rows(attempt, staged, label_set, labels))
        with write_step():
            if in_use != bool(latest and list_dependants(latest)):
                return False
            with attempt.finishing():
                for write in writes:
                    write()
                if count_pending_edits(result):
                    start_revision(study)
    return True


def _find_label_set(result: Result, population: str = "", variant: str = "") -> LabelSet:
    """Return one of a version's label sets, or else a new one that is not saved yet."""
    key = {"version": result.version, "population": population, "variant": variant}
    stored = result.study.label_sets.filter(**key).first()
    return stored or LabelSet(study=result.study, simulated=result.simulated, **key)


def _prepare_rows(
    attempt: Attempt, staged: ExitStack, label_set: LabelSet, rows: Sequence[LabelRow]
) -> Write:
    """Return the write after which a label set shows these rows. A new one's are staged now."""
    if label_set.pk:
        return compare_labels(label_set, rows).write
    staged.enter_context(staging_labels(label_set, rows, attempt))
    return partial(publish, label_set)


def _prepare_basis(basis: LabelSetBasis) -> list[Write]:
    """Return the writes that store a basis. It can have megabytes, so a staged one is saved now."""
    if basis.label_set.hidden:
        basis.save()
        return []
    if not (stored := LabelSetBasis.objects.filter(label_set=basis.label_set).first()):
        return [basis.save]
    basis.pk, fields = stored.pk, ("proposed", "populations", "after_edit", "last_edit")
    changed = [name for name in fields if getattr(basis, name) != getattr(stored, name)]
    return [partial(basis.save, update_fields=changed)]


def _list_populations(findings: Findings) -> dict[str, PopulationFindings]:
    """Return the pooled findings as "", and those of each population that is not everybody."""
    return {"": findings.everyone} | findings.separate_populations


def _list_proposals(findings: Findings) -> dict[str, ProposedLabels]:
    return {
        name: population.review.proposed
        for name, population in _list_populations(findings).items()
        if population.review
    }


def _is_same_analysis(
    old: Result, new: Result, proposals: Mapping[str, ProposedLabels], *, exact: bool
) -> bool:
    """Return whether two results have the same people, settings and clusters.

    With `exact`, as for labels that something is built on, those must be the same to the letter.
    """
    settings = [{key: r.settings.get(key) for key in ("method", "cleaning")} for r in (old, new)]
    if old.erased or set(old.people) != set(new.people) or settings[0] != settings[1]:
        return False
    if old.study.kind == Study.Kind.WALK:
        return not exact
    label_sets = list_label_sets(old)
    if set(label_sets.values_list("population", flat=True)) != proposals.keys():
        return False
    for population, after in proposals.items():
        basis = LabelSetBasis.objects.filter(label_set__in=label_sets.filter(population=population))
        if not (stored := basis.first()):
            return False
        before = ProposedLabels.from_json(stored.proposed)
        if exact:
            is_same = before.labels == after.labels and not before.legacy
        elif before.legacy:
            is_same = before.labels.keys() == after.labels.keys()
        else:
            is_same = _list_clusters(before.labels) == _list_clusters(after.labels)
        if not is_same:
            return False
    return True


def _list_clusters(labels: Mapping[str, ImageLabel]) -> set[frozenset[str]]:
    clusters = defaultdict(set)
    for image, label in labels.items():
        clusters[label.text].add(image)
    return set(map(frozenset, clusters.values()))
