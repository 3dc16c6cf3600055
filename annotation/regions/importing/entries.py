"""What a file says of one image, before any of it is checked."""

from dataclasses import dataclass, field

from annotation.texts import clean_text

MAX_TEXT = 500


@dataclass(frozen=True)
class StatedRegion:
    label: str
    box: object = None
    polygon: object = None
    is_crowd: bool = False


@dataclass(frozen=True)
class Entry:
    """`size` is None where the file gives none."""

    path: str
    size: tuple[float, float] | None
    regions: list[StatedRegion] = field(default_factory=list)


def read_words(text: object) -> str:
    return clean_text(str("" if text is None else text)[:MAX_TEXT]).strip()


def read_number(text: object) -> float | None:
    try:
        return float(str(text))
    except ValueError:
        return None


def read_size(width: object, height: object) -> tuple[float, float] | None:
    """Some tools write 0 × 0 for a size that they don't know."""
    across, down = read_number(width), read_number(height)
    return (across, down) if across and down and 0 < across < 1e9 and 0 < down < 1e9 else None
