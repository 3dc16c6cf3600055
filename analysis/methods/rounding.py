"""How a test's power is printed. Light enough for a page."""

import math


def format_power(power: float) -> str:
    """Rounded down, so that a near miss never reads as enough."""
    return f"{math.floor(power * 100) / 100:.2f}"
