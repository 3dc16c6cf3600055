"""The names of a result's files, and a report's links to them. Free of pandas, for web workers."""

import base64
import re
from collections.abc import Iterable

from anyascii import anyascii
from django.utils.text import slugify

REPORT_FILE = "report.html"
# The start of a report's link to a file that is not inside it: a PDF, or one that is too large.
LINKED_FILE = re.compile(r'href="(?=figures/|tables/)')
WHOLE_LINK = re.compile(rf'<a\s+{LINKED_FILE.pattern}([^"]+)"[^>]*>([^<]*)</a>')


def format_data_url(content: bytes, media_type: str) -> str:
    """Return a URL that holds the content itself."""
    return f"data:{media_type};base64,{base64.b64encode(content).decode()}"


def unique_file_stem(name: str, taken: set[str]) -> str:
    """Return `name` as an ASCII slug that is not yet in `taken`, and add it there."""
    stem = slugify(anyascii(name).replace(".", "-"))[:100] or "unnamed"
    free = next(s for n in range(1, len(taken) + 2) if (s := stem + f"-{n}" * (n > 1)) not in taken)
    taken.add(free)
    return free


def name_population_folders(populations: Iterable[str]) -> dict[str, str]:
    """Return the folder of each population's tables. Those of everyone pooled, "", are in none."""
    taken: set[str] = set()
    names = sorted(set(populations) - {""})
    return {"": ""} | {name: f"populations/{unique_file_stem(name, taken)}/" for name in names}
