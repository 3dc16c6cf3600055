"""A study folder's predictions and probabilities."""

from collections import defaultdict
from collections.abc import Mapping

from analysis.folder.reading import StudyFolder
from analysis.methods.layouts import UNKNOWN
from annotation.datasets.models import Image
from annotation.studies.models import Study
from annotation.studies.slots import ROWS_AT_ONCE
from inference.models import Evaluation, Prediction


def save_predictions(study: Study, folder: StudyFolder, images: Mapping[str, Image]) -> None:
    """A label that is none of the categories becomes a guess outside them."""
    shares: dict[tuple[str, str], dict[str, float]] = defaultdict(dict)
    for model, image, label, share in folder.tables.probabilities.dropna().itertuples(index=False):
        shares[model, image][label] = share
    guesses = {key: (max(own, key=own.__getitem__), "", "") for key, own in shares.items()}
    for model, image, label, guess, concept in folder.tables.predictions.itertuples(index=False):
        if label:
            guesses[model, image] = label, guess, concept
    evaluations = {
        model: Evaluation.objects.create(
            study=study, model=model, matches={name: [] for name in folder.unmatched.get(model, ())}
        )
        for model in sorted({model for model, _ in guesses})
    }
    categories = {image.category.name: image.category for image in images.values()}
    predictions = (
        Prediction(
            evaluation=evaluations[model],
            image=images[image],
            category=categories.get(label),
            guess=guess or ("" if label in categories or label == UNKNOWN else label),
            guess_concept=concept,
            probabilities=shares.get((model, image), {}),
        )
        for (model, image), (label, guess, concept) in guesses.items()
    )
    Prediction.objects.bulk_create(predictions, ROWS_AT_ONCE)
