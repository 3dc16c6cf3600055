"""Subtrees, covering trees and drafts, from the real WordNet."""

import pytest

from annotation.hierarchy.covering import cover_categories, match_categories
from annotation.hierarchy.growing import graft_subtree, take_subtree
from annotation.hierarchy.reviewing import review_tree
from annotation.hierarchy.tree import HierarchyError
from annotation.lexicon.synsets import find_senses, find_synset
from tests.support.trees import draw_outline

pytestmark = pytest.mark.usefixtures("wordnet")

INSTRUMENT, GUITAR, ELECTRIC, PIANO = "n03800933", "n03467517", "n03272010", "n03928116"


def cover(*names, **options):
    matches = match_categories(dict.fromkeys(names, ""))
    return cover_categories({m.name: next(iter(m.senses), None) for m in matches}, **options)


def test_a_synset_with_several_parents_is_taken_once():
    tree = take_subtree(find_synset(INSTRUMENT), 2)
    assert [concept.wordnet for concept in tree].count(PIANO) == 1
    assert max(len(tree.path(concept.id)) for concept in tree) == 3


def test_levels_that_are_not_kept_are_skipped():
    tree = take_subtree(find_synset(INSTRUMENT), 3, keep=[ELECTRIC])
    assert draw_outline(tree) == ["musical instrument", "-electric guitar"]


def test_a_subtree_past_the_limit_is_refused():
    with pytest.raises(HierarchyError, match="at most 2,000 concepts"):
        take_subtree(find_senses("entity")[0], 20)


def test_new_kinds_go_under_the_concepts_that_are_there(hierarchy):
    uke = find_senses("ukulele")[0].id
    graft_subtree(hierarchy, "1", find_synset(INSTRUMENT), 3, [GUITAR, uke])
    assert len(hierarchy.tree) == 10
    assert (hierarchy.tree["c1"].wordnet, hierarchy.tree["c1"].parent) == (uke, "1_1_1")


def test_a_draft_leaves_out_the_genus_and_what_cannot_be_seen():
    drafts = {c.label: c.differentia for c in take_subtree(find_synset(GUITAR), 1)}
    assert drafts["guitar"] == "usually having six strings"
    assert drafts["uke"] == "a small one having four strings"


@pytest.mark.parametrize(
    "word", ["musical instrument", "dog", "edible fruit", "furniture", "fungus"]
)
def test_no_draft_gives_a_label_away(word):
    tree = take_subtree(find_senses(word)[0], 3)
    assert not [remark for remark in review_tree(tree, {}) if remark.kind == "label"]
    assert sum(bool(concept.differentia) for concept in tree) > len(tree) * 0.75


@pytest.mark.parametrize(
    ("others", "gloss"), [(["heron", "stork"], "wading bird"), (["hoist", "winch"], "lifts")]
)
def test_the_other_categories_decide_between_senses(others, gloss):
    crane, *_ = match_categories(dict.fromkeys(["crane", *others], ""))
    assert gloss in crane.senses[0].gloss


def test_a_datasets_own_id_stands():
    (match,) = match_categories({"crane": PIANO})
    assert [sense.id for sense in match.senses] == [PIANO]


def test_the_covering_tree_has_only_the_categories_and_their_forks():
    names = ("electric guitar", "banjo", "oboe")
    assert draw_outline(cover(*names)) == [
        "musical instrument",
        "-stringed instrument",
        "--banjo",
        "--electric guitar",
        "-oboe",
    ]
    assert "--guitar" in draw_outline(cover(*names, every_level=True))


def test_synonyms_share_a_concept_and_what_is_not_found_is_no_kind_of_a_category():
    tree = cover("saxophone", "sax", "snarfblat")
    assert draw_outline(tree) == ["anything", "-saxophone", "-snarfblat"]
    assert "sax" in tree["c1"].synonyms


def test_a_word_leans_to_the_sense_that_it_usually_names():
    organ, *_ = match_categories(dict.fromkeys(["organ", "guitar", "banjo"], ""))
    assert "pipe organ" in organ.senses[0].lemmas


def test_a_draft_keeps_what_follows_a_name_and_ends_in_no_half_phrase():
    names = ("banjo", "guitar", "beating-reed instrument", "flute")
    tree = cover_categories({name: find_senses(name)[0] for name in names})
    drafts = {concept.label: concept.differentia for concept in tree}
    assert drafts["banjo"] == "that has long neck and circular body"
    assert not drafts["beating-reed instrument"].endswith("by means")
