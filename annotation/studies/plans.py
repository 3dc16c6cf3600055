"""What a researcher asks for when designing a study. The defaults are the paper's."""

from dataclasses import dataclass
from typing import Any, Literal

from accounts.errors import UserError

MAX_BATCH = 60
MAX_ITEMS = 3_000_000


@dataclass(frozen=True)
class Plan:
    batch_categories: int = 5
    batch_images: int = 8
    category_effect: float = 0.9
    image_effect: float = 0.5
    alpha: float = 0.05
    power: float = 0.8
    minimum_success: float = 0.5
    expected_success: float = 0.75
    # Each of these three, where given, replaces the computed number.
    categories: int | None = None
    images_per_category: int | None = None
    observations: int | None = None
    dealing: Literal["overlapping", "fixed"] = "overlapping"
    choice: Literal["random", "rarest", "hand"] = "random"
    branch: str = ""
    chosen: tuple[str, ...] = ()

    @classmethod
    def from_json(cls, stored: dict[str, Any]) -> "Plan":
        return cls(**{**stored, "chosen": tuple(stored.get("chosen", ()))})


def check_batch(plan: Plan) -> None:
    if (batch := plan.batch_categories * plan.batch_images) > MAX_BATCH:
        raise UserError(f"That is {batch:,} pictures a person. The limit is {MAX_BATCH}.")


def check_answers(count: int) -> None:
    if count > MAX_ITEMS:
        raise UserError(
            f"This design asks for {count:,} answers, and the limit is {MAX_ITEMS:,}. "
            "Choose fewer categories, images or observations."
        )
