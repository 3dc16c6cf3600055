"""From the picture that a tool saw to the upright original."""

from annotation.datasets.models import Image
from annotation.regions.importing.entries import Entry
from annotation.regions.sets import Mark
from annotation.regions.shapes import ROUNDING, RegionError, read_shape


def fit_entry(entry: Entry, image: Image) -> tuple[list[Mark], str]:
    """Return its regions and what was changed, if anything.

    One bad region refuses the image, which would otherwise seem to have fewer objects than it has.
    """
    upright = (image.width, image.height)
    width, height = entry.size or upright
    sizes = f"The file says {width:g} × {height:g} and the image is {image.width} × {image.height}"
    # With no region there is nothing that could land in the wrong place.
    if entry.regions and not _is_resized(upright, (width, height)):
        if _is_resized(upright, (height, width)):
            raise RegionError(
                f"{sizes}: the regions were drawn on the photo lying on its side. "
                "Draw them again on an upright copy."
            )
        raise RegionError(f"{sizes}, so it describes a cropped or another picture.")
    marks = []
    for region in entry.regions:
        shape = read_shape(width, height, region.box, region.polygon)
        if (width, height) != upright:
            shape = shape.scale(image.width / width, image.height / height)
            shape = read_shape(*upright, shape.box, shape.polygon or None)
        marks.append(Mark(shape, region.label, accepted=not region.is_crowd))
    scaled = marks and (width, height) != upright
    return marks, f"{sizes}, so its regions were scaled." if scaled else ""


def _is_resized(one: tuple[float, float], other: tuple[float, float]) -> bool:
    """Whether the smaller could be the larger, reduced and rounded."""
    (width, height), large = sorted((one, other), key=max)
    factor = max(width, height) / max(large)
    return max(abs(large[0] * factor - width), abs(large[1] * factor - height)) <= ROUNDING
