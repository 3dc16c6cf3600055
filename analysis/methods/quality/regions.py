"""A flag for regions that meet nobody else's."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from statistics import mean, median

from analysis.methods.objects import Box, group_boxes
from analysis.methods.quality.habits import FEWEST_ANSWERS, FEWEST_PEOPLE, Flag

# Looser than what makes an agreed object: a generous box is not a careless one.
OVERLAP = 0.3
STRAY_RATIO = 1 / 3


def flag_strays(images: Iterable[Mapping[int, Sequence[Box]]]) -> Iterator[Flag]:
    """Each image is its viewers' boxes, by participant."""
    met: dict[int, list[bool]] = defaultdict(list)
    for drawings in images:
        people = sorted(who for who, boxes in drawings.items() if boxes)
        groups = group_boxes([sorted(drawings[who]) for who in people], OVERLAP)
        joined = {at for group in groups if len(group) > 1 for at, _ in group}
        # Where nobody agrees with anybody, there is no telling who strayed.
        for at, who in enumerate(people if joined else ()):
            met[who].append(at in joined)
    judged = {who: found for who, found in met.items() if len(found) >= FEWEST_ANSWERS}
    if len(judged) < FEWEST_PEOPLE:
        return
    usual = median(map(mean, judged.values()))
    for who, found in sorted(judged.items()):
        if mean(found) < STRAY_RATIO * usual:
            yield Flag(
                who,
                "disagreement",
                f"Their regions meet someone else's in {sum(found)} of {len(found)} pictures on "
                f"which others agree, where the usual person's do in {usual:.0%}.",
            )
