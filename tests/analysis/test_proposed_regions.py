"""People confirm, correct, remove and add to proposed regions."""

import csv
import io
from contextlib import contextmanager

import pytest

from accounts.models import User
from analysis import matched_regions
from analysis.folder.export import export_study_files
from analysis.methods.unchecked_proposals import flag_unchecked_proposals
from analysis.results import start_analysis
from annotation.designs.drafts import copy_study
from annotation.recruitment.costs import estimate_study_cost, read_assumptions, set_assumptions
from annotation.regions.models import Region, RegionSet
from annotation.regions.proposals import list_proposals
from annotation.regions.review import review_region
from annotation.regions.sets import delete_region_set
from annotation.regions.shapes import RegionError
from annotation.reviewing.flags import start_flagging
from annotation.reviewing.models import Flag
from annotation.studies.models import Item
from annotation.task_types import load_task_type
from annotation.task_types.base import InvalidAnswerError
from tests.support.jobs import run_jobs
from tests.support.localisation import make_proposal_study, send_boxes
from tests.support.studies import launch, make_dataset

pytestmark = pytest.mark.django_db

RIGHT, SHORT, WRONG = (0, 0, 20, 20), (22, 0, 30, 20), (50, 30, 60, 40)
PROPOSED = {RIGHT: 0.99, SHORT: 0.9, WRONG: 0.85}
MISSED = (0, 30, 20, 45)


def read_file(study, name):
    content = dict(export_study_files(study))[name]
    return (content if isinstance(content, bytes) else b"".join(content)).decode()


def test_each_object_says_where_it_came_from_and_who_did_not_look_is_flagged():
    study = make_proposal_study(make_dataset(images=3), PROPOSED, observations=3)
    # The correction overlaps its proposal by only 40%.
    for right in (42, 44):
        boxes = [(*RIGHT, 1), (22, 0, right, 20, 2), MISSED]
        careful = send_boxes(study, lambda _, boxes=boxes: boxes)
    hasty = send_boxes(study, lambda _: [(*box, n) for n, box in enumerate(PROPOSED, 1)])
    start_analysis(study)
    start_flagging(study)
    run_jobs()

    objects = study.region_sets.first().regions.filter(image__name="dhole/0.jpg", accepted=True)
    assert list(objects.order_by("number").values_list("box", "origin", "score", "support")) == [
        ([*RIGHT], "confirmed", 0.99, 3),
        ([*MISSED], "drawn", None, 2),
        ([22, 0, 43, 20], "corrected", 0.9, 2),
    ]
    flag = Flag.objects.get(evidence__contains="proposed")
    assert flag.participant == hasty and "in 6 of 6 pictures" in flag.evidence

    rows = csv.DictReader(io.StringIO(read_file(study, "regions.csv")))
    own = [(r["origin"], r["proposal"]) for r in rows if r["participant"] == careful.pseudonym]
    assert own[:3] == [("confirmed", "1"), ("corrected", "2"), ("drawn", "")]
    assert "dhole/0.jpg,3,50.0,30.0,60.0,40.0,0.85,lab/finder" in read_file(study, "proposals.csv")
    procedure = "proposed by lab/finder, with a score of 0.8 or more"
    assert procedure in read_file(study, "preregistration.txt")
    methods = read_file(study, "methods.txt")
    assert procedure in methods
    assert "Of 18 proposed regions, 6 were kept as they were, 6 corrected and 6 removed" in methods


def test_a_decision_made_while_a_version_is_being_written_is_in_it(monkeypatch):
    study = make_proposal_study(make_dataset(images=1), PROPOSED)
    send_boxes(study, lambda _: [RIGHT])
    start_analysis(study)
    run_jobs()
    region, stage = study.region_sets.get().regions.first(), matched_regions.stage_region_set

    @contextmanager
    def write_and_reject(*arguments, **fields):
        with stage(*arguments, **fields) as staged:
            assert study.region_sets.count() == 1
            review_region(region, False, User(username="one"))
            yield staged

    monkeypatch.setattr(matched_regions, "stage_region_set", write_and_reject)
    start_analysis(study)
    run_jobs()
    latest = study.region_sets.first()
    assert (latest.version, latest.regions.get(image=region.image).accepted) == (2, False)
    assert not RegionSet.with_hidden.filter(hidden=True).exists()


def test_a_launched_study_keeps_its_proposals_and_a_copy_takes_the_latest():
    study, user = make_proposal_study(make_dataset(images=1), PROPOSED), User(username="one")
    wrong = study.region_set.regions.filter(number=3).first()
    review_region(wrong, False, user)
    copy = launch(copy_study(study))
    assert [list(list_proposals(s.pk)[wrong.image_id]) for s in (study, copy)] == [
        [1, 2, 3],
        [1, 2],
    ]
    with pytest.raises(RegionError, match="A study uses"):
        delete_region_set(study.region_set, user)


def test_the_estimate_counts_the_proposals_that_are_shown_unless_seconds_were_typed():
    study = make_proposal_study(make_dataset(images=1), {(n, 0, n + 5, 5): 1 for n in range(30)})
    Region.objects.filter(image__name="dhole/0.jpg", number__gt=1).update(accepted=False)
    assert estimate_study_cost(study).assumptions.seconds == (2 * 6 + (1 + 25) * 4) / 2
    set_assumptions(study, read_assumptions(study).revise(seconds=30))
    assert estimate_study_cost(study).minutes == 4


def test_the_page_gets_no_label_or_score_and_only_what_an_answer_can_hold():
    many = {(n, 0, n + 5, 5): n / 100 for n in range(45)}
    study = make_proposal_study(make_dataset(images=1), many)
    Region.objects.update(polygon=[[n / 10, n % 2] for n in range(50)])
    task, item = load_task_type(study.tasks.get()), Item.objects.first()
    offered = task.page_data([item], "")["proposals"][item.pk]
    assert len(offered) == 25
    assert offered[0] == {"box": [20, 0, 25, 5], "polygon": None, "proposal": 21, "pending": True}
    with pytest.raises(InvalidAnswerError, match="until each proposed box is judged"):
        task.clean_answer({"regions": offered, "done": True}, item, "")
    strays = [{"box": list(RIGHT), "proposal": n, "origin": "confirmed"} for n in (1, [21], "21")]
    cleaned = task.clean_answer({"regions": strays, "done": True}, item, "")
    assert cleaned["regions"] == [{"box": list(RIGHT), "polygon": None}] * 3


@pytest.mark.parametrize(
    "images",
    [
        [{1: False, 2: False, 3: False}] * 20,
        [{1: False, 2: True, 3: False}] * 20,
        [{1: False, 2: True}] * 20,
        [{1: False, 2: True, 3: True}] * 4,
        [{1: False, 2: True, 3: True}, {1: True, 2: True, 3: True}] * 10,
    ],
    ids=["good proposals", "one fussy person", "one other", "few pictures", "half of the time"],
)
def test_keeping_proposals_is_not_flagged_without_evidence(images):
    assert list(flag_unchecked_proposals(images)) == []
