"""From a folder's name to a category's name and WordNet concept."""

import re

from annotation.lexicon import load_lexicon
from annotation.lexicon.lexicon import CONCEPT_ID

# The study folder writes this for "I don't know", so no category can be called by it.
UNKNOWN = "unknown"
WORDNET_ID = re.compile(rf"({CONCEPT_ID.pattern})(?:[-_ ]+(.+))?")
MAX_LENGTH = 200


def name_category(folder: str) -> tuple[str, str]:
    """Return the name that participants will read, and the concept where the folder gives one."""
    name, concept = folder, ""
    if match := WORDNET_ID.fullmatch(folder):
        concept = match[1]
        name = match[2] or next(iter(load_lexicon().lemmas(concept)), folder)
    name = (" ".join(name.replace("_", " ").split()) or folder)[:MAX_LENGTH]
    return (f"{name} (category)" if name.casefold() == UNKNOWN else name), concept
