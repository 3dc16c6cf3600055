"""Two populations that differ on one pair, from the proposal to the stored result."""

import io

import pandas as pd
import pytest
from django.core.management import call_command

from analysis.forecasts import describe_comparison_power, find_comparison_power
from analysis.results import start_analysis
from annotation.designs.proposals import propose
from annotation.designs.waves import WavesPlan
from annotation.recruitment.costs import CostAssumptions
from annotation.recruitment.models import Answer
from annotation.recruitment.withdrawal import erase_participant
from tests.support.folders import analyze, write_folder
from tests.support.jobs import run_jobs
from tests.support.populations import BY_CATEGORY, IMAGES, JOINING, list_participants, tabulate
from tests.support.researchers import erase_unpaid, make_answered_study, make_researcher


def write_study(folder, de, us):
    grouping = tabulate("group", de=de, us=us)
    images = IMAGES.replace({"category": {"a": "cucumber", "b": "<zucchini>"}})
    return write_folder(
        folder, images=images, grouping=grouping, participants=list_participants(grouping)
    )


def test_the_first_finding_names_the_difference(tmp_path):
    study = write_study(
        tmp_path / "in", [BY_CATEGORY] * 9 + [JOINING], [JOINING] * 8 + [BY_CATEGORY] * 2
    )
    run = analyze(study, tmp_path / "out")
    finding = (
        "The populations differ: 80% of “us” put “<zucchini>” and “cucumber” together, against 10% "
        "of “de”: a difference of 70 points (95% interval 27 to 87; adjusted p = 0.005)."
    )
    assert finding in " ".join(run.said.split())[:250] and "<zucchini>" not in run.page
    assert run.text.index("Most make two groups") < run.text.index("Most make one group")
    table = run.read("differences.csv")
    assert ",".join(table.columns[:9]) == (
        "kind,category_a,category_b,population_a,population_b,share_a,share_b,p,p_adjusted"
    )
    assert table.iloc[0, :7].tolist() == [
        "merge",
        "<zucchini>",
        "cucumber",
        "de",
        "us",
        "0.1",
        "0.8",
    ]
    assert set(table.query("kind == 'split'")["category_b"]) == {""}
    assert run.results["differences"]["found"][0]["people_a"] == 10


def test_no_difference_is_not_called_likeness(tmp_path):
    run = analyze(write_study(tmp_path / "in", [JOINING] * 4, [JOINING] * 4), tmp_path / "out")
    assert "found in 21 tests, which does not show that they are alike" in run.text
    assert "Too few people saw the other pairs to tell" in run.text


def test_deal_goes_on_for_the_comparison_when_each_population_is_settled(tmp_path):
    write_study(tmp_path, [JOINING] * 6, [BY_CATEGORY] * 6)
    said, out = io.StringIO(), tmp_path / "next.csv"
    call_command("deal", tmp_path, "--people", 10, "--out", out, stdout=said)
    batches = pd.read_csv(out).drop_duplicates("batch")
    assert batches["population"].value_counts().to_dict() == {"de": 5, "us": 5}
    assert said.getvalue().count("Comparison of the populations: 1 question open.") == 2
    call_command("deal", tmp_path, "--people", 9, "--out", out, "--population", "us", stdout=said)
    assert pd.read_csv(out).groupby("reason")["batch"].nunique().to_dict() == {"compare": 9}


@pytest.mark.slow
@pytest.mark.figures
@pytest.mark.django_db
def test_a_name_in_the_tests_leaves_with_the_last_who_typed_it():
    study = make_answered_study(make_researcher()[1], people=4, populations=("de", "us"))
    typists = list(study.populations.get(name="de").participants.all())
    names = Answer.objects.filter(participant__in=typists, item__task__kind="naming")
    names.filter(item__image__category__name="bolete").update(value={"label": "zebedee umbrella"})
    start_analysis(study)
    run_jobs()
    result = study.results.get()
    assert b"zebedee umbrella" in result.read_file("differences.csv")
    for person in typists[1:]:
        erase_participant(person)
    erase_unpaid(typists[0])
    result.refresh_from_db()
    assert not [name for name in result.files if b"zebedee" in result.read_file(name)]


def test_a_proposal_leaves_room_for_the_comparison_however_few_the_images():
    sizes, pay = dict.fromkeys("abcdefghij", 4), CostAssumptions(seconds=5)
    one, two = (propose(sizes, WavesPlan(5000), pay, populations) for populations in (1, 2))
    assert (one.plan.people, find_comparison_power(one)) == (20, None)
    assert two.plan.people == 60 and find_comparison_power(two) > 0.99


def test_too_many_categories_to_compare_come_with_a_number_that_a_proposal_can():
    def propose_for(count):
        sizes = dict.fromkeys(map(str, range(count)), 100)
        return propose(sizes, WavesPlan(1500), CostAssumptions(seconds=5), 2)

    text = describe_comparison_power(propose_for(400))
    assert "is under 0.01" in text
    count = int(text.partition("study about ")[2].split()[0])
    assert find_comparison_power(propose_for(count)) >= 0.8
    assert "If 25% are, it is 0." in describe_comparison_power(propose_for(count))
