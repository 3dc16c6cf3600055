"""When regions make an object. Kept apart from SciPy, which web workers don't load."""

from dataclasses import dataclass

from analysis.methods.errors import AnalysisError

RULES = {"majority": "More than half", "all": "Everyone", "any": "Anyone"}
MIN_OVERLAP, MAX_OVERLAP = 0.1, 0.9


@dataclass(frozen=True)
class Matching:
    """`overlap` is intersection over union; `rule` says who must have marked an object."""

    overlap: float = 0.5
    rule: str = "majority"

    def __post_init__(self) -> None:
        if not MIN_OVERLAP <= self.overlap <= MAX_OVERLAP:
            raise AnalysisError(
                f"The overlap must be between {MIN_OVERLAP:.0%} and {MAX_OVERLAP:.0%}."
            )
        if self.rule not in RULES:
            raise AnalysisError(f"The rule must be one of: {', '.join(RULES)}.")

    def count_needed(self, viewers: int) -> int:
        return {"majority": viewers // 2 + 1, "all": viewers, "any": 1}[self.rule]
