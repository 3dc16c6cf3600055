"""Finding the name in one typed answer, before looking at what others typed."""

import re

from analysis.methods.names import grammar
from analysis.methods.names.changes import NO_NAME, Name
from analysis.methods.names.non_answers import DOUBT, is_non_answer
from analysis.methods.names.text import normalise, squash, tidy, tidy_english
from analysis.methods.names.words import Words

NAMING_PARTS = {"noun", "adjective"}


def read_other_language(raw: str) -> Name:
    text = tidy(raw)
    return NO_NAME if is_non_answer(text, english=False) else Name(raw).become(text, "tidied")


def read_english(raw: str, words: Words) -> Name:
    """Drop articles, hedges and second guesses: "I think it's a cat, or a dog" is "cat"."""
    text = tidy_english(raw)
    if squash(text) in words.categories:
        return Name(raw).become(text, "tidied")
    if is_non_answer(tidy(raw), english=True):
        return NO_NAME
    if not re.search("[a-z]", text):
        return read_other_language(raw)
    name = Name(raw).become(text, "tidied")
    if not _is_whole_name(text, words):
        guesses = _find_guesses(raw, words)
        if not guesses:
            return NO_NAME
        dropped = set(text.split()) - set(guesses[0].split()) - grammar.ARTICLES
        is_whole = not dropped or squash(guesses[0]) == squash(text)
        name = name.become(guesses[0], "tidied" if is_whole else "shortened")
    return name.become(_expand(name.text, words), "expanded")


def _is_whole_name(text: str, words: Words) -> bool:
    """Whether small words belong to the name: "vitamin a", "hen of the woods", the letter "a"."""
    return words.is_entry(text) and (len(text) == 1 or text not in grammar.FILLERS)


def _find_guesses(raw: str, words: Words) -> list[str]:
    text = re.sub(r"\bw/(?!o\b)", "with ", normalise(raw).replace("&", " and "))
    # Initials are one word, or "a/c" would lose its "a" as an article. So are the two sides of a
    # key that was hit by mistake, or "lap[top" would be a lap.
    text = re.sub(r"(?<=\b[a-z])[./](?=[a-z]\b)|(?<=[a-z])[;\[\]](?=[a-z])", "", text)
    clauses = (_strip_clause(tidy_english(part), words) for part in grammar.BREAKS.split(text))
    guesses = [clause for clause in clauses if not is_non_answer(clause, english=True)]
    # In "big, red apple" the comma parts two adjectives, not two guesses.
    while len(guesses) > 1 and " " in guesses[1] and words.lexicon.is_mainly_adjective(guesses[0]):
        guesses[:2] = [" ".join(guesses[:2])]
    return guesses


def _strip_clause(clause: str, words: Words) -> str:
    if doubt := list(DOUBT.finditer(clause)):
        # Before the doubt or after it may stand a guess, but not in "don't know what it's for".
        before, after = clause[: doubt[0].start()], clause[doubt[-1].end() :]
        is_question = re.match(r" (?:of |about )?(?:what|how|who|the|its|it$|this|that|any)", after)
        guess = re.search(r"\b(?:maybe|perhaps|probably|possibly|some)\b.*", after)
        after = guess[0] if guess else "" if is_question else after
        return _strip_clause(before.strip(), words) or _strip_clause(after.strip(), words)
    tokens = grammar.HEDGES.sub(" ", grammar.NEGATION.sub("", clause)).split()
    while len(tokens) > 1 and not words.is_entry(" ".join(tokens)) and _is_lead_in(tokens):
        del tokens[0]
    if _is_whole_name(name := " ".join(tokens), words) and name not in grammar.FILLERS:
        return name
    tokens = [token for token in tokens if token not in grammar.FILLERS]
    # What WordNet calls a verb is, at either end, mostly a noun that it lacks: "harry potter".
    if len(tokens) > 2 and not words.is_noun(" ".join(tokens)):
        tokens[1:-1] = [token for token in tokens[1:-1] if _can_name(token, words)]
    while tokens and tokens[-1] in grammar.LINKS:
        tokens.pop()
    return " ".join(tokens)


def _is_lead_in(tokens: list[str]) -> bool:
    """Whether the first word is an article, a pronoun or a count, as in "2 dogs"."""
    is_count = tokens[0].isdigit() or tokens[0] in grammar.NUMBERS
    is_plural = tokens[-1].endswith(("s", "men", "people", "children"))
    return tokens[0] in grammar.FILLERS or tokens[0] == "and" or (is_count and is_plural)


def _can_name(word: str, words: Words) -> bool:
    """Nouns, adjectives and prepositions can; a word that WordNet lacks may be any of them."""
    parts = words.lexicon.find_parts_of_speech(word)
    is_participle = word.endswith(("ing", "ed"))
    return (
        not parts
        or bool(parts & NAMING_PARTS)
        or is_participle
        or word in grammar.LINKS
        or word in words.own
    )


def _expand(text: str, words: Words) -> str:
    if squash(text) in words.categories:
        return text
    return " ".join(
        word if word in words.own else grammar.ABBREVIATIONS.get(word, word)
        for word in text.split()
    )
