"""A first draft of a differentia: what a gloss says beyond the genus, naming no concept."""

import re

from annotation.hierarchy.limits import MAX_DIFFERENTIA
from annotation.hierarchy.wording import Names, find_unseen
from annotation.lexicon.synsets import Synset

OPENING = re.compile(
    r"(?:(?:any|either|one) of (?:(?:various|several|numerous|many|the) )?|any )?"
    r"(?:(?:an? )?(?:breeds?|variet(?:y|ies)|kinds?|types?) of )?"
)
# The words at which a gloss turns from what a thing is to what it has or does.
JOINT = re.compile(
    r",? (?:(?:usually|often|typically) )?"
    r"(?:by means of|that|which|whose|with|having|of|in|on|for|from|by|to|as|than"
    r"|like|between|but|used|made|bred|consisting|resembling|similar|related)\b"
)


def draft_differentia(synset: Synset, labels: Names) -> str:
    """`labels` are those of the whole hierarchy. Empty if the gloss says nothing but names."""
    own = Names(synset.lemmas)
    genera = Names(lemma for genus in [*synset.path, *synset.parents] for lemma in genus.lemmas)
    first, *rest = re.sub(r" ?\([^()]*\)", "", synset.gloss).split(";")
    clauses = [_drop_genus(OPENING.sub("", first.strip(), 1), genera), *map(str.strip, rest)]
    clauses = [_cut_at_name(_hide(clause, genera, own, labels), own, labels) for clause in clauses]
    clauses = [clause for clause in clauses if clause]
    seen = [clause for clause in clauses if not find_unseen(clause)]
    return "; ".join(seen or clauses[:1])[:MAX_DIFFERENTIA]


def _drop_genus(clause: str, genera: Names) -> str:
    """Of "a guitar with a jack" there remains "with a jack"."""
    for start, end, _ in genera.find(clause):
        if clause[:start].strip() in ("", "a", "an", "the") and JOINT.match(clause, end):
            return clause[end:].strip(" ,")
    return clause


def _hide(clause: str, genera: Names, *hidden: Names) -> str:
    """Where the genus is a label, "a small guitar" becomes "a small one"."""
    head = joint.start() if (joint := JOINT.search(clause)) else len(clause)
    kinds = list(genera.find(clause))
    ends = {head, *(end for _, end, _ in kinds)}
    spans = sorted(span for names in hidden for span in names.find(clause) if span[1] in ends)
    if not spans:
        return clause
    start, end, name = spans[0]
    end = max([end, *(far for near, far, _ in kinds if near == start)])
    before, after = clause[:start], clause[end:]
    if re.search(r"(?:^|\b(?:an?|the|of|or|and) |-)$", before) or re.match(r"[-']", after):
        return after.strip(" ,") if before.strip() in ("", "a", "an", "the") else clause
    plural = clause[end - 1] == "s" and not name.endswith("s")
    return f"{before}{'ones' if plural else 'one'}{after}"


def _cut_at_name(clause: str, *hidden: Names) -> str:
    """End the clause before the phrase in which a name first stands, or else begin it after."""
    starts = [start for names in hidden for start, _, _ in names.find(clause)]
    if not starts:
        return clause
    clause, rest = clause[: min(starts)], clause[min(starts) :]
    cut = max((joint.start() for joint in JOINT.finditer(clause)), default=0)
    clause = re.sub(rf"(?:{JOINT.pattern}| is| are| and| or)+$", "", clause[:cut])
    if len(clause.split()) > 2:
        return clause
    later = re.search(r" (?:that has|having|with) ", rest)
    return _cut_at_name(rest[later.start() + 1 :], *hidden) if later else ""
