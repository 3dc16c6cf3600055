import io
import re

import pytest
from PIL import Image

from annotation.designs.lifecycle import change_state
from annotation.designs.options import TaskOptions, set_options
from annotation.recruitment.browsers import register_browser
from annotation.studies.models import Item, Study
from tests.support.participant_client import ParticipantClient, make_answer
from tests.support.researchers import make_researcher
from tests.support.snapshots import built_once
from tests.support.walks import find_concept, make_walk_draft

pytestmark = pytest.mark.django_db


def launch(checks=0, **plan):
    return make_running_walk(make_researcher()[1], checks, **plan)


@built_once
def make_running_walk(team, checks, **plan):
    study = make_walk_draft(team, observations=1, **plan)
    set_options(study, TaskOptions(practice=False, checks=checks))
    change_state(study, Study.State.RUNNING)
    return study


def start(study):
    visitor = ParticipantClient(study)
    visitor.start(consent="yes")
    return visitor


def walk(*steps):
    return {"steps": [{"question": q, "answer": a, "milliseconds": 700} for q, a in steps]}


# An instrument, with strings, and of no kind that the hierarchy has.
STRINGED = walk((0, "yes"), (1, "yes"), (2, "no"), (5, "unsure"), (6, "no"))


def send(visitor, value, sequence=1):
    answer = make_answer(visitor.list_items()[0]["id"], value, sequence)
    return [r["reason"] for r in visitor.post("answers", {"answers": [answer]}).json()["refused"]]


def test_a_walk_that_no_child_takes_stops_at_the_current_concept_and_keeps_every_step():
    study = launch()
    visitor = start(study)
    assert send(visitor, STRINGED) == []
    stored = visitor.participant.answers.get().value
    assert stored["concept"] == find_concept(study, "stringed instrument")
    assert [(s["answer"], s["milliseconds"]) for s in stored["steps"]][-2:] == [
        ("unsure", 700),
        ("no", 700),
    ]


@pytest.mark.parametrize(
    ("value", "cause"),
    [
        (walk((0, "yes"), (2, "yes")), "Step 2 answers about concept"),
        (walk((0, "no"), (1, "yes")), "goes on after its end"),
        (walk((0, "maybe")), "“maybe” is no answer"),
        (walk((99, "yes")), "Each step needs"),
        ({"label": "Koto"}, "Each step needs"),
    ],
)
def test_a_path_that_the_tree_does_not_allow_is_refused_with_the_cause(value, cause):
    (reason,) = send(start(launch()), value)
    assert cause in reason


def test_half_a_walk_is_saved_but_does_not_finish_the_task_and_can_be_taken_up_by_id():
    visitor = start(launch())
    visitor.answer_all(STRINGED)
    assert send(visitor, walk((0, "yes")), sequence=2) == []
    assert visitor.post("finish", {"position": 0}).status_code == 409
    returning = ParticipantClient(
        link=f"/p/{register_browser(visitor.participant, 'other').token}/"
    )
    assert len(returning.list_items()) == 1
    assert visitor.participant.token not in returning.look().text
    assert send(returning, STRINGED, sequence=3) == []
    returning.post("finish", {"position": 0})
    assert visitor.participant.status == "counted"


def test_no_label_and_no_concept_id_reaches_the_browser():
    study = launch(checks=1)
    visitor = start(study)
    visitor.answer_all(STRINGED)
    page = visitor.look().text.lower()
    assert not re.search("guitar|koto|dulcimer|stringed|wind instrument|concept", page)


def test_only_those_who_walked_name_their_piles_and_never_the_discharged_one():
    study = launch(control=True, piles=True)
    by_arm = {v.participant.claim.slot.arm: v for v in (start(study), start(study))}
    control, walker = by_arm["labels"], by_arm["differentia"]
    assert len(control.look().context["work"]["categories"]) == 9
    control.answer_all({"label": None})
    control.post("finish", {"position": 0})
    assert control.participant.status == "counted"

    walker.answer_all(STRINGED)
    send(walker, walk((0, "no")), sequence=2)
    walker.post("finish", {"position": 0})
    (pile,) = walker.list_items()
    assert walker.client.get(pile["picture"])["Content-Type"] == "image/jpeg"
    walker.answer_all({"label": "harps"})
    walker.post("finish", {"position": 1})
    assert walker.participant.status == "counted"
    named = {"label": "harps", "concept": find_concept(study, "stringed instrument")}
    assert walker.participant.answers.last().value == named


@pytest.mark.parametrize(("several", "size"), [("outline", (64, 48)), ("crop", (16, 20))])
def test_an_object_is_shown_outlined_in_its_image_or_cut_out(several, size):
    visitor = start(launch(several=several))
    small = Item.objects.get(region__number=2).pk
    (url,) = [item["picture"] for item in visitor.list_items() if item["id"] == small]
    picture = Image.open(io.BytesIO(visitor.client.get(url).content))
    assert picture.size == size
    is_plain = all(high - low < 10 for low, high in picture.getextrema())
    assert is_plain == (several == "crop")
