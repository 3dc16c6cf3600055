"""A pretrained timm model, with its own preprocessing, on the best device at hand."""

import difflib
from collections.abc import Sequence

import numpy as np
import timm
import torch
from PIL import Image

from inference.availability import DEFAULT_MODEL, ModelError
from inference.matching import ModelClass


class Network:
    def __init__(self, name: str) -> None:
        self.name = _resolve(name)
        try:
            model = timm.create_model(self.name, pretrained=True)
        except (OSError, RuntimeError) as error:
            raise ModelError(
                f"The weights of {self.name} could not be fetched ({type(error).__name__}). "
                "They are downloaded from huggingface.co on first use: check the connection."
            ) from error
        self.classes = _list_classes(self.name, model)
        self.device = torch.accelerator.current_accelerator(check_available=True) or torch.device(
            "cpu"
        )
        self._model = model.eval().to(self.device)
        self._prepare = timm.data.create_transform(**timm.data.resolve_model_data_config(model))

    def prepare(self, picture: Image.Image) -> torch.Tensor:
        return self._prepare(picture)

    def predict(self, prepared: Sequence[torch.Tensor]) -> np.ndarray:
        """The probability of each class, one row for each prepared picture."""
        with torch.inference_mode():
            logits = self._model(torch.stack(list(prepared)).to(self.device))
        return logits.float().softmax(dim=1).cpu().numpy()


def _resolve(name: str) -> str:
    """The model's full name. Only timm's own list is taken: other sources can hold pickles."""
    name = name.strip().lower().removeprefix("timm/")
    known = timm.list_pretrained()
    if timm.is_model_pretrained(name) and name not in known:
        name = f"{name}.{timm.get_pretrained_cfg(name).tag}".removesuffix(".None")
    if name not in known:
        near = difflib.get_close_matches(name, known, cutoff=0.4) or [DEFAULT_MODEL]
        raise ModelError(f"timm has no pretrained model “{name}”. Try {' or '.join(near)}.")
    return name


def _list_classes(name: str, model: torch.nn.Module) -> list[ModelClass]:
    subset = timm.data.infer_imagenet_subset(model)
    if subset is None:
        raise ModelError(
            f"{name} does not answer with ImageNet's classes, so its guesses can't be matched "
            "to categories. Choose a model whose name ends in “in1k”."
        )
    info = timm.data.ImageNetInfo(subset)
    return [
        ModelClass(concept, tuple(info.label_name_to_description(concept).split(", ")))
        for concept in info.label_names()
    ]
