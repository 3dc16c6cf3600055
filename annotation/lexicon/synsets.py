"""WordNet's nouns as a graph, for web workers: each synset is read from its file when wanted."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from functools import lru_cache

from anyascii import anyascii

from annotation.lexicon.files import find_entry, list_singulars, read_line
from annotation.lexicon.install import wordnet_path
from annotation.lexicon.lexicon import CONCEPT_ID, PHYSICAL_ENTITY

REMEMBERED = 8192


@dataclass(frozen=True, slots=True)
class Synset:
    """An instance, such as Mount Everest, has hypernyms but is nobody's hyponym."""

    id: str
    lemmas: tuple[str, ...]
    gloss: str
    hypernyms: tuple[str, ...]
    hyponyms: tuple[str, ...]
    is_instance: bool

    @property
    def label(self) -> str:
        return self.lemmas[0]

    @property
    def is_thing(self) -> bool:
        """Whether it is a kind of physical thing, which a picture can show."""
        return not self.is_instance and PHYSICAL_ENTITY in self.ancestors

    @property
    def parents(self) -> list["Synset"]:
        return _read_all(self.hypernyms)

    @property
    def children(self) -> list["Synset"]:
        return sorted(_read_all(self.hyponyms), key=lambda child: child.label.casefold())

    @property
    def ancestors(self) -> frozenset[str]:
        """Through every parent."""
        return _collect_ancestors(self.id)

    @property
    def path(self) -> list["Synset"]:
        """From "entity" down to its parent, through first parents."""
        return [*parents[0].path, parents[0]] if (parents := self.parents) else []


def has_wordnet() -> bool:
    return wordnet_path().is_dir()


@lru_cache(REMEMBERED)
def find_synset(id: str) -> Synset | None:
    """An id such as "n03467517" is the place of the synset's line in the file of nouns."""
    if not CONCEPT_ID.fullmatch(id):
        return None
    head, _, gloss = read_line("data.noun", int(id[1:])).decode().partition(" | ")
    if not head.startswith(id[1:]):
        return None
    fields = head.split()
    end = 4 + 2 * int(fields[3], 16)
    pointers = list(zip(fields[end + 1 :: 4], fields[end + 2 :: 4], strict=True))
    return Synset(
        id,
        tuple(lemma.replace("_", " ") for lemma in fields[4:end:2]),
        re.split(r'[;:,] *"', gloss)[0].strip("; "),
        tuple(f"n{to}" for kind, to in pointers if kind in ("@", "@i")),
        tuple(f"n{to}" for kind, to in pointers if kind == "~"),
        any(kind == "@i" for kind, _ in pointers),
    )


@lru_cache(REMEMBERED)
def find_senses(name: str, *, singulars: bool = True) -> tuple[Synset, ...]:
    """The name's noun senses, commonest first, however it is spaced; then its singular's."""
    if CONCEPT_ID.fullmatch(name):
        return tuple(_read_all([name]))
    words = re.findall(r"[a-z0-9'./]+", anyascii(name).lower())
    joined = [glue.join(words) for glue in ("_", "-", "")]
    forms = ["_".join(name.lower().split()), *joined, joined[0].replace("_", "-", 1)]
    if singulars and words:
        irregular = ["_".join([*words[:-1], one]) for one in find_entry("noun.exc", words[-1])]
        regular = [one for form in forms if not form.endswith("ss") for one in list_singulars(form)]
        forms += irregular + regular
    entries = filter(None, (find_entry("index.noun", form) for form in dict.fromkeys(forms)))
    ids = (f"n{offset}" for entry in entries for offset in entry[-int(entry[1]) :])
    return tuple(_read_all(dict.fromkeys(ids)))


def _read_all(ids: Iterable[str]) -> list[Synset]:
    return [synset for id in ids if (synset := find_synset(id))]


@lru_cache(REMEMBERED)
def _collect_ancestors(id: str) -> frozenset[str]:
    parents = _read_all([id])[0].hypernyms
    return frozenset(parents).union(*map(_collect_ancestors, parents))
