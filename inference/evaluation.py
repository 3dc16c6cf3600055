"""Evaluating a model on a study's images, as a sharded job."""

import json
from collections.abc import Callable, Container, Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, nullcontext
from dataclasses import asdict, astuple
from typing import Any

from django.db import transaction
from django.db.models import Count, F, Q, QuerySet
from django.utils import timezone

from accounts.audit import record_event
from accounts.models import User
from annotation.datasets.models import Image
from annotation.lexicon import load_lexicon
from annotation.studies.models import Study
from common.bulk import insert_in_steps
from common.tables import batched
from inference.catalog import require_model_workers
from inference.class_matching import ModelClass, correct_matches, parse_class_list
from inference.errors import ModelError
from inference.models import Evaluation, Prediction, SavedModel
from inference.participants.workload import read_shortlists
from inference.people_labels import find_saved_class_images
from inference.prediction import (
    HELD_OUT_SUFFIX,
    ClassMatches,
    match_network_classes,
    match_own_classes,
    predict_categories,
)
from inference.prompts import clean_template, make_prompt_refusal, require_choice
from inference.provenance import exclude_trained
from inference.registry import check_model_name, load_network
from inference.sources import DIGEST_LENGTH, file_digest, stored_source
from inference.vocabularies import check_language
from jobs.models import Job
from jobs.queue import start_job
from jobs.runner import Attempt
from jobs.shards import run_shards
from jobs.staging import discard, publish, staging

ASKING_JOB = "evaluate_open_vocabulary"
IMAGES_PER_SHARD = 512
MAX_CORRECTION_WORDS = 100

Corrections = dict[str, list[str] | None]


def start_evaluation(
    study: Study,
    model: str,
    *,
    exact: bool = False,
    corrections: Corrections | None = None,
    template: str = "",
    language: str = "",
) -> Job:
    """Queue an evaluation of a model on a study's images.

    `corrections` are added to those of this model's last run. None for a category takes its
    correction back. An open-vocabulary model is asked by `template`, with the categories' names
    in `language`.
    """
    require_launched(study)
    study.require_dataset().require_images()
    info, title = check_model_name(model, study.team_id), f"Run {model} on {study}"
    if info and info.kind == "open-vocabulary":
        require_model_workers()
        require_choice(info.name, study.categories.count())
        check_language(study, language)
        title += f", by the names in “{language}”" * bool(language)
        asking = {"exact": exact, "template": clean_template(template), "language": language}
        return start_job(ASKING_JOB, study, title, study_id=study.pk, model=info.name, **asking)
    if template or language:
        raise make_prompt_refusal(model)
    arguments = {"model": model, "exact": exact, "corrections": corrections or {}}
    return start_job("evaluate_model", study, title, study_id=study.pk, **arguments)


@transaction.atomic
def start_evaluations(study: Study, models: Iterable[str], *, exact: bool = False) -> list[Job]:
    """Queue an evaluation of each timm model, or of none if any is refused."""
    return [start_evaluation(study, model, exact=exact) for model in models]


def annotate_accuracy(evaluations: QuerySet[Evaluation]) -> QuerySet[Evaluation]:
    """Annotate the number of `images`, and of those that are `right` by the dataset's labels."""
    right = Q(predictions__category=F("predictions__image__category"))
    counts = {"images": Count("predictions"), "right": Count("predictions", filter=right)}
    return evaluations.annotate(**counts).defer("classes").order_by("model")


@transaction.atomic
def remove_evaluation(evaluation: Evaluation, user: User) -> None:
    """Delete an evaluation, so that the study is analysed again without it.

    Earlier results stay as they are. With an open-vocabulary model's last run by names go those
    by people's labels, which nothing would keep up to date.
    """
    study = evaluation.study
    record_event(study.team, user, "deleted", f"the predictions of {evaluation.model} in {study}")
    evaluation.remove()
    runs = study.evaluations.filter(network=evaluation.network).exclude(prompts={})
    if evaluation.network and not runs.filter(class_images={}).exists():
        for run in runs:
            run.remove()


def require_launched(study: Study) -> None:
    """Refuse a study whose images can still change."""
    study.require_dataset()
    if study.state == Study.State.DRAFT:
        raise ModelError("Launch the study first: until then its images can still change.")


def correct_match(evaluation: Evaluation, category: str, classes: str) -> Job:
    """Run the model again, counting as `category` the classes in a list with commas."""
    if not evaluation.network or category not in evaluation.matches:
        raise ModelError("Choose one of the categories of a model that was run here.")
    if not (words := parse_class_list(classes)):
        raise ModelError(
            f"List at least one class for “{category}”. To return to the automatic match, take "
            "the correction back."
        )
    if len(words) > MAX_CORRECTION_WORDS:
        raise ModelError(f"List at most {MAX_CORRECTION_WORDS} classes, or a word above them.")
    # An evaluation that came in a study folder has no list of classes, so only its job can tell.
    if outputs := [ModelClass(concept, tuple(names)) for concept, names in evaluation.classes]:
        correct_matches({}, {category: words}, outputs, load_lexicon())
    return _rerun(evaluation, {category: words})


def reset_match(evaluation: Evaluation, category: str) -> Job:
    """Run the model again without the correction of `category`."""
    if not evaluation.network or category not in dict(evaluation.corrections):
        raise ModelError(f"The match for “{category}” has no correction to take back.")
    return _rerun(evaluation, {category: None})


def evaluate_model(
    attempt: Attempt,
    study_id: int,
    model: str,
    exact: bool = False,
    corrections: Corrections | None = None,
) -> None:
    """Run the job that classifies a study's images, less any that the model was trained on."""
    study = Study.objects.get(pk=study_id)
    categories = {category.name: category for category in study.categories.all()}
    attempt.report_progress("Loading the model")
    network = load_network(model, study.team_id)
    from inference.engine.gradcam import draw_sample_heat_maps

    saved = SavedModel.objects.filter(team=study.team_id, name=model).first()
    trained = set(network.config.training_digests)
    all_images = list(study.images.select_related("category").order_by("pk"))
    files = [(i.name, i.category.name, _known_digest(i, trained, saved)) for i in all_images]
    images = exclude_trained(all_images, files, network.config, network.name)
    class_images = find_saved_class_images(saved, network.config, study, files) if saved else {}
    if class_images:
        merged, matches = {}, match_own_classes(network)
    else:
        merged = _merge_corrections(study, network.name, categories, corrections or {})
        concepts = {name: category.concept for name, category in categories.items()}
        matches = match_network_classes(network, concepts, merged)

    shared = {"team_id": study.team_id, "model": network.name, "matches": matches, "exact": exact}
    parts = [shared | part for part in divide_images(study, [image.pk for image in images])]
    step = "Classifying pictures"
    shards = run_shards(attempt, f"{__name__}.evaluate_shard", parts, step, len(images))
    skipped = [problem for shard in shards for problem in shard["skipped"]]
    if len(skipped) == len(images):
        raise ModelError(f"No picture could be read. {skipped[0]}.")
    attempt.report_progress("Drawing heat maps")
    pictures = [(stored_source(image), image.category.name) for image in images]
    # Grad-CAM needs a timm model's features.
    maps = draw_sample_heat_maps(network, pictures) if hasattr(network, "preprocessing") else []
    evaluation = Evaluation(
        study=study,
        model=network.name + (HELD_OUT_SUFFIX if len(images) < len(all_images) else ""),
        network=network.name,
        origin=saved.origin if saved else "",
        gpu_problem=max(shard.get("gpu_problem", "") for shard in shards),
        device=", ".join(sorted({shard["device"] for shard in shards})),
        precision=", ".join(sorted({shard["precision"] for shard in shards})),
        matches={} if class_images else _class_names(matches, network.classes),
        classes=[] if class_images else [astuple(model_class) for model_class in network.classes],
        class_images=class_images,
        corrections=list(merged.items()),
        trained_on=len(all_images) - len(images),
        skipped=skipped,
        heat_maps=[asdict(heat_map) for heat_map in maps],
    )
    predictions = (
        Prediction(
            image_id=top["index"],
            category=None if class_images else categories.get(top["category"]),
            guess=top["name"],
            guess_concept=top["concept"],
            probabilities=top["probabilities"],
        )
        for shard in shards
        for top in shard["guesses"]
    )
    with stage_evaluations([(evaluation, predictions)], attempt), attempt.finishing():
        replace_evaluation(evaluation)


def list_shortlists(study: Study, image_ids: Iterable[int]) -> list[list[str]]:
    """Return the options that people have for each of these images. Empty without short lists."""
    if not (lists := read_shortlists(study)):
        return []
    names = dict(study.images.values_list("pk", "name"))
    return [list(lists.get(names[pk], ())) for pk in image_ids]


def divide_images(study: Study, image_ids: Sequence[int]) -> list[dict[str, Any]]:
    """Return each shard's `image_ids`, and any `shortlists`."""
    lists = batched(list_shortlists(study, image_ids), IMAGES_PER_SHARD)
    return [
        {"image_ids": ids} | ({"shortlists": own} if (own := next(lists, None)) else {})
        for ids in batched(image_ids, IMAGES_PER_SHARD)
    ]


def evaluate_shard(
    progress: Callable[[int], None],
    team_id: int,
    model: str,
    matches: ClassMatches,
    exact: bool,
    image_ids: list[int],
    shortlists: Sequence[list[str]] = (),
) -> dict[str, Any]:
    """Classify one shard's images. Its result is stored, so the keys must stay."""
    network = load_network(model, team_id)
    images = list(Image.objects.filter(pk__in=image_ids).order_by("pk"))
    sources = [stored_source(image) for image in images]
    tops, skipped = predict_categories(
        network, matches, sources, progress, exact=exact, shortlists=shortlists
    )
    return {
        "guesses": [asdict(top) | {"index": images[top.index].pk} for top in tops],
        "skipped": skipped,
        "device": network.device.type,
        "gpu_problem": network.gpu_problem,
        "precision": network.precision_name(exact),
    }


@contextmanager
def stage_evaluations(
    runs: Iterable[tuple[Evaluation, Iterable[Prediction]]], attempt: Attempt | None = None
) -> Iterator[None]:
    """Write new evaluations and their predictions in steps, hidden until `replace_evaluation`."""
    columns = ("evaluation_id", "image_id", "category_id", "guess", "guess_concept")
    guard = attempt.writing if attempt else nullcontext
    with ExitStack() as staged:
        for run, predictions in runs:
            staged.enter_context(staging(run, attempt))
            rows = (
                (
                    *(run.pk, row.image_id, row.category_id, row.guess, row.guess_concept),
                    json.dumps(row.probabilities),
                )
                for row in predictions
            )
            insert_in_steps(Prediction, (*columns, "probabilities"), rows, guard)
        yield


def replace_evaluation(evaluation: Evaluation) -> None:
    """Show a staged evaluation in place of the model's earlier ones.

    Call it inside a transaction. The lock keeps two runs of one model from both being shown.
    """
    Study.objects.select_for_update(no_key=True).get(pk=evaluation.study_id)
    same = Q(model=evaluation.model)
    if evaluation.network and not evaluation.prompts:
        # Its name says whether images were left out, so an earlier run may go by another.
        same |= Q(network=evaluation.network)
    discard_evaluations(evaluation.study.evaluations.filter(same))
    # A result that was begun while it was hidden does not have it.
    publish(evaluation, created_at=timezone.now())


def discard_evaluations(evaluations: QuerySet[Evaluation]) -> None:
    """Delete evaluations, or hide them for a job to delete."""
    for evaluation in evaluations.only("study"):
        discard(evaluation)


def _rerun(evaluation: Evaluation, corrections: Corrections) -> Job:
    study, exact = evaluation.study, evaluation.precision == "fp32"
    return start_evaluation(study, evaluation.network, exact=exact, corrections=corrections)


def _merge_corrections(
    study: Study, network: str, categories: Container[str], changes: Corrections
) -> dict[str, list[str]]:
    """Return the last run's corrections with `changes` applied."""
    last_run = study.evaluations.filter(network=network).first()
    earlier = last_run.corrections if last_run else []
    # The latest correction comes last, so that it can take a class from an earlier one.
    merged = {name: words for name, words in earlier if name in categories and name not in changes}
    return merged | {name: words for name, words in changes.items() if words is not None}


def _known_digest(image: Image, trained: set[str], saved: SavedModel | None) -> str:
    """Return the digest by which the model may know the image: its file's, or its stored copy's."""
    digest = image.digest[:DIGEST_LENGTH]
    if not trained or digest in trained or (saved and saved.dataset_id == image.dataset_id):
        return digest
    return copy if (copy := file_digest(stored_source(image))) in trained else digest


def _class_names(matches: ClassMatches, classes: Sequence[ModelClass]) -> dict[str, list[str]]:
    return {category: [classes[i].name for i in indices] for category, indices in matches.items()}
