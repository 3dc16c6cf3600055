from collections import Counter

import pytest

from annotation.studies.models import Study
from common.errors import UserError
from tests.support.localisation import make_localisation_study
from tests.support.participant_client import ParticipantClient
from tests.support.snapshots import built_once
from tests.support.studies import make_dataset, make_localisation_draft, make_team

pytestmark = pytest.mark.django_db


@built_once
def make_study(team):
    return make_localisation_study(make_dataset(team))


@pytest.mark.parametrize(("sample", "images", "sizes"), [(None, 14, {3, 4}), (5, 5, {2, 3})])
def test_each_image_goes_to_exactly_so_many_different_people(sample, images, sizes):
    study = make_localisation_draft(make_dataset(images=7), "A", {"all": "de"}, 3, 4, sample)
    slots = study.populations.get().slots.all()
    batches = [[item.image_id for item in slot.items.all()] for slot in slots]
    views = Counter(image for batch in batches for image in set(batch))
    assert list(views.values()) == [3] * images and set(map(len, batches)) == sizes
    assert study.design["participants"] == len(batches)
    assert study.tasks.get().settings["practice"] and "Ihre" in study.populations.get().consent


@pytest.mark.parametrize("sizes", [{"sample": 5}, {"observations": 0}, {"images_per_person": 999}])
def test_a_design_that_cannot_be_leaves_no_study(sizes):
    with pytest.raises(UserError, match=r"between 1 and|Ensure this value"):
        make_localisation_draft(make_dataset(), "A", {"all": "en"}, **sizes)
    assert not Study.objects.exists()


@pytest.mark.parametrize(
    ("value", "cause"),
    [
        ({"regions": [{"box": [0, 0, 66, 9]}], "done": True}, "outside its image of 64 × 48"),
        ({"regions": [{"box": [0, 0, 9, 9]}] * 41, "done": True}, "at most 40 regions"),
        ({"regions": [{"polygon": [[0, 0], [9, 9]] * 501}], "done": True}, "1,000 corners"),
        ({"regions": [[0, 0, 9, 9]], "done": True}, "a list of objects"),
        ({"regions": []}, "whether the picture is done"),
    ],
)
def test_a_bad_answer_is_refused_with_the_cause(value, cause):
    visitor = ParticipantClient(make_study(make_team()))
    visitor.start(consent="yes")
    assert cause in visitor.answer_all(value).json()["refused"][0]["reason"]
    assert not visitor.participant.answers.exists()


def test_a_picture_that_is_not_done_keeps_the_task_open():
    visitor = ParticipantClient(make_study(make_team()))
    visitor.start(consent="yes")
    visitor.answer_all({"regions": [{"box": [0, 0, 9, 9]}], "done": False})
    assert visitor.post("finish", {"position": 0}).status_code == 409
