"""Background jobs: analyse a study, flag its participants, and match its regions."""

import tempfile
import uuid
from collections import defaultdict
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import asdict, replace
from pathlib import Path

import pandas as pd
from django.core.files.base import ContentFile
from django.core.files.storage import default_storage
from django.utils import timezone

from analysis.folder.export import get_image_readers, write_study_tables
from analysis.folder.reader import StudyFolder, read_study_folder
from analysis.label_sets import list_walk_labels
from analysis.matched_regions import match_image, publish_matched_regions
from analysis.methods.edits import read_edit_history
from analysis.methods.pipeline.replay import pin_edits
from analysis.methods.quality import QualityFlag, find_flags, flag_stray_regions
from analysis.methods.schema import TABLE_SCHEMAS
from analysis.methods.settings import AnalysisSettings, RegionMatching
from analysis.methods.tables import StudyTables
from analysis.methods.unchecked_proposals import flag_unchecked_proposals
from analysis.methods.walks.concepts import StudyConcepts
from analysis.methods.waves.objects import find_gold
from analysis.models import Result
from analysis.outputs import Outputs, make_outputs
from analysis.result_storage import describe_result, publish_result, replace_files
from analysis.results import count_pending_edits, find_version_to_revise
from analysis.versions import list_held_edits
from annotation.lexicon import load_lexicon
from annotation.recruitment.attention_checks import list_check_results
from annotation.recruitment.browsers import BROWSERS_FLAG
from annotation.recruitment.models import Participant, format_pseudonym
from annotation.recruitment.records import list_answer_records
from annotation.regions.proposals import list_proposals
from annotation.regions.sets import AnnotatedImage
from annotation.reviewing.drawings import find_changes, read_drawings, read_finished_answers
from annotation.reviewing.models import Flag
from annotation.studies.models import Study, Task
from annotation.task_types import load_task_type
from common.files import delete_stored_folder
from common.rows import MAX_VALUES, insert_rows
from common.tables import batched
from inference.open_vocabulary import refresh_label_runs
from jobs.runner import Attempt, ObsoleteError

ANSWER_COLUMNS = ["participant", "image", "answer", "seconds", "pasted", "options"]
WALK_COLUMNS = ["concept", "start"]


def analyse_study(attempt: Attempt, study_id: int, author: str = "", revise: bool = False) -> None:
    """Analyse a study and publish the outputs as a new version of its result.

    With `revise` they replace those of the latest version, whose people it keeps to: the changes
    must not shift under a researcher who is deciding on them while answers come in.
    """
    read_at = timezone.now()
    study = Study.objects.get(pk=study_id)
    revised = find_version_to_revise(study) if revise else None
    if revised and not count_pending_edits(revised):
        with attempt.finishing():
            return
    attempt.report_progress("Reading the answers")
    folder = _read_study(study)
    if revised:
        folder = replace(folder, tables=_keep_people_of(revised, folder.tables))
        read_at = revised.read_at
    folder = replace(folder, tables=_pin_imported_edits(study, folder))
    outputs = make_outputs(folder, attempt.report_progress)

    attempt.report_progress("Saving the result")
    walks = outputs.findings.everyone.walks
    walk_labels = list_walk_labels(study, walks) if walks else {}
    with _storing_files(study, outputs) as prefix:
        result = describe_result(study, folder.tables, outputs, read_at, prefix, author)
        publish_result(attempt, result, outputs.findings, walk_labels, revise=revise)
    refresh_label_runs(study)


def redraw_version(attempt: Attempt, study_id: int, version: int) -> None:
    """Analyse a superseded version's people again, with its settings and its labels' edits."""
    study = Study.objects.get(pk=study_id)
    old = study.results.filter(version=version).first()
    if old is None or old.erased or not count_pending_edits(old):
        raise ObsoleteError
    attempt.report_progress("Reading the answers")
    folder, held = _read_study(study), list_held_edits(old)
    edits = {
        name: table[table["number"].isin(held)].reset_index(drop=True)
        for name, table in folder.tables.select_filled(("overrides", "override_images")).items()
    }
    folder = replace(
        folder,
        tables=replace(_keep_people_of(old, folder.tables), **edits),
        settings=_restore_settings(folder, old),
    )
    outputs = make_outputs(folder, attempt.report_progress)

    attempt.report_progress("Saving the result")
    with _storing_files(study, outputs) as prefix:
        result = describe_result(study, folder.tables, outputs, old.read_at, prefix, old.author)
        replace_files(attempt, version, result, outputs.findings)


def flag_participants(attempt: Attempt, study_id: int) -> None:
    """Replace a study's quality flags, comparing each participant with their population and arm.

    Excluded participants stay in the comparison, so that a decision changes nobody's flags.
    """
    study = Study.objects.get(pk=study_id)
    attempt.report_progress("Reading the answers")
    participants = Participant.objects.filter(population__study=study)
    ended = (Participant.State.COMPLETED, Participant.State.FAILED_CHECKS)
    # A walk takes longer than picking a label, so each arm is compared only with itself.
    peers = defaultdict(list)
    finished = participants.filter(state__in=ended).order_by("pk")
    columns = ("population__is_expert", "population", "claim__slot__arm")
    for pk, *group in finished.values_list("pk", *columns):
        peers[tuple(group)].append(pk)
    answers = {task.kind: _read_task_answers(task) for task in study.tasks.all()}
    attempt.report_progress("Comparing participants")
    flags = list(_flag_failed_checks(study))
    concepts, gold = _read_gold(study, answers)
    for (is_expert, *_), ids in peers.items():
        peer_answers = {kind: rows[rows["participant"].isin(ids)] for kind, rows in answers.items()}
        # The gold is the experts' own answers, so it would vouch for them.
        found = find_flags(peer_answers, study.seed, concepts, {} if is_expert else gold)
        flags += [
            Flag(participant_id=int(flag.participant), kind=flag.kind, evidence=flag.evidence)
            for flag in (*found, *_flag_regions(study, ids))
        ]
    _replace_flags(attempt, study, flags)


def match_objects(attempt: Attempt, study_id: int) -> None:
    """Match the regions that counted participants drew, and publish a new region set.

    Researchers' decisions on earlier versions are carried over.
    """
    read_at = timezone.now()
    study = Study.objects.get(pk=study_id)
    matching = RegionMatching(**study.plan.get("matching", {}))
    attempt.report_progress("Reading the answers")
    counted = Participant.objects.filter(population__study=study, claim__counted=True)
    roles = dict(counted.values_list("pk", "role"))
    answers, proposals = read_finished_answers(study, roles), list_proposals(study.pk)
    annotated: list[AnnotatedImage] = []
    for image in study.images.order_by("name"):
        if image.pk in answers:
            attempt.report_progress("Matching regions", len(annotated), len(answers))
            annotated.append(match_image(image, answers[image.pk], proposals[image.pk], matching))
    publish_matched_regions(
        attempt,
        study,
        annotated,
        read_at,
        simulated=Participant.Role.SIMULATED in roles.values(),
        detector=study.region_set.detector if study.region_set else "",
        people=sorted(roles),
        settings=asdict(matching),
    )


def _replace_flags(attempt: Attempt, study: Study, flags: list[Flag]) -> None:
    flagged = sorted({flag.participant_id for flag in flags})
    # Evidence quotes answers, so none may be written of someone who has left meanwhile. Only the
    # flagged are locked, since a lock would hold up anyone who is answering.
    remaining = Participant.objects.exclude(state=Participant.State.WITHDRAWN).select_for_update()
    with attempt.finishing():
        old_flags = Flag.objects.filter(participant__population__study=study)
        # That flag is written when a second browser enters, and not by this job.
        old_flags.exclude(kind=BROWSERS_FLAG).delete()
        kept = {
            pk
            for ids in batched(flagged, MAX_VALUES)
            for pk in remaining.filter(pk__in=ids).values_list("pk", flat=True)
        }
        rows = ((f.participant_id, f.kind, f.evidence) for f in flags if f.participant_id in kept)
        insert_rows(Flag, ("participant_id", "kind", "evidence"), rows)


def _read_study(study: Study) -> StudyFolder:
    """Return the study by way of its export, so that `analyze` on a download gives the same."""
    with tempfile.TemporaryDirectory() as scratch:
        write_study_tables(study, Path(scratch))
        folder = read_study_folder(Path(scratch))
    size = "file" if study.region_set else "thumbnail"
    return replace(folder, pictures=get_image_readers(study, size))


@contextmanager
def _storing_files(study: Study, outputs: Outputs) -> Iterator[str]:
    """Store the files in a new folder, which stays only if the block gives it to a version."""
    prefix = f"results/{study.pk}/{uuid.uuid4().hex}"
    files = outputs.stored_files | {Result.BODY: outputs.dashboard_body.encode()}
    try:
        for name, content in files.items():
            default_storage.save(f"{prefix}/{name}", ContentFile(content))
        yield prefix
    finally:
        if not study.results.filter(folder=prefix).exists():
            delete_stored_folder(prefix)


def _keep_people_of(result: Result, tables: StudyTables) -> StudyTables:
    """Return the tables with just a version's people counted: no newcomers, no later exclusions."""
    participants = tables.participants
    is_own = participants["participant"].isin(set(map(format_pseudonym, result.people)))
    newcomers = set(participants["participant"][~is_own & (participants["status"] == "counted")])
    status = participants["status"].mask(
        is_own & (participants["status"] != "withdrawn"), "counted"
    )
    tables = replace(tables, participants=participants.assign(status=status))
    kept = {
        name: table[~table["participant"].isin(newcomers)].reset_index(drop=True)
        for name, table in tables.select_filled(TABLE_SCHEMAS).items()
        if "participant" in table
    }
    return replace(tables, **kept)


def _restore_settings(folder: StudyFolder, result: Result) -> AnalysisSettings:
    """Return the folder's settings with the method and the cleaning that a version had."""
    return replace(folder.settings, **{key: result.settings[key] for key in ("method", "cleaning")})


def _pin_imported_edits(study: Study, folder: StudyFolder) -> StudyTables:
    """Pin edits that were imported without their images, under the first version's settings."""
    first = study.results.last()
    settings = _restore_settings(folder, first) if first else folder.settings
    tables = pin_edits(folder.tables, settings, load_lexicon)
    unpinned = set(tables.override_images["number"]) - set(folder.tables.override_images["number"])
    for edit in read_edit_history(tables):
        if edit.number in unpinned:
            override = study.overrides.filter(number=edit.number)
            override.update(source=sorted(edit.source or ()), target=sorted(edit.target))
    return tables


def _read_task_answers(task: Task) -> pd.DataFrame:
    task_type = load_task_type(task)
    rows = [
        (
            record.participant,
            f"{record.image}#{record.object}",
            task_type.comparison_key(record.value),
            record.milliseconds / 1000,
            "pasted" in record.value,
            [task_type.comparison_key({"label": o}) for o in record.value.get("options", ())],
            *(record.value.get(column) or "" for column in WALK_COLUMNS),
        )
        for record in list_answer_records(task)
        if task_type.is_final(record.value)
    ]
    table = pd.DataFrame(rows, columns=[*ANSWER_COLUMNS, *WALK_COLUMNS])
    return table.astype({"seconds": float, "pasted": bool})


def _read_gold(
    study: Study, answers: Mapping[str, pd.DataFrame]
) -> tuple[StudyConcepts | None, dict[str, str]]:
    """Return a walk study's concepts, and those on which its counted experts agree, by object."""
    if "walk" not in answers:
        return None, {}
    concepts, walks = StudyConcepts.from_tree(study.require_tree()), answers["walk"]
    counted = Participant.objects.filter(population__study=study, claim__counted=True)
    experts = counted.filter(population__is_expert=True).values_list("pk", flat=True)
    judged = walks[walks["participant"].isin(list(experts))].rename(columns={"image": "key"})
    return concepts, find_gold(judged, (), concepts)


def _flag_failed_checks(study: Study) -> Iterator[Flag]:
    for participant, results in list_check_results(study).items():
        if failed := [result for result in results if not result.passed]:
            answers = ", ".join(f"“{check.answer}” in {check.task}" for check in failed)
            evidence = f"Failed {len(failed)} of {len(results)} attention checks: {answers}."
            yield Flag(participant_id=participant, kind="checks", evidence=evidence)


def _flag_regions(study: Study, people: list[int]) -> Iterator[QualityFlag]:
    if drawings := read_drawings(study, people):
        yield from flag_stray_regions(
            {pk: [shape.box for shape in shapes] for pk, shapes in own.items()}
            for own in drawings.values()
        )
        yield from flag_unchecked_proposals(find_changes(study, drawings))
