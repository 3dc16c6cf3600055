"""NLTK's WordNet reader, fitted to a copy that lacks NLTK's extra files. Import it late."""

import io
import threading
import warnings
from pathlib import Path
from typing import Any

import nltk
from nltk.corpus.reader.wordnet import WordNetCorpusReader

LEXICOGRAPHER_FILES = 45


class WordNetReader(WordNetCorpusReader):
    def __init__(self, folder: Path) -> None:
        # NLTK refuses to read outside the folders on its path.
        nltk.data.path.append(str(folder))
        self._reading = threading.RLock()
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "The multilingual functions")
            super().__init__(str(folder), None)

    def open(self, file: str) -> Any:
        if file == "lexnames":
            # Debian's copy lacks this table, which the reader insists on and nothing here uses.
            return io.StringIO("".join(f"{n} file{n} 0\n" for n in range(LEXICOGRAPHER_FILES)))
        return super().open(file)

    def map_wn(self, version: str = "wordnet") -> None:
        """Map nothing: NLTK would look for a second copy of WordNet to map from."""

    def synset_from_pos_and_offset(self, pos: str, offset: int) -> Any:
        # Threads share one open file, and would move each other's place in it.
        with self._reading:
            return super().synset_from_pos_and_offset(pos, offset)

    def list_nouns(self) -> dict[str, list[int]]:
        """Each noun's synset offsets, commonest sense first."""
        return {
            noun: parts["n"] for noun, parts in self._lemma_pos_offset_map.items() if "n" in parts
        }

    def find_base_forms(self, word: str, part: str) -> list[str]:
        """All base forms: `morphy` gives only the first, which for "shoes" is "shoes"."""
        return self._morphy(word, part)

    def count_senses(self) -> dict[str, int]:
        """How often each sense key occurs in WordNet's tagged corpus."""
        with self.open("cntlist.rev") as file:
            rows = [line.split() for line in file.read().splitlines()]
        return {key: int(count) for key, _, count in rows}
