"""Sets of answers' ids, stored as compressed bitmaps: a row for each study, facet and block."""

import zlib
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Mapping
from dataclasses import dataclass

from annotation.recruitment.models import AnswerBitmap
from common.rows import MAX_VALUES, insert_rows, update_rows
from common.tables import batched

# Stored rows depend on it.
BLOCK_SIZE = 65_536

IdsByFacet = Mapping[tuple[int, str], Iterable[int]]
"""Ids by their study and a facet, such as `population 3`."""


@dataclass(frozen=True)
class IdSet:
    """Ascending ids with a length and slices. Only a slice's own bits are turned into ids."""

    blocks: dict[int, int]
    """Each block's bitmap, in which bit n stands for its nth id."""

    def __len__(self) -> int:
        return sum(bits.bit_count() for bits in self.blocks.values())

    def __getitem__(self, page: slice) -> list[int]:
        start, stop, _ = page.indices(len(self))
        ids: list[int] = []
        for block, bits in sorted(self.blocks.items()):
            count = bits.bit_count()
            offsets = _list_offsets(bits, max(start, 0), min(stop, count))
            ids += (block * BLOCK_SIZE + offset for offset in offsets)
            start, stop = start - count, stop - count
        return ids


def read_ids(study: int, facets: Mapping[str, bool], after: int = 0) -> IdSet:
    """Return the ids above `after` that have every true facet, of which there must be one.

    They have none of the false ones.
    """
    first, offset = divmod(after + 1, BLOCK_SIZE)
    rows = AnswerBitmap.objects.filter(study=study, facet__in=facets, block__gte=first)
    stored: dict[int, dict[str, int]] = defaultdict(dict)
    for block, facet, packed in rows.values_list("block", "facet", "bits"):
        stored[block][facet] = _unpack(packed)
    blocks = {}
    for block, bitmaps in stored.items():
        blocks[block] = -1 << offset if block == first else -1
        for facet, is_wanted in facets.items():
            bits = bitmaps.get(facet, 0)
            blocks[block] &= bits if is_wanted else ~bits
    return IdSet(blocks)


def prepare_changes(added: IdsByFacet, removed: IdsByFacet) -> Callable[[], None]:
    """Work out the bitmaps with these ids added and removed, and return a function that saves them.

    Nobody else may change a bitmap in between.
    """
    ones, zeros = _make_bitmaps(added), _make_bitmaps(removed)
    stored = _fetch_rows(ones.keys() | zeros.keys())
    new_rows, changed_rows = [], []
    for key in ones.keys() | zeros.keys():
        pk, before = stored.get(key, (None, 0))
        if (bits := before & ~zeros.get(key, 0) | ones.get(key, 0)) != before:
            packed = zlib.compress(bits.to_bytes(BLOCK_SIZE // 8, "little"), level=1)
            if pk is None:
                new_rows.append((*key, packed))
            else:
                changed_rows.append((packed, pk))

    def save() -> None:
        insert_rows(AnswerBitmap, ("study_id", "facet", "block", "bits"), new_rows)
        update_rows(AnswerBitmap, ("bits",), changed_rows)

    return save


def _make_bitmaps(ids_by_facet: IdsByFacet) -> dict[tuple[int, str, int], int]:
    bitmaps = {}
    for (study, facet), ids in ids_by_facet.items():
        blocks: dict[int, bytearray] = defaultdict(lambda: bytearray(BLOCK_SIZE // 8))
        for pk in ids:
            blocks[pk // BLOCK_SIZE][pk % BLOCK_SIZE >> 3] |= 1 << (pk & 7)
        for block, bits in blocks.items():
            bitmaps[study, facet, block] = int.from_bytes(bits, "little")
    return bitmaps


def _fetch_rows(
    keys: Collection[tuple[int, str, int]],
) -> dict[tuple[int, str, int], tuple[int, int]]:
    """Return the id and the bitmap of each study, facet and block that has a row."""
    facets_by_place = defaultdict(list)
    for study, facet, block in keys:
        facets_by_place[study, block].append(facet)
    stored = {}
    for (study, block), facets in facets_by_place.items():
        for some in batched(facets, MAX_VALUES - 2):
            rows = AnswerBitmap.objects.filter(study=study, block=block, facet__in=some)
            for facet, pk, packed in rows.values_list("facet", "pk", "bits"):
                stored[study, facet, block] = pk, _unpack(packed)
    return stored


def _unpack(packed: bytes | memoryview) -> int:
    return int.from_bytes(zlib.decompress(packed), "little")


def _list_offsets(bits: int, start: int, stop: int) -> list[int]:
    """Return the places of the set bits, from the `start`th to before the `stop`th."""
    if start >= stop:
        return []
    skipped = bisect_left(
        range(BLOCK_SIZE), start, key=lambda size: (bits & ~(-1 << size)).bit_count()
    )
    digits, offsets = f"{bits:b}"[::-1], [skipped - 1]
    for _ in range(start, stop):
        offsets.append(digits.index("1", offsets[-1] + 1))
    return offsets[1:]
