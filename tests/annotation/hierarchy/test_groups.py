import pytest
from django.urls import reverse

from annotation.hierarchy.groups import Group, group_categories
from tests.support.researching import make_researcher
from tests.support.studies import make_dataset

pytestmark = pytest.mark.usefixtures("wordnet")


def test_every_category_stands_once_under_a_broad_kind():
    names = ["sparrow", "owl", "flamingo", "violin", "trumpet", "piano", "sofa", "qwrtz"]
    assert group_categories(dict.fromkeys(names, "")) == [
        Group("bird", ["sparrow", "owl", "flamingo"]),
        Group("musical instrument", ["violin", "trumpet", "piano"]),
        Group("instrumentality", ["sofa"], is_rest=True),
        Group("", ["qwrtz"]),
    ]


def test_names_that_wordnet_lacks_and_no_names_at_all():
    assert group_categories({"qwrtz": ""}) == [Group("", ["qwrtz"])]
    assert group_categories({}) == []


def test_the_page_counts_the_datasets_categories(client, db):
    user, team = make_researcher()
    dataset = make_dataset(team=team)
    client.force_login(user)
    page = client.get(reverse("dashboard:groups", args=[dataset.pk]))
    listed = [name for group in page.context["groups"] for name in group.categories]
    assert sorted(listed) == sorted(dataset.categories.values_list("name", flat=True))
    assert all(name in page.text for name in listed)
