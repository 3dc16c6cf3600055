from types import SimpleNamespace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from analysis.methods.quality import flag_stray_regions
from analysis.methods.region_matching import cluster_regions, match_regions, pairwise_iou
from analysis.methods.settings import RegionMatching
from analysis.review_history import _carry_over_image
from annotation.regions.sets import NewRegion
from annotation.regions.shapes import Shape

corners = st.tuples(*[st.integers(0, 4)] * 2, *[st.integers(5, 9)] * 2)
crowds = st.lists(st.lists(corners, max_size=4), min_size=1, max_size=5)


def match(*people, **settings):
    drawings = {person: [(box, ()) for box in boxes] for person, boxes in enumerate(people)}
    return [
        (c.box, c.support, c.agreed) for c in match_regions(drawings, RegionMatching(**settings))
    ]


def test_overlap_is_intersection_over_union():
    overlaps = pairwise_iou([(0, 0, 10, 10), (5, 0, 15, 10), (20, 20, 30, 30)])
    assert overlaps[0].tolist() == pytest.approx([1, 50 / 150, 0])


def test_an_object_is_the_median_of_its_boxes_and_needs_a_majority():
    people = [(0, 0, 10, 10), (50, 50, 60, 60)], [(1, 0, 11, 12)], [(2, 1, 10, 11)]
    assert match(*people) == [((1, 0, 10, 11), 3, True), ((50, 50, 60, 60), 1, False)]
    assert [agreed for *_, agreed in match(*people, rule="any")] == [True, True]
    assert [agreed for *_, agreed in match(*people, [], rule="all")] == [False, False]


def test_those_who_saw_no_object_vote_against_and_half_is_no_majority():
    box = (0, 0, 10, 10)
    assert match([box], [box], [], []) == [(box, 2, False)]
    assert match([], []) == []


def test_an_overlap_of_exactly_the_threshold_is_enough():
    people = [(0, 0, 10, 10)], [(0, 0, 10, 5)]
    assert (len(match(*people)), len(match(*people, overlap=0.51))) == (1, 2)


def test_one_person_cannot_make_a_majority_by_drawing_twice():
    box = (0, 0, 10, 10)
    assert match([box, box], [], []) == [(box, 1, False)] * 2


def test_where_most_drew_polygons_the_most_typical_one_stands():
    def outline(side):
        return [((0, 0, side, side), ((0, 0), (side, 0), (0, side)))]

    drawings = {1: outline(9), 2: outline(10), 3: outline(11), 4: [((0, 0, 10, 10), ())]}
    (matched,) = match_regions(drawings, RegionMatching())
    assert ((matched.box, matched.polygon), matched.support) == (outline(10)[0], 4)


def stick(rising, shift=0, width=20):
    """The outline of a stick along a diagonal of a square of 400 pixels."""
    corners = [(0, 0), (width, 0), (400, 400), (400 - width, 400)]
    polygon = tuple((x + shift, 400 - y if rising else y) for x, y in corners)
    return (shift, 0, 400 + shift, 400), polygon


def match_drawn(*people):
    matched = match_regions(dict(enumerate(people)), RegionMatching())
    return sorted((m.support, m.agreed, m.polygon) for m in matched)


def test_outlines_that_cross_are_two_objects_though_their_boxes_are_equal():
    up, down = stick(True), stick(False)
    assert match_drawn([up], [stick(True)], [down]) == [(1, False, down[1]), (2, True, up[1])]
    # By their boxes alone, the last person's two would be swapped.
    people = [up, stick(False, 4)], [up, stick(False, 4)], [stick(True, 4), down]
    for matched in match_regions(dict(enumerate(people)), RegionMatching()):
        assert [polygon[0][1] for _, polygon in matched.members] == [matched.polygon[0][1]] * 3


def test_a_box_joins_one_of_two_crossing_outlines_and_not_both():
    box = (0, 0, 400, 400), ()
    matched = match_drawn([stick(True)], [stick(False)], [box], [box])
    assert [support for support, *_ in matched] == [1, 3]


def test_outlines_of_a_thin_object_meet_despite_a_slip_of_the_hand():
    people = ([stick(True, shift, width=6)] for shift in (0, 4, 8))
    assert match_drawn(*people) == [(3, True, stick(True, 4, width=6)[1])]


def test_a_decision_follows_its_outline_and_not_the_one_that_crosses_it():
    rejected = SimpleNamespace(shape=Shape(*stick(True)), accepted=False, reviewer="researcher")
    new = [NewRegion(Shape(*stick(False))), NewRegion(Shape(*stick(True, 4)))]
    assert [region.accepted for region in _carry_over_image([[rejected]], new)] == [True, False]


@given(crowds, st.randoms(use_true_random=False))
def test_the_order_of_people_and_of_their_regions_changes_nothing(people, rng):
    shuffled = [rng.sample(boxes, len(boxes)) for boxes in rng.sample(people, len(people))]
    assert match(*shuffled) == match(*people)


@given(crowds, st.floats(0.1, 0.9))
def test_each_region_is_in_one_object_and_no_person_twice(people, overlap):
    groups = cluster_regions([[(box, ()) for box in boxes] for boxes in people], overlap)
    members = [member for group in groups for member in group]
    assert len(set(members)) == len(members) == sum(map(len, people))
    assert all(len({person for person, _ in group}) == len(group) for group in groups)


def test_only_the_one_whose_boxes_meet_nobodys_is_flagged():
    careful = {person: [(person, 0, 40 + person, 40)] for person in range(6)}
    (flag,) = flag_stray_regions([careful | {9: [(60, 60, 90, 90)]}] * 8)
    assert flag.participant == 9 and "in 0 of 8 pictures" in flag.evidence
    pairs = [{0: [(0, 0, 9, 9)], person: [(50, 50, 60, 60)]} for person in range(1, 7)]
    assert not list(flag_stray_regions(pairs * 8))
