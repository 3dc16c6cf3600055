"""An open-vocabulary model's predictions: the prompt that lies nearest to each picture."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import lru_cache
from typing import TYPE_CHECKING

from inference.catalog import require_cnn_extra
from inference.embeddings.backbones import load_local_encoder
from inference.embeddings.store import Embeddings
from inference.hub import require_capability
from inference.prediction import TopPrediction, keep_likeliest
from inference.prompts import require_choice
from inference.sources import ImageSource

if TYPE_CHECKING:
    import numpy as np

    from inference.engine.text_tower import TextTower


def make_weights(model: str, prompts: Mapping[str, str]) -> "np.ndarray":
    """Return the last layer that some labels' prompts make, or say why they can't be used."""
    require_cnn_extra()
    require_choice(model, len(prompts))
    return _load_text_tower(model).make_weights(prompts)


def predict_labels(
    labels: Sequence[str],
    weights: "np.ndarray",
    embeddings: Embeddings,
    shortlists: Sequence[Iterable[str]] = (),
) -> list[TopPrediction]:
    """Return each picture's likeliest label, by a softmax over these labels alone.

    `shortlists` has people's options for each picture that the embeddings' indices count.
    """
    from scipy.special import softmax

    predictions = []
    for index, vector in zip(embeddings.indices, embeddings.matrix, strict=True):
        shares = dict(zip(labels, softmax(weights @ vector).tolist(), strict=True))
        probabilities = keep_likeliest(shares, shortlists[index] if shortlists else ())
        label = next(iter(probabilities))
        predictions.append(TopPrediction(index, label, label, "", probabilities))
    return predictions


def embed_exactly(
    model: str, sources: Sequence[ImageSource], progress: Callable[[int], object]
) -> Embeddings:
    """Return embeddings that are computed and kept in fp32. Stored ones are rounded."""
    import numpy as np

    rows: list[np.ndarray] = []
    indices: list[int] = []
    skipped: list[str] = []
    for batch in load_local_encoder(model).embed(sources, exact=True):
        rows += list(batch.values) if batch.indices else []
        indices += batch.indices
        skipped += [f"{sources[index].name}: {why}" for index, why in batch.problems.items()]
        progress(len(indices) + len(skipped))
    return Embeddings(np.array(rows), indices, skipped)


@lru_cache(maxsize=1)
def _load_text_tower(model: str) -> "TextTower":
    from inference.engine.text_tower import build_text_tower

    return build_text_tower(require_capability(model, "classify"))
