"""With ResNet-18's real weights."""

import csv
import shutil
from importlib import import_module

import pytest
from django.apps import apps
from django.core.management import CommandError, call_command
from PIL import Image

from accounts.models import Team
from annotation.datasets.images import decode_image
from annotation.datasets.importer import start_folder_import
from common.errors import UserError
from crtstudy.demo.pictures import write_pictures
from inference import catalog
from inference import evaluation as inference_evaluation
from inference.embeddings.compute import start_embedding
from inference.evaluation import correct_match, start_evaluation
from inference.hub import CLIP_MODEL
from jobs.queue import retry_job
from tests.support.jobs import run_jobs, run_next_job
from tests.support.networks import MODEL
from tests.support.real_data import DATA
from tests.support.researchers import make_draft
from tests.support.studies import make_dataset, make_running_study


@pytest.fixture(scope="module")
def pictures(tmp_path_factory):
    folder = tmp_path_factory.mktemp("drawn")
    write_pictures(folder, 1, seed=1)
    return folder


def predict_with_plain_timm(pictures):
    import timm
    import torch

    model = timm.create_model(MODEL, pretrained=True).eval()
    prepare = timm.data.create_transform(**timm.data.resolve_model_data_config(model))
    with torch.no_grad():
        tops = [model(prepare(picture)[None]).argmax().item() for picture in pictures]
    return list(map(timm.data.ImageNetInfo().index_to_label_name, tops))


def evaluate(folder, out, model=MODEL):
    call_command("evaluate", folder, "--model", model, "--out", out, "--exact")
    with out.open() as file:
        return list(csv.DictReader(file))


@pytest.mark.django_db
def test_a_job_stores_the_guesses_of_a_plain_loop_over_the_stored_pixels(pictures, monkeypatch):
    monkeypatch.setattr(inference_evaluation, "IMAGES_PER_SHARD", 4)
    dataset = start_folder_import(Team.objects.create(), "Drawn", pictures)
    run_jobs()
    study = make_running_study(dataset)
    lists = {image.name: [image.category.name] for image in study.images.all()}
    monkeypatch.setattr(inference_evaluation, "read_shortlists", lambda study: lists)
    monkeypatch.setattr("inference.prediction.TOP_K", 1)
    start_evaluation(study, MODEL)
    run_jobs()
    evaluation = study.evaluations.get()
    predictions = list(evaluation.predictions.all())
    plain = predict_with_plain_timm(decode_image(p.image.file.open()) for p in predictions)
    assert [p.guess_concept for p in predictions] == plain
    assert (len(plain), evaluation.unmatched) == (10, ["dulcimer", "koto"])
    assert sum(p.category == p.image.category for p in predictions) >= 4
    assert all(0 < sum(p.probabilities.values()) <= 1 + 1e-6 for p in predictions)
    known = {p.image.category.name for p in predictions} - set(evaluation.unmatched)
    assert all(
        p.image.category.name in p.probabilities
        for p in predictions
        if p.image.category.name in known
    )


@pytest.mark.django_db
def test_an_evaluation_that_was_unfinished_in_the_first_release_resumes(small_inputs):
    study = make_running_study(make_dataset(categories=("dhole",), images=1))
    job = start_evaluation(study, MODEL)
    part = {"team_id": study.team_id, "model": MODEL, "matches": {"dhole": [274]}, "exact": False}
    part["image_ids"] = [study.images.get().pk]
    job.shards.create(number=0, function="inference.evaluating.evaluate_shard", arguments=part)
    assert "inference.evaluating" in run_next_job().error
    import_module("jobs.migrations.0003_move_evaluation_shards").forwards(apps, None)
    retry_job(job)
    run_jobs()
    assert study.evaluations.get().predictions.count() == 1


@pytest.mark.django_db
def test_what_keeps_a_model_from_running_is_said_plainly(monkeypatch, small_inputs):
    with pytest.raises(UserError, match="Launch the study first"):
        start_evaluation(make_draft(Team.objects.create()), MODEL)
    study = make_running_study(make_dataset(categories=("Zyx", "Qwv")))
    start_evaluation(study, MODEL)
    assert "None of the categories is among the classes" in run_next_job().error
    monkeypatch.setattr(catalog, "has_cnn_extra", lambda: False)
    start_evaluation(study, MODEL)
    assert "needs the “cnn” extra" in run_next_job().error
    with pytest.raises(UserError, match="cnn"):
        start_evaluation(study, CLIP_MODEL)
    with pytest.raises(UserError, match="cnn"):
        start_embedding(study.dataset)


@pytest.mark.django_db
def test_weights_that_cannot_be_fetched_name_their_host(monkeypatch):
    import timm

    def refuse(*arguments, **options):
        raise ConnectionError

    monkeypatch.setattr(timm, "create_model", refuse)
    study = make_running_study()
    for model, host in (("vgg19", "huggingface.co"), ("AlexNet", "download.pytorch.org")):
        start_evaluation(study, model)
        assert f"could not be fetched (ConnectionError). They are downloaded from {host}" in (
            run_next_job().error
        )


@pytest.mark.django_db
def test_a_damaged_or_missing_file_is_skipped_and_named(small_inputs):
    study = make_running_study()
    damaged, missing, *_ = study.images.order_by("name")
    with damaged.file.open("r+b") as file:
        file.truncate(200)
    missing.file.storage.delete(missing.file.name)
    start_evaluation(study, MODEL)
    run_jobs()
    evaluation = study.evaluations.get()
    assert [problem.split(":")[0] for problem in evaluation.skipped] == [damaged.name, missing.name]
    assert evaluation.predictions.count() == 2


@pytest.mark.django_db
def test_a_corrected_match_is_kept_for_later_runs_by_any_name_of_the_model(small_inputs):
    study = make_running_study(make_dataset(categories=("dhole", "Zyx"), images=1))
    start_evaluation(study, MODEL, exact=True)
    run_jobs()
    assert study.evaluations.get().unmatched == ["Zyx"]
    assert study.evaluations.get().precision == "fp32"
    correct_match(study.evaluations.get(), "Zyx", "banjo, n02115913")
    start_evaluation(study, f"timm/{MODEL}")
    run_jobs()
    assert study.evaluations.get().matches == {"Zyx": ["dhole", "banjo"], "dhole": []}


@pytest.mark.usefixtures("small_inputs")
def test_the_command_labels_with_folder_names_and_skips_a_bad_file(pictures, tmp_path, capsys):
    (pictures / "banjo" / "broken.jpg").write_text("no picture")
    rows = evaluate(pictures, tmp_path / "predictions.csv")
    (pictures / "banjo" / "broken.jpg").unlink()
    assert len(rows) == 10
    assert {row["label"] for row in rows} <= {p.name for p in pictures.iterdir()} | {"unknown"}
    assert "Skipped banjo/broken.jpg: not a JPEG" in capsys.readouterr().err


def test_the_command_refuses_an_empty_folder(tmp_path):
    with pytest.raises(CommandError, match="has no category folders"):
        evaluate(tmp_path, tmp_path / "predictions.csv")


@pytest.mark.realdata
@pytest.mark.slow
def test_real_photos_get_the_guesses_of_a_plain_loop(tmp_path):
    folder = tmp_path / "photos"
    for photo in sorted(DATA.glob("photos/grocery/*/*"))[::4]:
        (folder / photo.parent.name).mkdir(parents=True, exist_ok=True)
        shutil.copy(photo, folder / photo.parent.name)
    rows = evaluate(folder, tmp_path / "predictions.csv")
    plain = predict_with_plain_timm(
        Image.open(folder / row["image"]).convert("RGB") for row in rows
    )
    assert [row["concept"] for row in rows] == plain
    assert len(rows) == 40


@pytest.mark.usefixtures("small_inputs")
def test_the_command_overwrites_neither_unasked_nor_in_a_study_folder(tmp_path, monkeypatch):
    for name in ("lemon", "orange"):
        (tmp_path / "images" / name).mkdir(parents=True)
        Image.new("RGB", (32, 32), "yellow").save(tmp_path / "images" / name / "1.png")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("inference.prediction.TOP_K", 0)
    (tmp_path / "shortlists.csv").write_text('image,options\nlemon/1.png,"[""orange""]"\n')
    call_command("evaluate", "images", "--model", MODEL, "--exact", "--probabilities", "p.csv")
    (kept,) = (tmp_path / "p.csv").read_text().splitlines()[1:]
    assert kept.startswith(f"{MODEL},lemon/1.png,orange,")
    with pytest.raises(CommandError, match="is here already"):
        call_command("evaluate", "images", "--model", MODEL)

    with (out := tmp_path / "predictions.csv").open("a") as file:
        file.write("paid,lemon/1.png,lemon,,\n")
    (tmp_path / "naming.csv").write_text("participant,image,label\n")
    assert [row["model"] for row in evaluate("images", out)] == ["paid", MODEL, MODEL]
