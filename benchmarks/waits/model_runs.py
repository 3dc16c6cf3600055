"""The operations that run models, and store what they say."""

import numpy as np
from django.core.files.base import ContentFile

from analysis.screening.datasets import start_screening
from benchmarks.waits.bench import Bench
from common.tables import batched, format_csv
from inference.detection import DetectionPlan, start_detection
from inference.embeddings.backbones import DEFAULT_BACKBONE, identify_backbone
from inference.embeddings.store import save_vectors
from inference.evaluation import remove_evaluation
from inference.prediction_import import import_predictions

MODELS, EMBEDDED_AT_ONCE, DIMENSIONS = 10, 64, 384
# The model itself looks at so many. More would only make the same work last longer.
EMBEDDED_BY_THE_MODEL, DETECTED = 100, 10


def store_predictions(bench: Bench) -> None:
    """Import ten models' predictions twice, and remove them."""
    study, images = bench.live_study, list(bench.dataset.images.select_related("category"))
    rows = [(f"model {n}", i.name, i.category.name) for n in range(MODELS) for i in images]
    table = format_csv(("model", "image", "label"), rows).encode()
    with bench.measure(f"Import {len(rows):,} predictions"):
        import_predictions(study, ContentFile(table, "predictions.csv"))
    with bench.measure("Replace them, and remove them"):
        import_predictions(study, ContentFile(table, "predictions.csv"))
        for evaluation in study.evaluations.all():
            remove_evaluation(evaluation, bench.user)


def screen(bench: Bench) -> None:
    """Store made-up embeddings of nearly all pictures, then embed the rest and screen them all."""
    ids = list(bench.dataset.images.values_list("pk", flat=True))
    backbone, rng = identify_backbone(DEFAULT_BACKBONE, bench.team.pk), np.random.default_rng(0)
    backbone.save()
    made_up = [(pk, "") for pk in ids[bench.scaled(EMBEDDED_BY_THE_MODEL) :]]
    with bench.measure(f"Store {len(made_up):,} embeddings, with no model to wait for"):
        for keys in batched(made_up, EMBEDDED_AT_ONCE):
            save_vectors(backbone, keys, rng.normal(size=(len(keys), DIMENSIONS)))
    with bench.measure(f"Embed {len(ids) - len(made_up)} more with a model, and screen them all"):
        start_screening(bench.dataset, DEFAULT_BACKBONE)


def detect(bench: Bench) -> None:
    """Run the default detector. Its boxes are written as imported regions are."""
    plan = DetectionPlan(sample=bench.scaled(DETECTED))
    with bench.measure(f"Run a detector on {plan.sample} pictures"):
        start_detection(bench.dataset, bench.user, plan)


OPERATIONS = (store_predictions, screen, detect)
