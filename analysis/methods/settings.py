"""The settings of an analysis. Free of SciPy, so that web workers can import it."""

from dataclasses import dataclass, field
from typing import Literal, get_args

from analysis.methods.errors import AnalysisError
from analysis.methods.schema import METHODS, Method

MAX_SCALE = 100
QuestionKind = Literal["number", "choice", "multiple", "text", "rating"]

MAX_SEED = 2**31 - 1
MATCHING_RULES = {"majority": "More than half", "all": "Everyone", "any": "Anyone"}
MIN_OVERLAP, MAX_OVERLAP = 0.1, 0.9
# Polygons that overlap by less are of different objects, however alike their boxes are.
SAME_POLYGON_IOU = 0.5


@dataclass(frozen=True)
class AnalysisSettings:
    """The options of an analysis.

    `cleaning` is `literal` for Algorithm 5 to the letter. `languages` is by population. `reference`
    is what walks are scored against; by default the experts, where there are any.
    """

    method: Method = "robust"
    clusters: int | None = None
    cleaning: Literal["careful", "literal"] = "careful"
    seed: int = 0
    languages: dict[str, str] = field(default_factory=dict)
    question_kinds: dict[str, QuestionKind] = field(default_factory=dict)
    reference: Literal["experts", "dataset"] | None = None
    rating_scales: dict[str, list[int]] = field(default_factory=dict)

    def __post_init__(self) -> None:
        if self.method not in METHODS:
            raise AnalysisError("The method must be “robust” or “paper”.")
        if self.cleaning not in ("careful", "literal"):
            raise AnalysisError("The cleaning must be “careful” or “literal”.")
        if self.reference not in (None, "experts", "dataset"):
            raise AnalysisError("The reference must be “experts” or “dataset”.")
        if self.clusters is not None and (type(self.clusters) is not int or self.clusters < 1):
            raise AnalysisError("The number of clusters must be a whole number of 1 or more.")
        if type(self.seed) is not int or not 0 <= self.seed <= MAX_SEED:
            raise AnalysisError(f"The seed must be a whole number from 0 to {MAX_SEED}.")
        if not isinstance(self.languages, dict) or not all(
            isinstance(language, str) for language in self.languages.values()
        ):
            raise AnalysisError("Languages must map each population to a code such as “en”.")
        if not isinstance(self.question_kinds, dict) or not all(
            kind in get_args(QuestionKind) for kind in self.question_kinds.values()
        ):
            raise AnalysisError(
                "A question's kind must be number, choice, multiple, text or rating."
            )
        if not isinstance(self.rating_scales, dict) or not all(
            isinstance(ends, list)
            and [type(end) for end in ends] == [int, int]
            and -MAX_SCALE <= ends[0] < ends[1] <= min(ends[0], MAX_SCALE) + MAX_SCALE
            for ends in self.rating_scales.values()
        ):
            raise AnalysisError("A rating's scale must be its lowest and highest point: [1, 5].")

    def language_of(self, population: str) -> str:
        """Return a population's language code. The entry under "" is the default."""
        return self.languages.get(population) or self.languages.get("") or "en"


@dataclass(frozen=True)
class RegionMatching:
    """When several people's regions count as one agreed object.

    `overlap` is the least intersection over union, and `rule` says who must have marked it.
    """

    overlap: float = 0.5
    rule: str = "majority"

    def __post_init__(self) -> None:
        if not MIN_OVERLAP <= self.overlap <= MAX_OVERLAP:
            raise AnalysisError(
                f"The overlap must be between {MIN_OVERLAP:.0%} and {MAX_OVERLAP:.0%}."
            )
        if self.rule not in MATCHING_RULES:
            raise AnalysisError(f"The rule must be one of: {', '.join(MATCHING_RULES)}.")

    def min_support(self, viewers: int) -> int:
        """Return how many of an image's `viewers` must have marked an object."""
        return {"majority": viewers // 2 + 1, "all": viewers, "any": 1}[self.rule]
