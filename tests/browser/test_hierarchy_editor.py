"""The classificationist's editor in Chromium."""

import pytest
from playwright.sync_api import expect

from annotation.hierarchy.edits import add_concept, apply_edit, update_concept_texts
from annotation.hierarchy.from_wordnet import tree_from_synset
from annotation.hierarchy.instruments import INSTRUMENTS, create_instrument_hierarchy
from annotation.hierarchy.lifecycle import create_hierarchy
from annotation.hierarchy.models import Hierarchy
from annotation.lexicon import ensure_wordnet
from annotation.lexicon.wordnet import find_senses
from tests.support.browser import PHONE, TABLET, assert_accessible
from tests.support.hierarchy_editor import (
    build_instrument_hierarchy,
    find_row,
    open_concept,
    press,
    read_outline,
)
from tests.support.researchers import make_researcher
from tests.support.studies import make_dataset, picture_bytes

pytestmark = pytest.mark.django_db(transaction=True)


@pytest.fixture
def team(client):
    ensure_wordnet()
    user, team = make_researcher()
    client.force_login(user)
    return team


@pytest.fixture
def visit(open_page, live_server, client, team):
    def visit(hierarchy=None, **device):
        page = open_page(**device)
        session = {"name": "sessionid", "value": client.cookies["sessionid"].value}
        page.context.add_cookies([session | {"url": live_server.url}])
        page.goto(live_server.url + (f"/hierarchies/{hierarchy.pk}/" if hierarchy else "/"))
        return page

    return visit


def read_tree():
    return Hierarchy.objects.get().tree


def assert_fits(page):
    page.wait_for_load_state()
    for size in (TABLET["viewport"], PHONE["viewport"]):
        page.set_viewport_size(size)
        assert page.evaluate("document.documentElement.scrollWidth") <= size["width"]
    assert_accessible(page)


def test_a_researcher_builds_the_instrument_hierarchy_from_wordnet_and_tries_it(visit):
    page = visit()
    build_instrument_hierarchy(page)

    def describe(tree):
        return [(len(tree.path(c.id)), c.wordnet, c.label, c.differentia) for c in tree]

    assert describe(read_tree()) == describe(INSTRUMENTS)
    page.get_by_role("link", name="Try the walk").click()
    for key, differentia in zip(
        "yyncy", ["sound", "stretched", "six", "oval", "thirteen"], strict=True
    ):
        expect(page.locator(".trial h2")).to_contain_text(differentia)
        page.wait_for_load_state()
        page.keyboard.press(key)
    expect(page.locator(".trial h2")).to_have_text("koto")
    assert_accessible(page)


def test_typed_text_survives_every_edit_and_its_undoing(visit, team):
    page = visit(create_instrument_hierarchy(team))
    differentia = page.get_by_label("Differentia", exact=True)
    open_concept(page, "guitar")
    differentia.fill("a guitar with a waist")
    press(page, "Skip this level", "Skipped")
    assert "--electric guitar" in read_outline(page)
    open_concept(page, "koto")
    differentia.fill("with movable bridges")
    press(page, "Undo", "Undone")
    assert "---electric guitar" in read_outline(page)
    expect(differentia).to_have_value("with movable bridges")
    open_concept(page, "guitar")
    expect(differentia).to_have_value("a guitar with a waist")
    expect(page.locator("#own-remarks")).to_contain_text("Gives a label away")

    page.get_by_label("It is a kind of").select_option(label="wind instrument")
    press(page, "Move", "Moved")
    page.get_by_text("Translations").click()
    page.get_by_label("Differentia in German").fill("mit <b>Taille</b>")
    page.get_by_role("link", name="Try the walk").click()
    expect(page.get_by_text("Nothing is recorded")).to_be_visible()
    guitar = read_tree()["1_1_1"]
    assert (guitar.parent, guitar.differentia_in("de")) == ("1_3", "mit <b>Taille</b>")
    page.go_back()
    expect(page.get_by_label("Differentia in German")).to_have_value("mit <b>Taille</b>")


def test_text_typed_while_the_server_is_away_is_kept_and_saved_later(visit, team, expected_errors):
    expected_errors.append("ERR_INTERNET_DISCONNECTED")
    page = visit(create_instrument_hierarchy(team))
    page.context.set_offline(True)
    page.get_by_label("Differentia", exact=True).fill("with keys, strings or a bell")
    find_row(page, "koto").click()
    expect(page.locator("#said")).to_contain_text("Not saved")
    expect(page.get_by_label("Label", exact=True)).to_have_value("musical instrument")
    page.context.set_offline(False)
    expect(page.locator("#said")).to_have_text("Saved.")
    assert read_tree().root.differentia == "with keys, strings or a bell"


def test_two_people_in_one_concept_lose_no_text_unasked(visit, team):
    hierarchy = create_instrument_hierarchy(team)
    page = visit(hierarchy)
    status, differentia = page.locator("#said"), page.get_by_label("Differentia", exact=True)
    page.get_by_label("Find a concept").fill("koto")
    update_concept_texts(hierarchy, "1", {"differentia": "theirs", "synonyms": "axe, gear"})
    differentia.fill("mine")
    find_row(page, "koto").click()
    expect(status).to_contain_text("changed the differentia to “theirs”")
    expect(differentia).to_have_value("mine")
    assert read_tree().root.differentia == "theirs"
    assert_accessible(page)
    press(page, "Save mine", "Saved.")
    expect(page.get_by_label("Synonyms")).to_have_value("axe, gear")
    assert read_tree().root.differentia == "mine"

    update_concept_texts(hierarchy, "1", {"differentia": "theirs again"})
    differentia.fill("mine again")
    page.get_by_label("Synonyms").fill("axe")
    page.get_by_role("button", name="Discard mine").click()
    expect(differentia).to_have_value("theirs again")
    assert read_tree().root.synonyms == ("axe",)


def test_a_page_opened_earlier_removes_nothing_unseen_and_keeps_what_is_typed(visit, team):
    hierarchy = create_instrument_hierarchy(team)
    page = visit(hierarchy)
    page.get_by_label("A new concept").fill("zither")
    open_concept(page, "koto")
    add_concept(hierarchy, "1_1_3", "bass koto")
    press(page, "Remove", "has changed since")
    assert "---bass koto" in read_outline(page)
    expect(page.get_by_label("A new concept")).to_have_value("zither")

    apply_edit(hierarchy, "1_1_3", "prune")
    page.get_by_label("Differentia", exact=True).fill("with bridges")
    find_row(page, "guitar").click()
    expect(page.locator("#said")).to_contain_text("removed this concept")
    expect(page.get_by_label("Differentia", exact=True)).to_have_value("with bridges")
    page.get_by_role("button", name="Discard mine").click()
    expect(find_row(page, "koto")).to_have_count(0)


def test_the_keyboard_alone_folds_reorders_removes_undoes_and_adds(visit, team):
    page = visit(create_instrument_hierarchy(team))
    status, keys = page.locator("#said"), page.keyboard
    page.get_by_label("Find a concept").focus()
    for key in ("Tab", "ArrowDown", "ArrowLeft", "ArrowDown", "Alt+ArrowUp"):
        keys.press(key)
    expect(status).to_contain_text("Put “keyboard instrument” earlier")
    assert read_outline(page)[1:] == [
        "-keyboard instrument",
        "-stringed instrument",
        "-wind instrument",
    ]
    expect(find_row(page, "keyboard instrument")).to_be_focused()
    keys.press("Delete")
    expect(status).to_contain_text("Removed")
    keys.press("Control+z")
    expect(status).to_contain_text("Undone")
    keys.press("End")
    keys.press("Enter")
    expect(page.get_by_label("Differentia", exact=True)).to_be_focused()
    for _ in range(8):
        keys.press("Tab")
    keys.type("flute\n")
    expect(status).to_contain_text("Added “flute”")
    keys.type("held sideways")
    keys.press("Escape")
    expect(find_row(page, "flute")).to_be_focused()
    expect(status).to_have_text("Saved.")
    assert [(c.label, c.differentia) for c in read_tree().children("1_3")] == [
        ("flute", "held sideways")
    ]


def test_a_datasets_hierarchy_gets_pictures_on_a_small_screen(visit, team):
    make_dataset(team, categories=("dhole", "crane", "red fox", "snarfblat"))
    page = visit(**PHONE)
    page.get_by_role("link", name="Hierarchies").tap()
    page.wait_for_url("**/hierarchies/")
    assert_fits(page)
    page.get_by_role("button", name="Look them up").tap()
    expect(page.get_by_text("Not found in WordNet: snarfblat")).to_be_visible()
    assert_fits(page)
    page.get_by_role("button", name="Make the hierarchy").tap()
    expect(page.get_by_role("tree")).to_be_visible()
    page.wait_for_load_state()
    open_concept(page, "dhole")
    page.get_by_role("link", name="Add pictures").tap()
    page.get_by_role("checkbox", name="dhole/0.jpg").check()
    assert_fits(page)
    page.get_by_role("button", name="Add the ticked pictures").tap()
    page.get_by_role("link", name="Add pictures").tap()
    upload = {"name": "mine.png", "mimeType": "image/png", "buffer": picture_bytes(kind="PNG")}
    page.get_by_label("Picture files").set_input_files(upload)
    page.get_by_role("button", name="Upload").tap()
    expect(page.get_by_alt_text("Example 2")).to_have_js_property("naturalWidth", 64)
    assert_fits(page)
    page.set_viewport_size(TABLET["viewport"])
    assert_accessible(page)


def test_a_concept_is_found_and_edited_among_more_than_500(visit, team):
    tree = tree_from_synset(find_senses("bird")[0], 4)
    assert len(tree) > 500
    page = visit(create_hierarchy(team, "Birds", tree))
    expect(page.get_by_role("treeitem")).to_have_count(1 + len(tree.children(tree.root.id)))
    page.get_by_label("Find a concept").fill("Jacamar")
    assert read_outline(page) == ["bird", "-piciform bird", "--jacamar"]
    open_concept(page, "jacamar")
    page.get_by_label("Differentia", exact=True).fill("with a needle of a bill")
    expect(find_row(page, "jacamar")).to_contain_text("with a needle of a bill")
    following = page.locator("#next").get_attribute("data-select")
    page.keyboard.press("Control+Enter")
    expect(page.get_by_label("Label", exact=True)).to_have_value(tree[following].label)
