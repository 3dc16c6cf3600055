"""Open-vocabulary models and the Hub's classifiers, with real weights."""

import csv
import io

import pytest
from django.core.management import CommandError, call_command
from django.urls import reverse
from PIL import Image

from annotation.recruitment.models import Participant
from inference.embeddings.models import Embedding
from inference.hub import CLIP_MODEL
from inference.hub import DEFAULT_OPEN_VOCABULARY_MODEL as SIGLIP
from jobs.models import Job
from tests.support.api import Script
from tests.support.citrus import (
    IMAGES,
    KINDS,
    edit,
    export,
    import_study,
    read_results,
    write_citrus_folder,
)
from tests.support.folders import write_folder
from tests.support.jobs import run_jobs
from tests.support.networks import COLOURS, MODEL, list_swatches, paint_swatch
from tests.support.real_data import DATA
from tests.support.regions import make_dataset_from_files
from tests.support.researchers import erase_unpaid, make_researcher, read_text
from tests.support.studies import make_running_study

pytestmark = [pytest.mark.slow, pytest.mark.usefixtures("quick_initialisation")]

BY_LABELS = f"{CLIP_MODEL} (people's labels)"


def evaluate(folder, out, model, *options):
    said = io.StringIO()
    call_command("evaluate", folder, "--model", model, "--out", out, *options, stdout=said)
    return read_table(out), said.getvalue()


def read_table(path):
    with path.open(encoding="utf-8-sig") as file:
        return list(csv.DictReader(file))


@pytest.fixture
def swatches(tmp_path):
    for colour in COLOURS:
        (tmp_path / f"images/bright_{colour}").mkdir(parents=True)
        (tmp_path / f"images/bright_{colour}/0.png").write_bytes(paint_swatch(colour, 0))
    return tmp_path / "images"


@pytest.fixture
def user(db, client):
    user, _ = make_researcher()
    client.force_login(user)
    return user


def test_siglips_probabilities_are_those_of_transformers_own_call(swatches, tmp_path):
    import torch
    from transformers import AutoModel, AutoProcessor

    out, table = tmp_path / "predictions.csv", tmp_path / "probabilities.csv"
    _, said = evaluate(swatches, out, SIGLIP, "--exact", "--probabilities", table)
    assert "3 match their folder" in said and "3 prompts such as “a photo of a bright blue." in said
    prompts = {row["label"]: row["prompt"] for row in read_table(tmp_path / "prompts.csv")}
    inputs = AutoProcessor.from_pretrained(SIGLIP)(
        text=list(prompts.values()),
        images=Image.open(swatches / "bright_red/0.png"),
        padding="max_length",
        return_tensors="pt",
    )
    with torch.no_grad():
        expected = AutoModel.from_pretrained(SIGLIP)(**inputs).logits_per_image[0].softmax(0)
    ours = {r["label"]: float(r["probability"]) for r in read_table(table) if "red" in r["image"]}
    assert ours == pytest.approx(dict(zip(prompts, expected.tolist(), strict=True)), rel=0.01)

    names = tmp_path / "names.csv"
    names.write_text("category,name\nbright red,Lime\nbright_green,lime!\n")
    with pytest.raises(CommandError, match="as the same"):
        evaluate(swatches, out, SIGLIP, "--names", names)
    with pytest.raises(CommandError, match="longer than"):
        evaluate(swatches, out, SIGLIP, "--template", "x y " * 45 + "{}")


def test_the_command_asks_by_other_names_or_by_peoples_labels(swatches, tmp_path):
    out, table = tmp_path / "predictions.csv", tmp_path / "table.csv"
    table.write_text("category,name\nbright_red,green\nbright_green,red\nbright_blue,blue\n")
    rows, _ = evaluate(swatches, out, CLIP_MODEL, "--names", table, "--template", "the colour {}")
    assert [row["label"] for row in rows] == ["bright_blue", "bright_red", "bright_green"]
    table.write_text("image,label\nbright_red/0.png,red\nbright_blue/0.png,blue\nx,unnamed\n")
    rows, _ = evaluate(swatches, out, CLIP_MODEL, "--labels", table)
    assert (rows[0]["model"], rows[0]["label"], rows[2]["label"]) == (BY_LABELS, "blue", "red")
    assert len(read_table(tmp_path / "class_images.csv")) == 2
    assert len(read_table(tmp_path / "prompts.csv")) == 5
    with pytest.raises(CommandError, match="takes no prompt"):
        evaluate(swatches, out, MODEL, "--template", "a {}")


@pytest.mark.figures
def test_a_model_is_asked_again_as_peoples_labels_change(user, client, tmp_path):
    """Only the first person names the blue swatches, and is later erased."""
    names = [
        (f"p{number}", image, "ultramarine" if kind == "bolete" else KINDS[kind][2])
        for number in range(6)
        for image, kind in IMAGES.items()
        if kind != "bolete" or number == 0
    ]
    groups = [(f"p{n}", image, KINDS[kind][2]) for n in range(6) for image, kind in IMAGES.items()]
    folder = write_folder(
        write_citrus_folder(tmp_path),
        grouping=["participant,image,group", *groups],
        naming=["participant,image,label", *names],
    )
    study = import_study(user.memberships.get().team, folder)
    script, path = Script(user), f"studies/{study.pk}/evaluations/"
    script.post(path, model=CLIP_MODEL, template="the colour {}")

    def read_scores():
        run_jobs()
        accuracy = read_results(study)["models"][BY_LABELS]["after"]["blind"]["accuracy"]
        (row,) = [row for row in script.list(path) if row["model"] == BY_LABELS]
        assert row["right"] / row["images"] == accuracy
        return accuracy, sorted(row["prompts"])

    assert read_scores() == (1, ["green", "red", "ultramarine"])
    vectors = set(Embedding.objects.values_list("pk", flat=True))
    page = read_text(client.get(reverse("dashboard:models", args=[study.pk])))
    assert "the colour Granny Smith" in page and "the colour ultramarine" in page
    # A model that followed its images, as a trained one does, would stay right.
    versions = study.results.count()
    edit(study, "rename", ("red", "yellow"), ("green", "red"))
    accuracy, words = read_scores()
    assert study.results.count() == versions
    assert accuracy <= 0.5 and words == ["red", "ultramarine", "yellow"]
    assert set(Embedding.objects.values_list("pk", flat=True)) == vectors and len(vectors) == 20

    copy, columns = import_study(study.team, export(study)), ("model", "prompts", "template")
    assert read_results(copy)["model_runs"] == read_results(study)["model_runs"]
    assert [*copy.evaluations.values(*columns)] == [*study.evaluations.values(*columns)]

    erase_unpaid(Participant.objects.filter(population__study=study).earliest("pk"))
    for result in study.results.all():
        for name in ("results.json", "report.html"):
            assert b"ultramarine" not in result.read_file(name)
    assert "ultramarine" not in str(script.list(path))
    read_results(study)
    assert sorted(study.evaluations.get(model=BY_LABELS).prompts) == ["bolete", "red", "yellow"]

    script.call("DELETE", f"{path}{study.evaluations.get(model=BY_LABELS).pk}/")
    read_results(study)
    assert [evaluation.model for evaluation in study.evaluations.all()] == [CLIP_MODEL]


def test_a_study_is_asked_by_its_translations_and_the_form_refuses_the_rest(user, client):
    files = {f"{name.split('/')[1][0]}{name}": file for name, file in list_swatches(1).items()}
    study = make_running_study(make_dataset_from_files(files, user.memberships.get().team))
    study.populations.update(language="es")
    names = {"rdhole": "rojo", "gbolete": "verde", "bbolete": "azul"}
    study.tasks.filter(kind="classification").update(settings={"names": {"es": names}})

    def send(**fields):
        return client.post(reverse("dashboard:run-model", args=[study.pk]), fields, follow=True)

    for fields, problem in (
        ({"model": CLIP_MODEL, "language": "de"}, "Choose “es” or no language"),
        ({"model": CLIP_MODEL, "template": "a photo"}, "Put {} in the prompt"),
        ({"model": MODEL, "template": "a {}"}, "takes no prompt"),
    ):
        assert problem in read_text(send(**fields))
    # A backbone can't classify, so it is offered the batches to sort.
    assert (
        send(model="facebook/dinov2-small").resolver_match.url_name == "confirm-model-participant"
    )
    assert not Job.objects.filter(state="queued").exists()
    send(model=CLIP_MODEL, language="es", exact="")
    run_jobs()
    (row,) = Script(user).list(f"studies/{study.pk}/evaluations/")
    assert (row["model"], row["right"]) == (f"{CLIP_MODEL} (names in Spanish)", 3)
    assert row["prompts"]["rdhole"] == "una foto de rojo." and row["precision"] == "fp32"


@pytest.mark.realdata
def test_a_hub_classifier_answers_as_its_pipeline_does(tmp_path):
    from transformers import pipeline

    model, photos = "microsoft/resnet-50", []
    for category in ("dhole", "bolete"):
        (tmp_path / category).mkdir()
        photos.append(tmp_path / category / "0.jpg")
        photos[-1].write_bytes(
            min((DATA / "photos/imagenet-ten" / category).iterdir()).read_bytes()
        )
    rows, _ = evaluate(tmp_path, tmp_path / "predictions.csv", model)
    tops = pipeline("image-classification", model)([str(path) for path in sorted(photos)])
    assert [row["guess"] for row in rows] == [top[0]["label"].split(",")[0] for top in tops]
    assert all(row["concept"].startswith("n") for row in rows)
