"""The two ways from files to a model's pixels: Pillow's threads, or a GPU's own JPEG decoder."""

import io
import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import torch
from PIL import ExifTags, Image
from torchvision.io import ImageReadMode, decode_jpeg

from inference.engine.feeding import Batch, divide, feed, stack_for
from inference.sources import Source

# A batch is decoded at its full size, and must leave the device's memory to the model.
MAX_DEVICE_PIXELS = 2048**2
END_OF_JPEG = b"\xff\xd9"

Prepare = Callable[[Any], torch.Tensor]
Decoder = Callable[[Sequence[Source], Prepare, int, torch.device], Iterator[Batch]]


def decode_on_host(
    sources: Sequence[Source], prepare: Prepare, size: int, device: torch.device
) -> Iterator[Batch]:
    groups = divide(len(sources), size)
    return feed(groups, lambda index: prepare(sources[index].open()), partial(stack_for, device))


def decode_on_device(
    sources: Sequence[Source], prepare: Prepare, size: int, device: torch.device
) -> Iterator[Batch]:
    """Whatever needs turning, cropping or converting still goes through Pillow."""

    def load(index: int) -> torch.Tensor:
        source = sources[index]
        if source.crop is None and _is_plain_jpeg(content := source.read()):
            return torch.frombuffer(bytearray(content), dtype=torch.uint8)
        return prepare(source.open())

    groups = divide(len(sources), size)
    for group, batch in zip(groups, feed(groups, load, list), strict=True):
        try:
            ready = replace(batch, values=_finish(batch.values, prepare, device))
        except RuntimeError:
            # One damaged file fails its whole batch, and Pillow can say which it was.
            (ready,) = feed(
                [group], lambda i: prepare(sources[i].open()), partial(stack_for, device)
            )
        yield ready


def _finish(
    loaded: list[torch.Tensor] | None, prepare: Prepare, device: torch.device
) -> torch.Tensor | None:
    if loaded is None:
        return None
    files = [one for one in loaded if one.ndim == 1]
    decoded = iter(decode_jpeg(files, ImageReadMode.RGB, device) if files else [])
    return torch.stack([prepare(next(decoded)) if t.ndim == 1 else t.to(device) for t in loaded])


def _is_plain_jpeg(content: bytes) -> bool:
    try:
        with Image.open(io.BytesIO(content), formats=["JPEG"]) as picture:
            return (
                content.endswith(END_OF_JPEG)
                and picture.mode == "RGB"
                and picture.width * picture.height <= MAX_DEVICE_PIXELS
                and "icc_profile" not in picture.info
                and picture.getexif().get(ExifTags.Base.Orientation, 1) == 1
            )
    except (OSError, ValueError, SyntaxError, Image.DecompressionBombError):
        return False


def race_decoders(
    sample: Sequence[Source], run: Callable[[Decoder, Sequence[Source]], object]
) -> Decoder:
    """Which wins depends on the cores, the card, the model and the pictures, so both are timed."""

    def measure(decoder: Decoder) -> float:
        run(decoder, sample[: len(sample) // 4])
        start = time.perf_counter()
        run(decoder, sample)
        return time.perf_counter() - start

    decoders: tuple[Decoder, ...] = (decode_on_host, decode_on_device)
    return min(decoders, key=measure)
