"""The job that reads a population's answers so far, and deals its next wave."""

import math
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import asdict, replace
from pathlib import Path

import pandas as pd
from django.db.models import Max
from django.utils import timezone

from analysis.folder.export import write_study_tables
from analysis.folder.reader import read_study_folder
from analysis.methods.differences.votes import count_votes
from analysis.methods.edits import read_edit_history, resolve_undos
from analysis.methods.forecast.more import forecast_more
from analysis.methods.pipeline.context import StudyContext
from analysis.methods.tables import filter_participants, tabulate_participants
from analysis.methods.waves import dealing, needs
from analysis.methods.waves.comparison import add_comparison
from analysis.methods.waves.objects import deal_objects
from analysis.waves.design import fill_reserve
from analysis.waves.images import StudyImages
from analysis.waves.objects import StudyObjects
from analysis.waves.schedule import count_new_people, is_running_low
from annotation.designs.base import MAX_PEOPLE
from annotation.lexicon import load_lexicon
from annotation.recruitment.claims import count_places_left, lock_population
from annotation.recruitment.models import format_pseudonym
from annotation.recruitment.spending import measure_spending
from annotation.studies.dealings import (
    FIXED,
    BatchWriter,
    DealtBatch,
    append_batches,
    list_dealings,
    replace_batches,
    write_dealt_batches,
)
from annotation.studies.models import Assessment, Population, Study
from jobs.runner import Attempt, ObsoleteError


def deal_wave(attempt: Attempt, population_id: int) -> None:
    """Record what a population's counted answers settle, and deal a wave if one is due, as a job.

    Every step leaves the slots whole, so the job may stop anywhere or run twice at once.
    """
    population = Population.objects.select_related("study").get(pk=population_id)
    deal = _deal_objects if population.study.is_walk_in_waves else _deal_categories
    deal(attempt, population)


def _deal_objects(attempt: Attempt, population: Population) -> None:
    """Add slots for a walk's objects in doubt. It has no reserve, whose answers would be wasted."""
    study, read_at = population.study, timezone.now()
    assert study.design is not None
    attempt.report_progress("Reading the answers")
    objects, dealings = StudyObjects.read(population), list_dealings(population)
    # Before the answers, or whoever finishes in between would be in neither.
    last = dealings.aggregate(slot=Max("slot__number"), wave=Max("wave"))
    pending = objects.name_batches(dealings.exclude(slot__claims__counted=True))
    answers = objects.assess(population)
    states = answers.states.value_counts().to_dict()
    assessment = Assessment(
        population=population,
        read_at=read_at,
        people=answers.people,
        answers=answers.answers,
        settled=states.pop("settled", 0),
        open_categories={},
        open_objects=states,
        forecast={"people": math.ceil(answers.answers_wanted / study.design["pictures"])},
    )
    if not _record_assessment(attempt, assessment, is_finished=not answers.answers_wanted):
        return
    spending = measure_spending(population)
    assert spending is not None
    # Half of the money at a time, so that the rest can go to what is still in doubt after that.
    affordable = math.ceil((spending.count_payable(MAX_PEOPLE) - len(pending)) / 2)
    people = min(study.design["wave_size"], affordable)
    if people > 0 and answers.answers_wanted and is_running_low(population):
        attempt.report_progress("Dealing the batches")
        batches = deal_objects(
            answers, people, study.design["pictures"], pending=pending, fills=True, seed=study.seed
        )
        dealt = objects.identify_batches(batches, last["wave"] + 1)
        _write_wave(attempt, assessment, dealt, append_batches, after=last["slot"])


def _deal_categories(attempt: Attempt, population: Population) -> None:
    study, read_at = population.study, timezone.now()
    assert study.design is not None
    fill_reserve(population)
    attempt.report_progress("Reading the answers")
    images = StudyImages(study, study.design["pictures"])
    # Before the answers, or whoever finishes in between would be in neither.
    fixed = list_dealings(population).filter(FIXED)
    pending = list(fixed.exclude(slot__claims__counted=True).values_list("images", flat=True))
    *tables, members = _read_answers(study)
    grouping, names = (t[t["participant"].isin(members[population.name])] for t in tables)
    own = answers = needs.assess_answers(
        images.table, grouping, names, per_category=images.per_category, seed=study.seed
    )
    if len(members) > 1:
        votes = count_votes(images.table, tables[0], tables[1], members)
        answers = add_comparison({population.name: own}, votes)[population.name]
    unsettled = answers.doubts[answers.doubts != "settled"]
    assessment = Assessment(
        population=population,
        read_at=read_at,
        people=answers.people,
        settled=len(answers.doubts) - len(unsettled),
        open_categories=unsettled.to_dict(),
        open_comparisons=answers.open_comparisons,
    )
    if not _record_assessment(attempt, assessment, is_finished=bool(answers.is_finished)):
        return
    population.refresh_from_db()
    people = min(study.design["wave_size"], count_places_left(population) - len(pending))
    if people > 0 and is_running_low(population):
        attempt.report_progress("Dealing the batches")
        batches = dealing.deal_wave(
            answers,
            people,
            pending=images.name_batches(pending),
            batch_size=images.batch_size,
            embeddings=images.embeddings,
            seed=study.seed,
        )
        # A wave that nobody came to gives up its number with its slots.
        wave = fixed.aggregate(last=Max("wave"))["last"] + 1
        _write_wave(attempt, assessment, images.identify_batches(batches, wave), replace_batches)
    # A forecast takes as long as two waves, and must not hold up one that is due.
    is_overtaken = count_new_people(population, read_at) and is_running_low(population)
    if not is_overtaken and not own.is_settled:
        attempt.report_progress("Simulating more people")
        more = forecast_more(own, grouping, names, batch_size=images.batch_size, seed=study.seed)
        if more and any(not need.is_optional for need in answers.comparing):
            # The comparison goes on when the categories are settled.
            more = replace(more, people_used=more.people)
        assessment.forecast = more and asdict(more) | {"sentence": more.sentence}
        with attempt.finishing():
            assessment.save(update_fields=["forecast"])


def _read_answers(study: Study) -> tuple[pd.DataFrame, pd.DataFrame, dict[str, pd.Index]]:
    """Return the counted people's sortings and cleaned names, and who is in each population."""
    # Through the export and its reader, as the analysis goes.
    with tempfile.TemporaryDirectory() as scratch:
        write_study_tables(study, Path(scratch))
        folder = read_study_folder(Path(scratch))
    people = tabulate_participants(folder.tables)
    people = people[people["status"] == "counted"]
    members = {
        population.name: people.index.intersection(
            list(map(format_pseudonym, population.participants.values_list("pk", flat=True)))
        )
        for population in study.populations.all()
    }
    tables = filter_participants(folder.tables, people.index)
    context = StudyContext(tables, people, folder.settings, load_lexicon)
    edits = resolve_undos(read_edit_history(tables))
    return tables.grouping, context.clean_names(tables.naming, edits), members


def _record_assessment(attempt: Attempt, assessment: Assessment, *, is_finished: bool) -> bool:
    """Save an assessment and return True, unless a job that read later answers has saved one."""
    with attempt.writing():
        population = lock_population(assessment.population_id)
        if population.assessments.filter(read_at__gt=assessment.read_at).exists():
            return False
        Population.objects.filter(pk=population.pk).update(settled=is_finished)
        assessment.save()
        return True


def _write_wave(
    attempt: Attempt,
    assessment: Assessment,
    batches: Sequence[DealtBatch],
    write: BatchWriter,
    after: int = -1,
) -> None:
    @contextmanager
    def unless_overtaken() -> Iterator[None]:
        with attempt.writing():
            population = lock_population(assessment.population_id)
            if population.assessments.filter(pk__gt=assessment.pk).exists():
                raise ObsoleteError
            yield

    write_dealt_batches(assessment.population, batches, write, unless_overtaken, after)
