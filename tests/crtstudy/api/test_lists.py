"""Pages, filters, and the cost of a list."""

import copy
import uuid
from itertools import cycle

from django.urls import resolve

from accounts.access import create_team
from analysis.models import Finding, LabelSetBasis, Override, Result
from annotation.datasets.models import Category, Dataset, Image, SkippedFile
from annotation.hierarchy.models import Hierarchy, HierarchyVersion
from annotation.languages.models import Language
from annotation.recruitment.models import Answer, Claim, Comment, Participant
from annotation.recruitment.tallies import update_tally
from annotation.regions.models import Region, RegionSet
from annotation.reviewing.models import Flag, PayList
from annotation.studies.models import Dealing, Label, LabelSet, Population, Slot, Study
from crtstudy.api.urls import urlpatterns
from inference.models import Evaluation, Experiment, Photo, Prediction, SavedModel
from inference.participants.models import ModelAnswer, ModelParticipant, ModelSorting
from inference.vlm.models import Endpoint
from jobs.models import Job
from tests.support.api import record_queries
from tests.support.studies import make_dataset

LISTS = [
    *("teams", "datasets", "hierarchies", "region-sets", "studies", "jobs", "endpoints"),
    "languages",
    *(f"datasets/{{dataset}}/{rest}" for rest in ("categories", "images", "skipped", "findings")),
    *(f"studies/{{study}}/{rest}" for rest in ("populations", "links", "participants", "answers")),
    *(f"studies/{{study}}/{rest}" for rest in ("results", "transforms", "edits", "changes")),
    *(f"studies/{{study}}/{rest}" for rest in ("evaluations", "predictions", "pay-lists")),
    *(f"studies/{{study}}/model-{rest}" for rest in ("participants", "answers", "sortings")),
    "studies/{study}/transforms/{transform}/labels",
    *("models", "models/{model}/photos", "experiments"),
    "hierarchies/{hierarchy}/versions",
    "region-sets/{regions}/regions",
    "studies/{waves}/batches",
]


def multiply(rows, *unique):
    """Add 19 copies of each row, which differ in the `unique` fields. Returns them, in rounds."""
    copies, originals = [], list(rows)
    for number in range(1, 20):
        for row in map(copy.copy, originals):
            row.pk = None
            for name in unique:
                value = getattr(row, name)
                if isinstance(value, uuid.UUID):
                    setattr(row, name, uuid.uuid4())
                else:
                    setattr(row, name, value + type(value)(number * 1000))
            copies.append(row)
    return rows.model.objects.bulk_create(copies)


def grow(user, ids):
    for number in range(19):
        create_team(f"Team {number}", user)
    for model, *unique in [
        (Dataset,),
        (SkippedFile,),
        (Job,),
        (Study,),
        (Category, "name"),
        (Hierarchy, "key"),
        (HierarchyVersion, "number"),
        (RegionSet, "series"),
        (Region, "number"),
        (Population, "name", "entry_key", "preview_key"),
        (Override, "number"),
        (Result, "version"),
        (LabelSet, "version"),
        (Evaluation, "model"),
        (ModelParticipant, "model"),
        (ModelAnswer, "concept"),
        (ModelSorting, "batch"),
        (Endpoint, "name"),
        (Language, "code"),
        (Finding, "rank"),
        (Experiment,),
        (SavedModel,),
        (Photo,),
        (PayList, "number"),
    ]:
        multiply(model.objects.all(), *unique)
    basis = LabelSetBasis.objects.get(label_set=ids["transform"])
    basis.label_set = LabelSet.objects.filter(study=ids["study"]).latest("version")
    basis.pk, basis.proposed["changes"] = None, basis.proposed["changes"] * 20
    basis.save()
    multiply(Answer.objects.filter(item__task__study=ids["study"]), "sequence")
    images = multiply(Image.objects.filter(dataset=ids["dataset"]), "name", "key")
    Label.objects.bulk_create(Label(label_set_id=ids["transform"], image=image) for image in images)
    Prediction.objects.bulk_create(
        Prediction(evaluation_id=ids["evaluation"], image=i, category=i.category, probabilities={})
        for i in images
    )
    dealings = list(Dealing.objects.filter(slot__population__study=ids["waves"]))
    slots = multiply(Slot.objects.filter(dealing__in=dealings), "number")
    for dealing, slot in zip(map(copy.copy, cycle(dealings)), slots, strict=False):
        dealing.pk, dealing.slot = None, slot
        dealing.save()
    people = multiply(Participant.objects.filter(population=ids["population"]), "token")
    slot = Claim.objects.get(participant=ids["person"]).slot
    Claim.objects.bulk_create(Claim(participant=person, slot=slot) for person in people)
    Flag.objects.bulk_create(Flag(participant=person, kind="speed") for person in people)
    Comment.objects.bulk_create(Comment(participant=person, text="Fun.") for person in people)


def test_every_list_makes_as_many_queries_with_20_times_the_data(researcher, script, ids):
    paths = [f"{path.format_map(ids)}/" for path in LISTS]
    served = {
        p.name for p in urlpatterns if getattr(p.callback, "actions", {}).get("get") == "list"
    }
    assert {resolve(f"/api/v1/{path}").url_name for path in paths} == served

    def measure(path):
        with record_queries() as queries:
            rows = script.get(f"{path}?page_size=300")["count"]
        return rows, len(queries)

    update_tally()
    small = {path: measure(path) for path in paths}
    grow(researcher[0], ids)
    update_tally()
    for path, (rows, queries) in small.items():
        more_rows, more_queries = measure(path)
        assert more_rows >= 20 * rows > 0 and more_queries == queries, path


def test_following_next_gives_every_row_once(script, team):
    page = script.get(f"datasets/{make_dataset(team, images=4).pk}/images/?page_size=3")
    names = [row["name"] for row in page["results"]]
    while page["next"]:
        page = script.get(page["next"].partition("/api/v1/")[2])
        names += [row["name"] for row in page["results"]]
    assert names == [f"{name}/{n}.jpg" for name in ("dhole", "siamang") for n in range(4)]


def test_a_filter_narrows_the_list_or_is_refused_and_is_never_ignored(script, ids):
    people = f"studies/{ids['study']}/participants/"
    assert [row["id"] for row in script.list(f"{people}?flagged=true")] == [ids["person"]]
    assert [row["id"] for row in script.list("studies/?kind=crt&state=draft")] == [ids["draft"]]
    assert "no filter “flaged”" in script.refusal("GET", f"{people}?flaged=true")
    for query in ("flagged=yes", "flagged=", "population=first", "population=", "state=done"):
        assert script.refusal("GET", f"{people}?{query}").startswith(query.partition("=")[0])
