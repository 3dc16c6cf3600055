"""The small words of English, which WordNet lacks or takes for nouns ("a", "it", "is", "me")."""

import re


def _list(words: str) -> frozenset[str]:
    return frozenset(words.split())


PREPOSITIONS = _list(
    """about above across against along among around at behind below beneath beside between by for
    from in inside into near of off on onto outside over through to toward towards under with
    without"""
)
LINKS = PREPOSITIONS | {"and"}
ARTICLES = _list("a an the")
FILLERS = ARTICLES | _list(
    """some any another this that these those there here my your his her its our their
    i you he she it we they me him them im i'm i'd i've it's that's thats there's theres he's she's
    they're is are was were am be been being has have had do does did would could should might
    what which who whose where when how if as than then so too very really just quite also
    something someone somebody anything maybe perhaps probably possibly definitely obviously
    actually honestly sorry lol haha um umm uh hmm oh ok okay yes yeah etc"""
)
NUMBERS = _list("two three four five six seven eight nine ten several many few")
ABBREVIATIONS = {
    "bbq": "barbecue",
    "bldg": "building",
    "choc": "chocolate",
    "govt": "government",
    "mtn": "mountain",
    "pic": "picture",
    "ppl": "people",
    "tv": "television",
    "tvs": "televisions",
    "veg": "vegetable",
}

# Words around a name that are no part of it.
HEDGES = re.compile(
    r"\b(?:"
    r"(?:i |i'd |i would )(?:\w+ly )?(?:think|guess|believe|suppose|say|see|reckon|call)"
    r"|(?:i'?m |i am )?(?:pretty|fairly|quite) sure|my (?:best )?guess"
    r"|(?:looks?|looking|seems?|appears?|something) (?:\w+ly |a bit |a lot )?(?:like|to be)"
    r"|(?:might|may|must|could) be|(?:is|it's|its) called|kinda|sorta"
    r"|of some (?:kind|sort|type)|(?:kinds?|sorts?|types?|species|breed|variety|pair) of"
    r"|(?:picture|pic|photo|photograph|image|close-? ?up) (?:of|shows|showing)"
    r")\b"
)
NEGATION = re.compile(r"\b(?:not|isn'?t|aren'?t)\b.*")
# Where one guess or thought ends and another starts; not inside "a/c", "St. Bernard" or "3.5".
BREAKS = re.compile(
    r"[,;:!?()\[\]|\n]|(?<=\w\w)[/\\](?=\w\w)|\s[/\\-]+\s|(?<=[^\W\d]{3})\.|\.{2,}"
    r"|\b(?:or|but|because|although|though)\b"
)
