"""Objects as the pictures of a gallery."""

from collections import defaultdict

import pandas as pd

from analysis.methods.edits import name_object
from analysis.report.blocks import Box, Picture


class Album:
    def __init__(self, objects: pd.DataFrame, boxes: pd.DataFrame) -> None:
        self._images = objects["image"].to_dict()
        self._boxes: dict[str, Box] = {}
        self._outlines: dict[str, list[Box]] = defaultdict(list)
        for image, part, left, top, right, bottom in boxes.itertuples(index=False):
            self._outlines[image].append((left, top, right, bottom))
            if part:
                self._boxes[name_object(image, part)] = (left, top, right, bottom)

    def show_object(self, key: str, caption: str = "", detail: str = "") -> Picture:
        return Picture(self._images[key], caption, detail, crop=self._boxes.get(key))

    def show_image(self, image: str, caption: str, detail: str) -> Picture:
        """The whole picture, with its objects outlined."""
        return Picture(image, caption, detail, outlines=tuple(self._outlines[image]))
