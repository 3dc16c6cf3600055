"""WordNet's files, read in place. Workers share their pages, and none of them loads NLTK."""

import mmap
from functools import cache

from annotation.lexicon.install import wordnet_path

ENDINGS = {"": "", "s": "", "es": "", "ies": "y", "ves": "f", "men": "man"}


def find_entry(name: str, word: str) -> list[str]:
    """The fields after the word in an index or a list of exceptions, by binary search."""
    index, wanted = _map_file(name), word.encode(errors="replace")
    low, high = 0, len(index)
    while wanted and low < high:
        start = index.rfind(b"\n", 0, (low + high) // 2) + 1
        found, end = index[start : index.find(b" ", start)], index.find(b"\n", start)
        if found == wanted:
            return index[start:end].decode().split()[1:]
        low, high = (end + 1, high) if found < wanted else (low, start)
    return []


def list_singulars(word: str) -> list[str]:
    """The word itself, then all of which it could be the regular plural."""
    return [word.removesuffix(many) + one for many, one in ENDINGS.items() if word.endswith(many)]


def read_line(name: str, offset: int) -> bytes:
    """Empty where no line starts at the offset."""
    file = _map_file(name)
    return file[offset : file.find(b"\n", offset)] if file[offset - 1 : offset] == b"\n" else b""


@cache
def _map_file(name: str) -> mmap.mmap:
    with (wordnet_path() / name).open("rb") as file:
        return mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
