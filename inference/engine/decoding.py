"""The two ways from files to a model's pixels: Pillow's threads, or a GPU's own JPEG decoder."""

import io
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cache, partial
from itertools import chain
from typing import Any

import torch
from PIL import ExifTags
from PIL.JpegImagePlugin import JpegImageFile
from torchvision.io import ImageReadMode, decode_jpeg

from annotation.datasets.pictures import PictureError
from inference.engine.feeding import Batch, divide, feed, keep_ahead, stack_for
from inference.sources import Source

# A batch is decoded at its full size, and must leave the device's memory to the model.
MAX_DEVICE_PIXELS = 2048**2
RESIZED_PIXELS = 8 * MAX_DEVICE_PIXELS
DEVICE_THREADS = 2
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

    def start_thread() -> None:
        if device.type == "cuda":
            torch.cuda.set_stream(next(streams))

    def load(group: range) -> Batch:
        batch = _load_batch({index: sources[index] for index in group}, prepare, device)
        if device.type == "cuda":
            torch.cuda.current_stream().synchronize()
        return batch

    streams = map(_open_stream, range(DEVICE_THREADS))
    with ThreadPoolExecutor(DEVICE_THREADS, initializer=start_thread) as threads:
        yield from keep_ahead(threads.submit(load, group) for group in divide(len(sources), size))


@cache
def _open_stream(thread: int) -> torch.cuda.Stream:
    """One a thread, for nvJPEG writes without waiting. Kept, for each stream hoards memory."""
    return torch.cuda.Stream()


def _load_batch(sources: dict[int, Source], prepare: Prepare, device: torch.device) -> Batch:
    files = {i: file for i, one in sources.items() if (file := _read_plain_jpeg(one)) is not None}
    try:
        indices, parts = _decode_files(files, prepare, device) if files else ([], [])
    except RuntimeError:
        # Memory ran out, or one damaged file failed them all and Pillow can say which it was.
        indices, parts = [], []
    others = sorted(sources.keys() - indices)
    (rest,) = feed([others], lambda index: prepare(sources[index].open()), torch.stack)
    parts += [rest.values.to(device)] if rest.indices else []
    return Batch(indices + rest.indices, torch.cat(parts) if parts else None, rest.problems)


def _decode_files(
    files: dict[int, torch.Tensor], prepare: Prepare, device: torch.device
) -> tuple[list[int], list[torch.Tensor]]:
    """Pictures of one shape are resized together, which is ten times as quick."""
    decoded = decode_jpeg(list(files.values()), ImageReadMode.RGB, device)
    alike: dict[torch.Size, dict[int, torch.Tensor]] = {}
    for index, picture in zip(files, decoded, strict=True):
        alike.setdefault(picture.shape, {})[index] = picture
    parts = [
        prepare(some)
        for (_, height, width), pictures in alike.items()
        for some in torch.stack(list(pictures.values())).split(RESIZED_PIXELS // (height * width))
    ]
    return list(chain(*alike.values())), parts


def _read_plain_jpeg(source: Source) -> torch.Tensor | None:
    if source.crop:
        return None
    try:
        content = source.read()
        picture = JpegImageFile(io.BytesIO(content))
        plain = (
            content.endswith(END_OF_JPEG)
            and picture.mode == "RGB"
            and picture.width * picture.height <= MAX_DEVICE_PIXELS
            and "icc_profile" not in picture.info
            and picture.getexif().get(ExifTags.Base.Orientation, 1) == 1
        )
    except (OSError, ValueError, SyntaxError, PictureError):
        return None
    return torch.frombuffer(bytearray(content), dtype=torch.uint8) if plain else None


def race_decoders(
    sample: Sequence[Source], run: Callable[[Decoder, Sequence[Source]], object]
) -> Decoder:
    """Which wins depends on the cores, the card, the model and the pictures, so both are timed."""

    def measure(decoder: Decoder) -> float:
        run(decoder, sample)
        start = time.perf_counter()
        run(decoder, sample)
        return time.perf_counter() - start

    decoders: tuple[Decoder, ...] = (decode_on_host, decode_on_device)
    return min(decoders, key=measure)
