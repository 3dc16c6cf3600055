"""What a walk label's confidence means, for reports, pages and data cards alike."""

from collections.abc import Mapping, Sequence
from typing import Any

from common.formatting import format_percent, pluralize

MEANING = (
    "A label's confidence is the estimated chance that a large crowd would choose it too. Crowds "
    "share mistakes, so fewer labels may be right than it says."
)
REFERENCES = {
    "experts": "the experts' label.",
    "dataset": "the dataset's label, which may itself be wrong. To measure how many are right, "
    "have experts label a random sample.",
}


def explain_confidence(calibration: Sequence[Mapping[str, Any]], reference: str | None) -> str:
    """Return what a confidence is, with the measured share beside it where there is a reference.

    `calibration` has the bands, as results.json does.
    """
    if not (reference and calibration):
        return f"{MEANING} How many was not measured: that takes experts on a random sample."
    objects = sum(band["objects"] for band in calibration)
    confidence, correct = (
        format_percent(sum(band[key] * band["objects"] for band in calibration) / objects, 0)
        for key in ("confidence", "correct")
    )
    return (
        f"{MEANING} On the {pluralize(objects, 'object')} that could be checked, the crowd's mean "
        f"confidence is {confidence}, and {correct} have {REFERENCES[reference]}"
    )
