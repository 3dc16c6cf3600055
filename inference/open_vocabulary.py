"""Evaluating an open-vocabulary model on a study: by names, and again by people's labels."""

from collections.abc import Callable, Sequence
from dataclasses import asdict, replace
from typing import Any

from annotation.datasets.models import Image
from annotation.studies.models import Study
from inference.catalog import can_run_models
from inference.embeddings.compute import ensure_embeddings
from inference.errors import ModelError
from inference.evaluation import (
    ASKING_JOB,
    discard_evaluations,
    divide_images,
    list_shortlists,
    replace_evaluation,
    stage_evaluations,
)
from inference.models import Evaluation, Prediction
from inference.prediction import TopPrediction
from inference.sources import stored_source
from inference.vocabularies import Vocabulary, list_label_vocabularies, make_name_vocabulary
from inference.zero_shot import embed_exactly, make_weights, predict_labels
from jobs.queue import start_job
from jobs.runner import Attempt
from jobs.shards import run_shards


def evaluate_open_vocabulary(
    attempt: Attempt,
    study_id: int,
    model: str,
    exact: bool = False,
    template: str = "",
    language: str = "",
    labels_of: str | None = None,
) -> None:
    """Run the job that asks a model by the categories' names, or by a population's labels.

    `labels_of` is that population's name, and is empty for everyone.
    """
    study = Study.objects.get(pk=study_id)
    if labels_of is None:
        vocabulary = make_name_vocabulary(study, model, template, language)
        evaluation, predictions = _ask(attempt, study, vocabulary, exact)
        with stage_evaluations([(evaluation, predictions)], attempt), attempt.finishing():
            replace_evaluation(evaluation)
        refresh_label_runs(study)
        return
    asked = _find_label_vocabulary(study, model, labels_of)
    outcome = _ask(attempt, study, asked, exact=False) if asked else None
    with stage_evaluations([outcome] if outcome else [], attempt), attempt.finishing():
        Study.objects.select_for_update(no_key=True).get(pk=study.pk)
        # The labels may have been edited meanwhile, or one may be the word of someone now erased.
        current = _find_label_vocabulary(study, model, labels_of)
        if outcome and current and current.prompts == outcome[0].prompts:
            replace_evaluation(outcome[0])


def refresh_label_runs(study: Study) -> None:
    """Queue a run of each open-vocabulary model whose prompts are not people's latest labels.

    One that a researcher removed stays away until they run the model again.
    """
    if not can_run_models() or not study.label_sets.exists():
        return
    vocabularies = list_label_vocabularies(study)
    runs = study.evaluations.exclude(prompts={}).exclude(network="").order_by("pk")
    last_run = dict(runs.filter(class_images={}).values_list("network", "created_at"))
    by_labels = runs.filter(network__in=last_run).exclude(class_images={})
    discard_evaluations(by_labels.exclude(model__in=[v.model for v in vocabularies]))
    prompts = dict(by_labels.values_list("model", "prompts"))
    for vocabulary in vocabularies:
        model, network = vocabulary.model, vocabulary.network
        removals = study.model_removals.filter(model=model, created_at__gt=last_run[network])
        if prompts.get(model) != vocabulary.prompts and not removals.exists():
            arguments = {"model": network, "labels_of": vocabulary.population}
            start_job(ASKING_JOB, study, f"Run {model} on {study}", study_id=study.pk, **arguments)


def classify_shard_exactly(
    progress: Callable[[int], None],
    model: str,
    prompts: dict[str, str],
    image_ids: list[int],
    shortlists: Sequence[list[str]] = (),
) -> dict[str, Any]:
    """Classify one shard's images in fp32. Its result is stored, so the keys must stay."""
    images = list(Image.objects.filter(pk__in=image_ids).order_by("pk"))
    embeddings = embed_exactly(model, [stored_source(image) for image in images], progress)
    tops = predict_labels(list(prompts), make_weights(model, prompts), embeddings, shortlists)
    guesses = [asdict(top) | {"index": images[top.index].pk} for top in tops]
    return {"guesses": guesses, "skipped": embeddings.skipped}


def _find_label_vocabulary(study: Study, network: str, population: str) -> Vocabulary | None:
    vocabularies = list_label_vocabularies(study)
    return next(
        (v for v in vocabularies if (v.network, v.population) == (network, population)), None
    )


def _ask(
    attempt: Attempt, study: Study, vocabulary: Vocabulary, exact: bool
) -> tuple[Evaluation, list[Prediction]]:
    """Return the unsaved rows of a run. Unless it is exact, each picture is embedded only once."""
    model, prompts = vocabulary.network, vocabulary.prompts
    attempt.report_progress("Reading the prompts")
    # First, so that a prompt that can't be used is refused before any picture is embedded.
    weights = make_weights(model, prompts)
    from inference.engine.devices import choose_device, find_gpu_problem

    ids = list(study.images.order_by("pk").values_list("pk", flat=True))
    if exact:
        tops, skipped = _classify_exactly(attempt, vocabulary, study, ids)
    else:
        embeddings = ensure_embeddings(attempt, model, study.team_id, ids)
        tops = predict_labels(list(prompts), weights, embeddings, list_shortlists(study, ids))
        tops, skipped = [replace(top, index=ids[top.index]) for top in tops], embeddings.skipped
    evaluation = Evaluation(
        study=study,
        device=choose_device().type,
        gpu_problem=find_gpu_problem(),
        precision="fp32" if exact else "",
        matches={},
        skipped=skipped,
        **vars(vocabulary),
    )
    # People's “lemon” is not the dataset's, if it holds the oranges too.
    categories = {} if vocabulary.class_images else {c.name: c for c in study.categories.all()}
    return evaluation, [
        Prediction(
            image_id=top.index,
            category=categories.get(top.name),
            guess=top.name,
            probabilities=top.probabilities,
        )
        for top in tops
    ]


def _classify_exactly(
    attempt: Attempt, vocabulary: Vocabulary, study: Study, ids: list[int]
) -> tuple[list[TopPrediction], list[str]]:
    shared = {"model": vocabulary.network, "prompts": vocabulary.prompts}
    parts = [shared | part for part in divide_images(study, ids)]
    function = f"{__name__}.classify_shard_exactly"
    shards = run_shards(attempt, function, parts, "Classifying pictures", len(ids))
    skipped = [problem for shard in shards for problem in shard["skipped"]]
    if len(skipped) == len(ids):
        raise ModelError(f"No picture could be read. {skipped[0]}.")
    return [TopPrediction(**top) for shard in shards for top in shard["guesses"]], skipped
