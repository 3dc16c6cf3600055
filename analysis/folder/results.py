"""The findings as `results.json`."""

import json
from dataclasses import fields, is_dataclass
from typing import Any

import numpy as np
import pandas as pd

from analysis.folder.reading import StudyFolder
from analysis.methods.findings import Findings, PopulationFindings
from analysis.methods.layouts import FORMAT


def format_results(study: StudyFolder, findings: Findings) -> str:
    results = {
        "format": FORMAT,
        "study": study.name,
        "simulated": findings.inputs.simulated_participants > 0,
        "settings": findings.settings,
        "inputs": findings.inputs,
        "design": study.design,
        **_describe(findings.everyone),
        "caveats": [*findings.caveats, *findings.everyone.caveats],
        "unmatched": study.unmatched,
        "name_changes": findings.names["change"].value_counts().sort_index(),
        "populations": {name: _describe(found) for name, found in findings.populations.items()},
        "comparisons": findings.comparisons,
        "ranking": findings.ranking,
        "questionnaire": findings.questionnaire,
    }
    # A NaN would be a number that nobody measured, and is not JSON either.
    return json.dumps(
        _drop_absent(results), default=_simplify, allow_nan=False, ensure_ascii=False, indent=1
    )


def _describe(found: PopulationFindings) -> dict[str, Any]:
    # The labels are a table of their own.
    return _drop_absent({k: v for k, v in _simplify(found).items() if k != "labels"})


def _drop_absent(parts: dict[str, Any]) -> dict[str, Any]:
    return {
        key: part
        for key, part in parts.items()
        if part is not None and not (isinstance(part, dict | tuple | pd.Series) and len(part) == 0)
    }


def _simplify(value: Any) -> Any:
    if is_dataclass(value):
        return {field.name: getattr(value, field.name) for field in fields(value)}
    if isinstance(value, pd.Series):
        return {str(key): item for key, item in value.items()}
    if isinstance(value, np.ndarray | np.generic):
        return value.tolist()
    raise TypeError(f"{type(value).__name__} has no place in results.json")
