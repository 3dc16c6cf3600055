import csv

import pytest

from accounts.models import User
from analysis.folder.export import write_study_tables
from analysis.methods.settings import RegionMatching
from analysis.results import (
    count_participant_changes,
    refresh_results,
    start_analysis,
    start_matching,
)
from annotation.recruitment.models import Participant
from annotation.regions.review import count_by_filter, review_region
from annotation.regions.sets import freeze_region_set
from annotation.regions.shapes import RegionError
from annotation.reviewing.decisions import set_eligibility
from annotation.reviewing.flags import start_flagging
from annotation.reviewing.models import Flag
from jobs.models import Job
from tests.support.jobs import run_jobs
from tests.support.localisation import make_localisation_study, send_boxes
from tests.support.snapshots import built_once
from tests.support.studies import make_dataset, make_team

pytestmark = pytest.mark.django_db

REVIEWER = User(username="researcher")

LEFT, RIGHT, STRAY = (0, 0, 20, 20), (30, 0, 50, 20), (0, 30, 10, 40)
SCENES = {"dhole/0.jpg": [LEFT], "dhole/1.jpg": [RIGHT, LEFT], "siamang/0.jpg": []}


def see(image):
    return SCENES.get(image.name, [RIGHT])


@built_once
def make_study(team):
    """Two of its three people have finished. One of them marked a stray box in every image."""
    study = make_localisation_study(make_dataset(team), observations=3)
    send_boxes(study, see)
    send_boxes(study, lambda image: [*see(image), STRAY])
    return study


@pytest.fixture
def study():
    return make_study(make_team())


def match(study):
    start_analysis(study)
    run_jobs()
    return study.region_sets.first()


def read(region_set, name="dhole/1.jpg"):
    regions = region_set.regions.filter(image__name=name).order_by("number")
    return [(tuple(region.box), region.support, region.accepted) for region in regions]


def test_the_scheduler_matches_a_full_study_once_and_again_when_someone_is_excluded(study):
    last = send_boxes(study, see)
    for _ in range(2):
        refresh_results()
        run_jobs()
    first = study.region_sets.get()
    assert set(Job.objects.values_list("kind", flat=True)) == {
        "agree_on_objects",
        "flag_participants",
    }
    assert read(first) == [(LEFT, 3, True), (RIGHT, 3, True), (STRAY, 1, False)]
    assert count_by_filter(first) == {"": 4, "none": 1, "one": 2, "several": 1, "doubtful": 4}
    assert first.coverage.get(image__name="siamang/0.jpg").saw_nothing == 2
    set_eligibility([last], usable=False)
    assert count_participant_changes(first, study) == (0, 1)
    refresh_results()
    run_jobs()
    assert read(study.region_sets.get(version=2))[0] == (LEFT, 2, True)


def test_decisions_pass_to_the_next_version_and_so_does_the_rule(study):
    first = match(study)
    review_region(first.regions.get(image__name="dhole/1.jpg", number=1), False, REVIEWER)
    review_region(first.regions.get(image__name="dhole/1.jpg", number=3), True, REVIEWER)
    send_boxes(study, lambda image: [(1, 1, 21, 21)])
    start_matching(study, RegionMatching(rule="all"))
    run_jobs()
    second = match(study)
    assert read(second) == [(STRAY, 1, True), (LEFT, 3, False), (RIGHT, 2, False)]
    with pytest.raises(RegionError, match="changed in a newer version"):
        review_region(first.regions.get(image__name="dhole/1.jpg", number=1), True, REVIEWER)


def test_an_accept_outlives_the_exclusion_and_return_of_its_drawer(study):
    region = match(study).regions.get(image__name="dhole/1.jpg", number=3)
    review_region(region, True, REVIEWER)
    drawer = Participant.objects.order_by("pk").last()
    set_eligibility([drawer], usable=False)
    assert read(match(study)) == [(LEFT, 1, True), (RIGHT, 1, True)]
    set_eligibility([drawer], usable=True)
    assert read(match(study)) == [(LEFT, 2, True), (STRAY, 1, True), (RIGHT, 2, True)]


def match_at(study, overlap):
    start_matching(study, RegionMatching(overlap))
    run_jobs()
    return study.region_sets.first()


def decide_on(region_set, box, accepted):
    regions = region_set.regions.filter(image__name="dhole/1.jpg")
    review_region(next(r for r in regions if tuple(r.box) == box), accepted, REVIEWER)


def make_two_boxes(box, other_box):
    study = make_localisation_study(make_dataset(), observations=2)
    send_boxes(study, lambda image: [box])
    send_boxes(study, lambda image: [other_box])
    return study


def test_decisions_return_when_the_overlap_is_changed_back():
    box, other_box, joined = (0, 0, 20, 20), (10, 0, 30, 20), (5, 0, 25, 20)
    study = make_two_boxes(box, other_box)
    decide_on(match_at(study, 0.5), other_box, True)
    decide_on(match_at(study, 0.3), joined, False)
    assert read(match_at(study, 0.5)) == [(other_box, 1, True), (box, 1, False)]
    assert read(match_at(study, 0.3)) == [(joined, 2, False)]


@pytest.mark.parametrize("first", [True, False])
def test_two_regions_that_were_joined_for_a_while_each_get_their_own_decision_back(first):
    box, other_box = (0, 0, 20, 20), (4, 0, 24, 20)
    study = make_two_boxes(box, other_box)
    apart = match_at(study, 0.8)
    decide_on(apart, box, first)
    decide_on(apart, other_box, not first)
    match_at(study, 0.5)
    assert sorted(read(match_at(study, 0.8))) == [(box, 1, first), (other_box, 1, not first)]


def test_the_last_decision_stands_even_where_a_version_between_has_none(study):
    decide_on(match(study), STRAY, False)
    decide_on(match(study), STRAY, True)
    match(study).regions.update(reviewer="", accepted=False)
    assert (STRAY, 1, True) in read(match(study))


def test_a_frozen_version_never_changes(study):
    frozen = match(study)
    freeze_region_set(frozen)
    before = list(frozen.regions.order_by("pk").values())
    for number in (1, 2):
        region = frozen.regions.get(image__name="dhole/1.jpg", number=number)
        latest = review_region(region, False, REVIEWER)
    assert (latest.version, latest.frozen, latest.images.count()) == (2, False, 4)
    assert [accepted for *_, accepted in read(latest)] == [False] * 3
    assert match(study).version == 3 and list(frozen.regions.order_by("pk").values()) == before


def test_the_study_folder_has_a_row_for_each_region_and_for_no_object(study, tmp_path):
    write_study_tables(study, tmp_path)
    rows = list(csv.reader((tmp_path / "regions.csv").read_text().splitlines()))
    first = sorted(",".join(row[1:]) for row in rows if row[0] == rows[1][0])
    assert (
        ",".join(rows[0])
        == "participant,image,object,left,top,right,bottom,polygon,width,height,seconds,"
        "origin,proposal"
    )
    assert len(rows) == 1 + 5 + 8
    assert first[1:4] == [
        "dhole/1.jpg,1,30.0,0.0,50.0,20.0,,64,48,4.0,drawn,",
        "dhole/1.jpg,2,0.0,0.0,20.0,20.0,,64,48,4.0,drawn,",
        "siamang/0.jpg,,,,,,,64,48,4.0,,",
    ]


def test_flags_find_the_careless_and_leave_those_who_find_one_object_each_time():
    study = make_localisation_study(make_dataset(images=5), observations=8)

    def look(image):
        return [(image.pk % 10, 0, 20 + image.pk % 10, 20)]

    for _ in range(6):
        send_boxes(study, look)
    blind = send_boxes(study, lambda image: [], milliseconds=500)
    lazy = send_boxes(study, lambda image: [(0, 0, 64, 48)])
    start_flagging(study)
    run_jobs()
    flags = {(flag.participant, flag.kind): flag.evidence for flag in Flag.objects.all()}
    assert flags.keys() == {
        *((blind, "speed"), (blind, "repeats"), (lazy, "repeats"), (lazy, "disagreement"))
    }
    assert "“no object” for 10 of 10" in flags[blind, "repeats"]
    assert "“the whole picture”" in flags[lazy, "repeats"]
