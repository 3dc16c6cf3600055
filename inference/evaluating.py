"""Running a pretrained model over a study's images, as a job."""

from collections.abc import Iterator

from PIL.Image import Image as Picture

from annotation.datasets.models import Image
from annotation.datasets.pictures import open_picture
from annotation.studies.models import Study
from inference.availability import DEFAULT_MODEL, ModelError
from inference.models import Evaluation, Prediction
from inference.predicting import Predictor
from jobs.models import Job
from jobs.queueing import start_job
from jobs.running import Attempt

MAX_NAME_LENGTH = 200


def start_evaluation(study: Study, model: str) -> Job:
    if study.state == Study.State.DRAFT:
        raise ModelError("Launch the study first: until then its images can still change.")
    if not 0 < len(model) <= MAX_NAME_LENGTH:
        raise ModelError(f"Give the name of a timm model, such as {DEFAULT_MODEL}.")
    return start_job(
        "evaluate_model", study, f"Run {model} on {study}", study_id=study.pk, model=model
    )


def evaluate_model(attempt: Attempt, study_id: int, model: str) -> None:
    study = Study.objects.get(pk=study_id)
    categories = {category.name: category for category in study.categories.all()}
    images = list(study.images.order_by("pk"))
    attempt.report("Loading the model")
    predictor = Predictor(model, {name: found.concept for name, found in categories.items()})

    def read_pictures() -> Iterator[tuple[Image, Picture]]:
        for number, image in enumerate(images):
            attempt.report("Classifying pictures", number, len(images))
            with image.file.open("rb") as file:
                yield image, open_picture(file)

    guesses = list(predictor.guess(read_pictures()))
    network = predictor.network
    with attempt.finishing():
        study.evaluations.filter(model=network.name).delete()
        evaluation = Evaluation.objects.create(
            study=study, model=network.name, device=network.device.type, matches=predictor.matches
        )
        Prediction.objects.bulk_create(
            Prediction(
                evaluation=evaluation,
                image=guess.key,
                category=categories.get(guess.category or ""),
                guess=guess.top_class.names[0],
                guess_concept=guess.top_class.concept,
                probabilities=guess.probabilities,
            )
            for guess in guesses
        )
