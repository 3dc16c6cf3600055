from types import SimpleNamespace

import pandas as pd

from analysis.report.confidence_note import explain_confidence
from analysis.report.sections.walks.summary import _describe_confidence


def test_the_measured_share_stands_beside_the_confidence_or_is_said_to_be_missing():
    bands = [
        {"objects": 10, "confidence": 0.5, "correct": 0.4},
        {"objects": 30, "confidence": 0.98, "correct": 0.8},
    ]
    assert explain_confidence(bands, "experts").endswith(
        "On the 40 objects that could be checked, the crowd's mean confidence is 86%, and 70% "
        "have the experts' label."
    )
    assert "not measured" in explain_confidence((), None)
    assert "70% have the dataset's label, which may itself be wrong" in explain_confidence(
        bands, "dataset"
    )


def test_the_mean_confidence_says_which_labels_it_leaves_out():
    labels = pd.DataFrame(
        [(0.9, False, False), (0.7, False, False), (None, True, False), (None, False, True)],
        columns=["confidence", "settled", "by_experts"],
    ).assign(people=3)

    def describe(rows):
        walks = SimpleNamespace(object_labels=rows, calibration=(), reference=None)
        return next(_describe_confidence(walks))

    assert "of 80%, without the 2 that experts or researchers decided. " in describe(labels)
    assert "of 80%. " in describe(labels[:2])
