"""Studies of coloured swatches, and a stand-in model that can see a swatch's colour."""

from analysis.folder.export_rows import export_tables
from annotation.studies.models import Item
from annotation.studies.slots import write_slots
from inference.participants.runs import start_run
from tests.support.folders import write_folder
from tests.support.jobs import run_next_job
from tests.support.networks import colour_of, list_swatches
from tests.support.regions import make_dataset_from_files
from tests.support.snapshots import built_once
from tests.support.studies import launch, make_draft

NAMES = {"red": "Rot", "green": "Grün", "blue": "Blau"}
GERMAN = {"dhole": "Rothund", "bolete": "Röhrling"}


def see_colour(picture):
    centre = picture.getpixel((picture.width // 2, picture.height // 2))
    return list(NAMES)[centre.index(max(centre))]


def answer_by_colour(prompt, picture):
    """It names the colour, and takes all but green for a dhole, so it is wrong about blue."""
    colour = see_colour(picture)
    if "call this" in prompt:
        return NAMES[colour] if "German" in prompt else colour
    category = "bolete" if colour == "green" else "dhole"
    return category if category in prompt else GERMAN[category]


@built_once
def make_swatch_study(team, languages=("en",)):
    """Nine swatches. Each population has three slots, two alike, and none has the blue ones."""
    dataset = make_dataset_from_files(list_swatches(3), team)
    study = make_draft(dataset, populations=languages)
    for language in languages:
        study.populations.filter(name=language).update(language=language)
    ids = list(
        dataset.images.exclude(name__contains="blue").order_by("name").values_list("pk", flat=True)
    )
    write_slots(study, [ids, ids, ids[1:5]])
    study.images.set(dataset.images.all())
    return launch(study)


def deal_wave(study):
    """Give the first population one more slot, with all nine swatches."""
    slot = study.populations.first().slots.create(number=3)
    Item.objects.bulk_create(
        Item(slot=slot, task=task, image=image)
        for task in study.tasks.all()
        for image in study.images.all()
    )


def run_model(study, model, **options):
    start_run(study, None, model, **options)
    return run_next_job()


def read_answers(study, task, language="en"):
    answers = study.model_participants.get().answers.filter(task=task, language=language)
    return dict(answers.values_list("image__name", "answer"))


def write_swatch_folder(folder, **tables):
    """Six swatches, which two simulated people sorted by colour, named and classified."""
    swatches = list_swatches(2)
    for name, content in swatches.items():
        (folder / "images" / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / "images" / name).write_bytes(content)
    colours = [(person, name, colour_of(name)) for person in "pq" for name in swatches]
    return write_folder(
        folder,
        images=["image,category", *((name, name.split("/")[0]) for name in swatches)],
        participants=["participant,role", ("p", "simulated"), ("q", "simulated")],
        grouping=["participant,image,group", *colours],
        naming=["participant,image,label", *colours],
        classification=["participant,image,label", *((*row[:2], "dhole") for row in colours)],
        **tables,
    )


def read_tables(study, *, of_models):
    return {
        name: sorted(map(tuple, rows))
        for name, _, rows in export_tables(study)
        if name.startswith(("model", "predictions", "probabilities")) == of_models
    }
