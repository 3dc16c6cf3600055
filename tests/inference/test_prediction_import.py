"""Predictions that were made elsewhere."""

import pytest
from django.core.files.base import ContentFile

from common.errors import UserError
from inference import evaluation
from inference.models import Prediction
from inference.prediction_import import import_predictions
from tests.support.jobs import run_jobs
from tests.support.shortlists import NAMES, make_listed_draft
from tests.support.studies import launch, make_running_study

pytestmark = pytest.mark.django_db


def import_table(study, text):
    notes = import_predictions(study, ContentFile(text.encode(), "guesses.csv"))
    rows = study.evaluations.get().predictions.order_by("image__name")
    return notes, list(rows.values_list("image__name", "category__name", "probabilities"))


def test_predictions_import_however_their_labels_are_spelled():
    notes, rows = import_table(
        make_running_study(),
        "Model;Image;Label\r\nm;dhole/0.jpg;Dhole\r\nm;dhole\\1.jpg;fox\r\nm;other.jpg;dhole\r\n",
    )
    assert rows == [("dhole/0.jpg", "dhole", {}), ("dhole/1.jpg", None, {})]
    assert notes == [
        "Imported m for 2 of the study's 4 images.",
        "These count as outside the categories: “fox”.",
        "Rows about images that are not in the study were left out: 1.",
    ]


def test_of_several_labels_the_likeliest_stands():
    table = "model,image,label,probability\nm,dhole/0.jpg,dhole,0.25\nm,dhole/0.jpg,siamang,70%\n"
    _, rows = import_table(make_running_study(), table)
    assert rows == [("dhole/0.jpg", "siamang", {"siamang": 0.7, "dhole": 0.25})]


def test_the_likeliest_option_of_a_short_list_is_kept_however_low_it_ranks(monkeypatch):
    monkeypatch.setattr("inference.prediction.TOP_K", 2)
    study = launch(make_listed_draft())
    rows = "".join(f"m,red tulip/0.jpg,{name},{(27 - n) / 1000}\n" for n, name in enumerate(NAMES))
    _, ((*_, shares),) = import_table(study, f"model,image,label,probability\n{rows}")
    assert shares == {"amber beetle": 0.027, "black beetle": 0.026, "amber tulip": 0.009}
    (shard,) = evaluation.divide_images(study, [study.images.get(name="red tulip/0.jpg").pk])
    assert shard["shortlists"] == [sorted(NAMES[18:])]


def test_a_table_is_read_as_a_study_folders_would_be():
    rows = "m;dhole/0.jpg;Dhole.;0,250\n" * 2 + "m;dhole/1.jpg;\uff44hole;1,000\n"
    _, predictions = import_table(make_running_study(), f"model;image;label;probability\n{rows}")
    assert [shares for *_, shares in predictions] == [{"dhole": 0.25}, {"dhole": 1}]


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ("m,dhole/0.jpg,dhole,\nm,dhole/0.jpg,siamang,", "line 4: m already has an answer"),
        ("m,dhole/0.jpg,dhole,87", "add up to more than 1"),
        ("m,dhole/0.jpg,,", "line 3: give a label"),
        ("m,dhole/0.jpg,274,", "None of the labels of m, such as “274”"),
    ],
)
def test_a_bad_table_imports_nothing(rows, message):
    study = make_running_study()
    with pytest.raises(UserError, match=message):
        import_table(study, f"model,image,label,probability\ngood,dhole/0.jpg,dhole,\n{rows}\n")
    assert not study.evaluations.exists()


def test_the_earlier_predictions_stand_until_all_new_ones_are_written(monkeypatch):
    study, insert = make_running_study(), evaluation.insert_in_steps
    monkeypatch.setattr("jobs.staging.MAX_ROWS_DELETED_AT_ONCE", 1)
    _, earlier = import_table(study, "model,image,label\nm,dhole/0.jpg,dhole\n")
    table = "model,image,label\nm,dhole/0.jpg,siamang\n"

    def insert_and_stop(*arguments):
        insert(*arguments)
        assert study.evaluations.get().predictions.get().guess == "dhole"
        raise MemoryError

    with monkeypatch.context() as patch, pytest.raises(MemoryError):
        patch.setattr(evaluation, "insert_in_steps", insert_and_stop)
        import_table(study, table)
    assert earlier != import_table(study, table)[1] == [("dhole/0.jpg", "siamang", {})]
    assert Prediction.objects.count() == 3
    run_jobs()
    assert Prediction.objects.get().guess == "siamang"
