"""Trees that cover categories, from the real WordNet."""

import random

import pytest
from django.urls import reverse

from annotation.hierarchy.broad_kinds import read_broad_kinds
from annotation.hierarchy.category_concepts import match_categories
from annotation.hierarchy.cover import CategoryGroup, build_covering_tree, group_categories
from annotation.hierarchy.drafts import ANYTHING
from annotation.hierarchy.from_wordnet import likeliest_senses, subtree_levels
from annotation.hierarchy.lint import lint_language
from annotation.hierarchy.tree import LIKE_EXAMPLES
from annotation.hierarchy.walk import find_start, list_pages, measure_walk
from annotation.lexicon.wordnet import find_senses
from tests.support.researchers import make_researcher
from tests.support.studies import make_dataset
from tests.support.trees import format_outline

pytestmark = pytest.mark.usefixtures("wordnet")


def cover(*names, sizes=None, **options):
    return build_covering_tree(likeliest_senses(dict.fromkeys(names, "")), sizes, **options)


def sample_senses(word, count):
    kinds = [node.synset for level in subtree_levels(find_senses(word)[0]) for node in level]
    return {kind.label: kind for kind in random.Random(0).sample(kinds[1:], count)}


def test_the_covering_tree_has_only_the_categories_and_their_forks():
    names = ("electric guitar", "banjo", "oboe")
    assert format_outline(cover(*names)) == [
        "musical instrument",
        "-stringed instrument",
        "--banjo",
        "--electric guitar",
        "-oboe",
    ]
    assert "--guitar" in format_outline(cover(*names, every_level=True))


def test_synonyms_share_a_concept_and_what_is_not_found_is_no_kind_of_a_category():
    tree = cover("saxophone", "sax", "snarfblat")
    assert format_outline(tree) == ["anything", "-saxophone", "-snarfblat"]
    assert "sax" in tree["c2"].synonyms


def test_every_category_stands_once_under_a_broad_kind():
    names = ["sparrow", "owl", "flamingo", "violin", "trumpet", "piano", "sofa", "qwrtz"]
    assert group_categories(dict.fromkeys(names, "")) == [
        CategoryGroup("bird", ["sparrow", "owl", "flamingo"]),
        CategoryGroup("musical instrument", ["violin", "trumpet", "piano"]),
        CategoryGroup("artifact", ["sofa"], is_rest=True),
        CategoryGroup("", ["qwrtz"]),
    ]


def test_names_that_wordnet_lacks_and_no_names_at_all():
    assert group_categories({"qwrtz": ""}) == [CategoryGroup("", ["qwrtz"])]
    assert group_categories({}) == []


def test_the_page_counts_the_datasets_categories(client, db):
    user, team = make_researcher()
    dataset = make_dataset(team=team)
    client.force_login(user)
    page = client.get(reverse("dashboard:groups", args=[dataset.pk]))
    listed = [name for group in page.context["groups"] for name in group.categories]
    assert sorted(listed) == sorted(dataset.categories.values_list("name", flat=True))
    assert all(name in page.text for name in listed)


def test_abstract_levels_go_and_the_commonest_kind_comes_first():
    sizes = {"car": 5, "bicycle": 30, "sparrow": 9, "owl": 8, "trout": 18, "corkscrew": 1}
    assert format_outline(cover(*sizes, sizes=sizes)) == [
        "whole",
        "-artifact",
        "--wheeled vehicle",
        "---bicycle",
        "---car",
        "--corkscrew",
        "-animal",
        "--trout",
        "--bird",
        "---sparrow",
        "---owl",
    ]


def test_a_mixed_list_of_hundreds_is_walked_in_few_screens_and_launches_as_drafted():
    senses = sample_senses("mammal", 120) | sample_senses("device", 120) | sample_senses("dish", 5)
    senses |= sample_senses("plant life", 30)
    tree = build_covering_tree(senses)
    ends = match_categories(tree, {name: sense.id for name, sense in senses.items()})
    assert {name: tree[id].label for name, id in ends.items()} == {name: name for name in senses}
    # A screen has more than twelve only where no level is left for a further page.
    for wide in (concept for concept in tree if len(tree.children(concept.id)) > 12):
        assert len(tree.children(wide.id)) == 13
        assert len(tree.path(list_pages(tree, wide.id)[-1][0].id)) == 7
    for end in ends.values():
        assert measure_walk(tree, end, siblings=True).screens <= 7 + len(list_pages(tree, end))
        if not tree.children(end):
            assert measure_walk(tree, end, find_start(tree, end), siblings=True).screens <= 3
    assert max(len(tree.path(concept.id)) for concept in tree) <= 7
    assert all(concept.differentia for concept in tree) and not list(lint_language(tree))


def test_a_wide_family_goes_on_pages_with_its_rarest_kinds_last():
    kinds = find_senses("terrier")[0].children[:15]
    sizes = {kind.label: 100 - place for place, kind in enumerate(kinds)}
    tree = build_covering_tree({kind.label: kind for kind in kinds}, sizes)
    pages = [[concept.label for concept in page] for page in list_pages(tree, tree.root.id)]
    assert pages == [list(sizes)[:11], list(sizes)[11:]]


def test_hundreds_of_unknown_names_get_longer_pages_and_no_deeper_tree():
    tree = build_covering_tree({f"zq{number}": None for number in range(200)})
    pages = list_pages(tree, tree.root.id)
    assert (len(pages), sum(map(len, pages)), len(pages[0])) == (6, 200, 34)


def test_a_name_that_wordnet_lacks_goes_under_the_kind_that_it_ends_in():
    tree = cover(
        "001.Laysan_Albatross", "002.Sooty_Albatross", "003.Mallard", "Acura TL Sedan 2012"
    )
    parents = {c.label: tree[c.parent].label for c in tree if c.differentia == LIKE_EXAMPLES}
    assert parents == {
        "001.Laysan_Albatross": "albatross",
        "002.Sooty_Albatross": "albatross",
        "Acura TL Sedan 2012": "sedan",
    }
    assert {c.label: c.wordnet for c in tree}["003.Mallard"] == "n01847806"


def test_in_a_list_of_foods_there_is_one_food_and_the_unknown_names_are_kinds_of_it():
    known = "pizza sushi paella risotto omelette guacamole baklava cheesecake doughnut beefsteak"
    tree = cover(*known.split(), "pad thai", "bibimbap")
    assert [concept for concept in tree if concept.label == "food"] == [tree.root]
    assert {"pad thai", "bibimbap"} < {concept.label for concept in tree.children(tree.root.id)}


def test_common_labels_leave_the_broad_kinds_their_words():
    tree = cover("can", "road", "bridge", "room", "man", "woman", "baby", "mountain")
    assert tree.root.differentia == ANYTHING
    texts = read_broad_kinds()
    broad = [concept for concept in tree if concept.wordnet in texts]
    assert len(broad) > 5 and all(c.differentia == texts[c.wordnet] for c in broad)
