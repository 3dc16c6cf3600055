"""Finding near-duplicates by a perceptual hash, which needs no model.

A hash has a vector for each of four views of a picture: the whole, two central crops and the
central square. The vector is a fixed random projection of the view's low spatial frequencies, so
resizing and compression hardly move it. Its first half holds the frequencies that mirroring leaves
as they are, and its second half those whose sign it turns. The picture's mean colour comes last.

Saved models hold hashes, so the way they are computed must stay.
"""

import hashlib
from collections import defaultdict
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from os import cpu_count

import numpy as np
from PIL import Image

from annotation.datasets.images import ImageError
from common.tables import batched
from inference.sources import ImageSource
from jobs.runner import ProgressCallback

VIEWS, HALF, GRID = 4, 32, 16
HASH_BYTES = VIEWS * 2 * HALF + 3
MIN_COSINE = 0.95
# In Y, Cb and Cr. A copy may be brighter, but the same shape in another colour is no copy.
COLOUR_TOLERANCE = (40, 10, 10)
# Below this a view is blank, and its vector would be that of the compression's noise.
MIN_CONTRAST = 1.0
TREES, LEAF_SIZE = 6, 512


def hash_picture(picture: Image.Image) -> bytes:
    """Return the perceptual hash of an RGB picture."""
    side = 4 * GRID
    small = picture.resize((side, side), Image.Resampling.BILINEAR, reducing_gap=3).convert("YCbCr")
    short = min(picture.size)
    shares = ((1, 1), (0.9, 0.9), (0.8, 0.8), (short / picture.width, short / picture.height))
    boxes = [np.array([1 - x, 1 - y, 1 + x, 1 + y]) * side / 2 for x, y in shares]
    views = [small.resize((GRID, GRID), Image.Resampling.BILINEAR, tuple(box)) for box in boxes]
    pixels = np.array(views, np.float32)
    vectors = pixels.reshape(VIEWS, -1) @ _projection()
    vectors *= 127 / np.abs(vectors).max(axis=1, keepdims=True).clip(1e-6)
    vectors[pixels.std(axis=(1, 2)).max(axis=1) < MIN_CONTRAST] = 0
    colour = pixels[0].mean(axis=(0, 1)) - 128
    return np.append(vectors, colour).round().astype(np.int8).tobytes()


def hash_sources(
    sources: Sequence[ImageSource], progress: ProgressCallback = lambda *_: None
) -> list[bytes]:
    """Return each picture's perceptual hash, which is empty if it can't be read."""

    def read(source: ImageSource) -> bytes:
        try:
            return hash_picture(source.open())
        except ImageError:
            return b""

    hashes: list[bytes] = []
    with ThreadPoolExecutor(cpu_count()) as threads:
        for batch in batched(sources, 256):
            hashes += threads.map(read, batch)
            progress("Looking for near-duplicates", len(hashes), len(sources))
    return hashes


def find_near_duplicates(hashes: Sequence[bytes]) -> np.ndarray:
    """Return the pairs of indices whose pictures are near-duplicates, the lower index first.

    Only views in one leaf of a random projection tree are compared (Dasgupta and Freund, 2008),
    so the time grows about in step with the number of pictures.
    """
    content = b"".join(h if len(h) == HASH_BYTES else bytes(HASH_BYTES) for h in hashes)
    table = np.frombuffer(content, np.int8).reshape(-1, HASH_BYTES)
    colours = table[:, -3:].astype(np.int16)
    views = table[:, :-3].astype(np.float32).reshape(-1, 2 * HALF)
    lengths = np.sqrt(np.einsum("ij,ij->i", views, views))
    views /= lengths.clip(1)[:, None]
    even, odd = np.ascontiguousarray(views[:, :HALF]), np.ascontiguousarray(views[:, HALF:])
    rng, codes = np.random.default_rng(0), np.empty(0, np.int64)
    for _ in range(TREES):
        matched = [codes]
        for leaf in _iter_leaves(even, np.flatnonzero(lengths), rng):
            evens, odds = even[leaf], odd[leaf]
            close = evens @ evens.T + np.abs(odds @ odds.T) >= MIN_COSINE
            a, b = leaf[np.array(np.divmod(np.flatnonzero(close), max(len(leaf), 1)))] // VIEWS
            keep = (a < b) & (np.abs(colours[a] - colours[b]) <= COLOUR_TOLERANCE).all(axis=1)
            matched.append(np.unique(a[keep] * len(table) + b[keep]))
        codes = np.unique(np.concatenate(matched))
    return np.column_stack(np.divmod(codes, max(len(table), 1)))


def group_near_duplicates(count: int, pairs: np.ndarray) -> list[int]:
    """Return, for each of `count` pictures, the index of the one at the centre of its group.

    Each member is a near-duplicate of the centre itself, so a series in which each picture is
    like the next does not become one group.
    """
    neighbours: dict[int, list[int]] = defaultdict(list)
    for a, b in pairs.tolist():
        neighbours[a].append(b)
        neighbours[b].append(a)
    centres: dict[int, int] = {}
    for index in sorted(neighbours, key=lambda index: (-len(neighbours[index]), index)):
        if index not in centres:
            for member in (index, *neighbours[index]):
                centres.setdefault(member, index)
    return [centres.get(index, index) for index in range(count)]


def link_near_duplicates(hashes: Sequence[bytes]) -> list[int]:
    """Number the pictures from 0, giving one number to all that near-duplicates connect.

    No pair then crosses a split by these numbers, which is for where no picture can be left out.
    """
    from scipy import sparse

    pairs = find_near_duplicates(hashes)
    graph = sparse.coo_array((np.ones(len(pairs)), pairs.T), (len(hashes), len(hashes)))
    return sparse.csgraph.connected_components(graph, directed=False)[1].tolist()


def match_known(hashes: Sequence[bytes], known: Sequence[bytes]) -> list[bool]:
    """Return whether each picture is a near-duplicate of one of the `known` pictures."""
    first, second = find_near_duplicates([*hashes, *known]).T
    return np.isin(np.arange(len(hashes)), first[second >= len(hashes)]).tolist()


def _iter_leaves(
    vectors: np.ndarray, rows: np.ndarray, rng: np.random.Generator
) -> Iterator[np.ndarray]:
    if len(rows) <= LEAF_SIZE:
        yield rows
        return
    middle = len(rows) // 2
    heights = vectors[rows] @ rng.standard_normal(vectors.shape[1], np.float32)
    for half in np.split(rows[np.argpartition(heights, middle)], [middle]):
        yield from _iter_leaves(vectors, half, rng)


@cache
def _projection() -> np.ndarray:
    """Return the matrix that takes a view's pixels to its vector."""
    steps = np.arange(GRID)
    waves = np.cos(np.pi * np.outer(steps, steps + 0.5) / GRID)
    waves /= np.linalg.norm(waves, axis=1, keepdims=True)
    # Photos differ little in their lowest frequencies, which would otherwise outweigh the rest.
    weights = np.hypot(*np.meshgrid(steps, steps))
    # Not NumPy's generator, whose numbers may change with its version.
    noise = hashlib.shake_128(b"near-duplicates").digest(GRID * GRID * 3 * 2 * HALF)
    signs = np.sign(np.frombuffer(noise, np.int8) + 0.5).reshape(GRID, GRID, 3, 2 * HALF)
    signs[:, 1::2, :, :HALF] = signs[:, ::2, :, HALF:] = 0
    matrix = np.einsum("vy,ux,vu,vuck->yxck", waves, waves, weights, signs, optimize=True)
    return matrix.reshape(-1, 2 * HALF).astype(np.float32)
