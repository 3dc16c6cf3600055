"""Showing which object of a picture is meant."""

from collections.abc import Sequence

from PIL import Image, ImageDraw

from analysis.report.blocks import Box

MARGIN = 0.06


def frame_objects(picture: Image.Image, crop: Box | None, outlines: Sequence[Box]) -> Image.Image:
    width, height = picture.size
    if outlines:
        picture, line = picture.copy(), max(round(max(width, height) / 160), 1)
        draw = ImageDraw.Draw(picture)
        # Yellow between black can be seen on any ground.
        for colour, inset, thickness in (("black", 0, 4 * line), ("#ffd60a", line, 2 * line)):
            for left, top, right, bottom in outlines:
                x, y = left * width + inset, top * height + inset
                corner = max(right * width - inset, x), max(bottom * height - inset, y)
                draw.rectangle((x, y, *corner), outline=colour, width=thickness)
    if crop is None:
        return picture
    left, top, right, bottom = crop
    margin = max(MARGIN * max((right - left) * width, (bottom - top) * height), 1)
    return picture.crop(
        (
            max(left * width - margin, 0),
            max(top * height - margin, 0),
            min(right * width + margin, width),
            min(bottom * height + margin, height),
        )
    )
