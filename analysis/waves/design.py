"""Designing a study in waves: its sample, its first wave, and an even reserve behind that.

The reserve has a slot for everyone whom the budget can pay, so that nobody waits for a job. A walk
has none, since a further even answer would mostly go to an object that is settled.
"""

import random
from collections.abc import Iterator, Sequence
from contextlib import nullcontext

from analysis.design import describe_copies, list_distinct_images
from analysis.forecasts import list_comparison_powers
from analysis.methods import subset
from analysis.methods.waves.objects import deal_first_wave
from analysis.methods.waves.plan import plan_waves
from analysis.shortlists import choose_shortlists, save_shortlists
from analysis.waves.images import StudyImages
from analysis.waves.objects import StudyObjects
from annotation.designs.crt import set_tasks
from annotation.designs.experts import deal_expert_batches
from annotation.designs.walk import Walk
from annotation.designs.walk_objects import check_walk_count
from annotation.designs.walk_routes import Router
from annotation.designs.walk_waves import price_design, size_waves
from annotation.designs.waves import Waves
from annotation.recruitment.claims import lock_population
from annotation.recruitment.costs import price_per_person
from annotation.studies.dealings import (
    DealtBatch,
    append_batches,
    list_dealings,
    write_dealt_batches,
)
from annotation.studies.design_jobs import DraftWriter
from annotation.studies.even_share import count_even_share
from annotation.studies.models import Dealing, Population, Study
from annotation.studies.slots import clear_slots, insert_items, set_images
from jobs.runner import Attempt


def design_waves(attempt: Attempt, study_id: int) -> None:
    """Size a study in waves, draw its images and deal the slots that it begins with, as a job."""
    writer = DraftWriter(attempt, study_id)
    design = _design_sortings if writer.study.kind == Study.Kind.WAVES else _design_walks
    design(writer)


def _design_walks(writer: DraftWriter) -> None:
    study, kind = writer.study, Walk(writer.study)
    writer.attempt.report_progress("Choosing the objects")
    with writer.writing():
        kind.follow_regions()
    plan = kind.read_plan()
    stimuli, notes = kind.sample_objects(plan, random.Random(study.seed))
    check_walk_count(plan, len(stimuli), study.crowd.count())
    sizes = size_waves(len(stimuli), plan.objects_per_person, plan.observations)
    objects, router = StudyObjects(study, stimuli), Router(study, plan, stimuli)
    router.start_guessing()
    routes = router.plan_routes()
    first_wave = deal_first_wave(
        objects.keys.values(), sizes.pictures, plan.observations, study.seed
    )
    crowd = objects.identify_batches(first_wave, Dealing.FIRST)
    with writer.writing():
        clear_slots(study)
    set_images(study, {stimulus.image for stimulus in stimuli}, writer.writing)
    _add_slots(writer, list(study.crowd), crowd)
    for population in study.populations.filter(is_expert=True):
        for number, batch in enumerate(deal_expert_batches(stimuli, plan, study.seed)):
            with writer.writing():
                slot = population.slots.create(number=number, arm=batch.arm)
                insert_items(study, {slot.pk: batch.stimuli})
    with writer.finishing():
        routes.save(study)
        study.refresh_from_db(fields=["assumptions"])
        study.design = kind.describe_design(plan, stimuli, notes) | routes.design
        study.design |= {
            # The wave's blocks may each have taken one person more than their share.
            "proposed_people": max(sizes.proposed, len(crowd)),
            "usable_people": max(sizes.most, len(crowd)),
            "pictures": sizes.pictures,
            "first_wave": len(crowd),
            "wave_size": sizes.wave_size,
            "confidence": plan.confidence,
            "most_observations": plan.observations,
            "even_share": count_even_share(len(stimuli)),
        }
        Study.objects.filter(pk=study.pk).update(design=price_design(study))


def _add_slots(
    writer: DraftWriter, populations: Sequence[Population], batches: Sequence[DealtBatch]
) -> None:
    def report(earlier: int) -> Iterator[DealtBatch]:
        for done, batch in enumerate(batches, earlier * len(batches)):
            writer.report_saving(done, len(populations) * len(batches))
            yield batch

    for earlier, population in enumerate(populations):
        write_dealt_batches(population, report(earlier), append_batches, writer.writing)


def _design_sortings(writer: DraftWriter) -> None:
    study, attempt = writer.study, writer.attempt
    kind, populations = Waves(study), list(study.populations.all())
    attempt.report_progress("Choosing the images")
    proposal = kind.propose(kind.read_plan(), len(populations))
    plan, pool = proposal.plan, list_distinct_images(study.require_dataset())
    assert plan.people and plan.pictures and plan.images_per_category
    sample = {
        name: subset.sample_names(pool[name], plan.images_per_category, (study.seed, name))
        for name in proposal.sizes
    }
    with writer.writing():
        set_tasks(Study.objects.get(pk=study.pk), plan.tasks)
        clear_slots(study)
    set_images(study, {int(pk) for ids in sample.values() for pk in ids}, writer.writing)

    attempt.report_progress("Dealing the batches")
    images = StudyImages(study, plan.pictures)
    sizes = plan_waves([len(ids) for ids in sample.values()], plan.people, images.batch_size)
    batches = images.deal_evenly(sizes.first_wave, Dealing.FIRST)
    dealt = [batch.images for batch in batches]
    batches += images.deal_evenly(plan.people - len(batches), Dealing.RESERVE, dealt)
    _add_slots(writer, populations, batches)
    design = {
        "categories": len(sample),
        "images": len(images.table),
        "images_per_category": plan.images_per_category,
        "pictures": len(batches[0].images),
        "participants": plan.people,
        "first_wave": sizes.first_wave,
        "wave_size": sizes.wave_size,
        "price": float(price_per_person(proposal.cost.reward, proposal.cost.assumptions.fee)),
        "notes": [*describe_copies(study.require_dataset(), pool), *proposal.notes],
    }
    design |= {key: p for key, p in list_comparison_powers(proposal).items() if p is not None}
    shortlists = choose_shortlists(study, sample)
    with writer.finishing():
        save_shortlists(study, shortlists)
        Study.objects.filter(pk=study.pk).update(design=design)


def fill_reserve(population: Population) -> None:
    """Add even slots until the population has one for each participant of the design."""
    study = population.study
    assert study.design is not None
    dealt = list(list_dealings(population).values_list("images", flat=True))
    if (missing := study.design["participants"] - len(dealt)) < 1:
        return
    images = StudyImages(study, study.design["pictures"])
    batches = images.deal_evenly(missing, Dealing.RESERVE, dealt)
    write_dealt_batches(
        population,
        batches,
        append_batches,
        lambda: nullcontext(lock_population(population.pk)),
        after=len(dealt) - 1,
    )
