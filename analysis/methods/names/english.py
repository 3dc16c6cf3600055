"""The English steps, which weigh each answer against what other people typed."""

from collections import Counter
from collections.abc import Mapping

from analysis.methods.names.changes import NO_NAME, Name
from analysis.methods.names.forms import choose_singular
from analysis.methods.names.grammar import LINKS
from analysis.methods.names.guessing import Guesser
from analysis.methods.names.non_answers import is_non_answer
from analysis.methods.names.reading import read_english
from analysis.methods.names.spelling import Speller
from analysis.methods.names.text import describe_emoji, squash
from analysis.methods.names.words import Words

# A longer answer is a description, not a name.
LONGEST_NAME = 5


def clean_english(
    answers: Mapping[str, Mapping[str, int]], typists: Mapping[str, set[str]], words: Words
) -> dict[tuple[str, str], Name]:
    """Clean each image's distinct answers, given their counts and who typed each."""
    read = {raw: read_english(raw, words) for raw in typists}
    people: dict[str, set[str]] = {}
    for raw, name in read.items():
        for part in {name.text, *name.text.split()} if name != NO_NAME else ():
            people.setdefault(part, set()).update(typists[raw])
    speller = Speller(words, Guesser(words, {part: len(who) for part, who in people.items()}))
    right = {name.text for name in read.values() if name != NO_NAME and _is_right(name.text, words)}

    names = {}
    in_study: Counter[str] = Counter()
    in_images: dict[str, Counter[str]] = {}
    for image, counts in answers.items():
        others: Counter[str] = Counter()
        for raw, count in counts.items():
            if read[raw].text in right:
                others[read[raw].text] += count
        in_images[image] = Counter()
        for raw, count in counts.items():
            name = read[raw]
            if name.text not in right:
                name = _mend(raw, name, others, speller, words)
            names[image, raw] = name
            in_images[image][squash(name.text)] += count
        in_study.update(in_images[image])

    for (image, raw), name in names.items():
        if name != NO_NAME and name.text.isascii():
            singular = choose_singular(name.text, words, in_images[image], in_study)
            names[image, raw] = name.become(singular, "lemma")
    return names


def _is_right(name: str, words: Words) -> bool:
    if not name.isascii():
        return True
    return words.is_noun(name) or (len(name.split()) <= LONGEST_NAME and words.is_spelt_right(name))


def _mend(raw: str, name: Name, others: Counter[str], speller: Speller, words: Words) -> Name:
    if name == NO_NAME:
        # An emoji may name the picture or only show a mood; the other answers tell which.
        emoji = describe_emoji(raw)
        return Name(emoji, "expanded") if emoji in others else name
    if len(name.text.split()) > LONGEST_NAME:
        name = name.become(_shorten(name.text, others), "shortened")
    if not words.is_spelt_right(name.text):
        name = name.become(speller.respell(name.text, others), "respelled")
    return NO_NAME if is_non_answer(name.text, english=True) else name


def _shorten(description: str, others: Counter[str]) -> str:
    """The first name in it that others gave the picture, or else its opening phrase."""
    found = [
        (place, -len(other), other)
        for other in others
        if (place := f" {description} ".find(f" {other} ")) >= 0
    ]
    if found:
        return min(found)[2]
    opening = description.split()[:LONGEST_NAME]
    ends = (i for i, word in enumerate(opening) if i and (word in LINKS or word.endswith("ing")))
    return " ".join(opening[: next(ends, LONGEST_NAME)])
