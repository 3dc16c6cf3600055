"""WordNet and the spelling dictionary. Importing this package loads neither."""

from functools import cache

from annotation.lexicon.install import WordNetError, ensure_wordnet, wordnet_path
from annotation.lexicon.lexicon import Lexicon

__all__ = ["Lexicon", "WordNetError", "ensure_wordnet", "load_lexicon"]


@cache
def load_lexicon() -> Lexicon:
    """The process's one lexicon. The first call takes seconds, and fetches WordNet if need be."""
    ensure_wordnet()
    # NLTK takes 165 MB, which a web worker that only saves answers must not pay.
    from annotation.lexicon.reader import WordNetReader

    return Lexicon(WordNetReader(wordnet_path()))
