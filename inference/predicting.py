"""A model's guesses, in terms of a dataset's categories."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from itertools import islice
from typing import Generic, TypeVar

from PIL import Image

from annotation.lexicon import load_lexicon
from inference.availability import HOW_TO_INSTALL, ModelError, has_cnn_extra
from inference.matching import ModelClass, match_classes

BATCH_SIZE = 16
PROBABILITIES_KEPT = 25

Key = TypeVar("Key")


@dataclass(frozen=True)
class Guess(Generic[Key]):
    """`category` is None where the top class lies in none of the categories."""

    key: Key
    category: str | None
    top_class: ModelClass
    probabilities: dict[str, float]


class Predictor:
    def __init__(self, model: str, categories: Mapping[str, str]) -> None:
        """`categories` maps names to WordNet ids, which may be empty."""
        if not has_cnn_extra():
            raise ModelError(HOW_TO_INSTALL)
        from inference.network import Network

        self.network = Network(model)
        self._indices = match_classes(categories, self.network.classes, load_lexicon())
        if not any(self._indices.values()):
            raise ModelError(
                f"None of the categories is among the classes of {self.network.name}, so it "
                "could never be right. Name the folders in English, or by their WordNet ids."
            )

    @property
    def matches(self) -> dict[str, list[str]]:
        classes = self.network.classes
        return {name: [classes[i].names[0] for i in found] for name, found in self._indices.items()}

    def guess(self, pictures: Iterable[tuple[Key, Image.Image]]) -> Iterator[Guess[Key]]:
        owners = {index: name for name, found in self._indices.items() for index in found}
        prepared = ((key, self.network.prepare(picture)) for key, picture in pictures)
        while batch := list(islice(prepared, BATCH_SIZE)):
            keys, tensors = zip(*batch, strict=True)
            rows = self.network.predict(tensors)
            sums = {name: rows[:, found].sum(1) for name, found in self._indices.items() if found}
            for row, (key, top) in enumerate(zip(keys, rows.argmax(1).tolist(), strict=True)):
                likeliest = sorted(sums, key=lambda name: -sums[name][row])[:PROBABILITIES_KEPT]
                probabilities = {name: min(1.0, float(sums[name][row])) for name in likeliest}
                yield Guess(key, owners.get(top), self.network.classes[top], probabilities)
