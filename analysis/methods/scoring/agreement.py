"""How far people agree with each other and, by plurality, with the dataset."""

import numpy as np
import pandas as pd
from scipy import sparse

from analysis.methods.scoring.intervals import divide, make_summer
from analysis.methods.tables import UNKNOWN


class Ballots:
    """People's answers, ready to be counted under many weightings at once.

    Weights have a row per image or participant, in sorted order, and a column per weighting.
    """

    def __init__(self, answers: pd.DataFrame, category: pd.Series) -> None:
        image, images = pd.factorize(answers["image"], sort=True)
        label, labels = pd.factorize(answers["label"], sort=True)
        participant, participants = pd.factorize(answers["participant"], sort=True)
        self.images, self.participants = len(images), len(participants)
        cells, cell = np.unique(image * len(labels) + label, return_inverse=True)
        self.cell_image, cell_label = np.divmod(cells, len(labels))
        self.to_cells = sparse.csr_array((np.ones(len(cell)), (cell, participant)))
        self.to_images = make_summer(self.cell_image, self.images)
        self.to_labels = make_summer(cell_label, len(labels))
        self.seen_by = sparse.csr_array(self.to_images @ self.to_cells)
        truth = category.reindex(images)
        self.has_category = truth.notna().to_numpy()
        own = labels.get_indexer(truth.mask(truth == UNKNOWN))
        self.right = cell_label == own[self.cell_image]

    def measure_alpha(self, images: np.ndarray, participants: np.ndarray) -> np.ndarray:
        """Krippendorff's nominal alpha; NaN where there is no pair, or only one label.

        Someone drawn twice is not paired with their own copy, which would always agree.
        """
        votes = self.to_cells @ participants
        observations, with_self = self.to_images @ votes, self.seen_by @ participants**2
        pairs = observations**2 - with_self
        agreement = divide(self.to_images @ votes**2 - with_self, pairs, 0.0)
        pairable = images * (pairs > 0)
        values = self.to_labels @ (votes * pairable[self.cell_image])
        total = values.sum(axis=0)
        observed = (pairable * observations * (1 - agreement)).sum(axis=0)
        return 1 - divide(observed * (total - 1), total**2 - (values**2).sum(axis=0))

    def measure_plurality(self, images: np.ndarray, participants: np.ndarray) -> np.ndarray:
        """The share of images on which their category got more votes than any other answer."""
        votes = self.to_cells @ participants
        own = self.to_images @ (votes * self.right[:, None])
        rivals = self.to_images @ (votes >= np.maximum(own, 1)[self.cell_image]).astype(float)
        counted = images * (rivals > 0) * self.has_category[:, None]
        return divide((counted * ((own > 0) & (rivals == 1))).sum(axis=0), counted.sum(axis=0))
