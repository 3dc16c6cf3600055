"""The tables that a walk study adds to its study folder."""

from collections.abc import Iterator, Sequence

from analysis.methods.layouts import LAYOUTS
from annotation.recruitment.models import format_pseudonym
from annotation.recruitment.records import Record, list_records
from annotation.regions.sets import list_objects
from annotation.studies.models import Study, Task
from annotation.walks.plans import DIFFERENTIA, LABELS

Row = Sequence[object]


def list_walk_tables(
    study: Study, listed: set[int]
) -> Iterator[tuple[str, Sequence[str], Iterator[Row]]]:
    header, concepts = study.require_tree().to_rows()
    yield "hierarchy", header, iter(concepts)
    if study.region_set:
        yield "objects", LAYOUTS["objects"].columns, _list_boxes(study)
    if study.imported:
        return
    walk, *piles = study.tasks.all()
    yield "walks", LAYOUTS["walks"].columns, map(_describe_walk, _list_finished(walk, listed))
    yield "steps", LAYOUTS["steps"].columns, _list_steps(walk, listed)
    for task in piles:
        named = (
            (format_pseudonym(record.participant), record.value["concept"], record.value["label"])
            for record in _list_finished(task, listed)
        )
        yield "piles", LAYOUTS["piles"].columns, named


def _list_finished(task: Task, listed: set[int]) -> Iterator[Record]:
    return (r for r in list_records(task) if r.participant in listed and r.value["concept"])


def _describe_walk(record: Record) -> Row:
    steps = record.value.get("steps")
    milliseconds = sum(step["milliseconds"] for step in steps) if steps else record.milliseconds
    who, arm = format_pseudonym(record.participant), DIFFERENTIA if steps else LABELS
    return who, record.image, record.value["concept"], record.object, arm, milliseconds / 1000


def _list_steps(task: Task, listed: set[int]) -> Iterator[Row]:
    for record in _list_finished(task, listed):
        where = format_pseudonym(record.participant), record.image
        for number, step in enumerate(record.value.get("steps", ()), 1):
            yield (
                *where,
                number,
                step["concept"],
                step["answer"],
                record.object,
                step["milliseconds"] / 1000,
            )


def _list_boxes(study: Study) -> Iterator[Row]:
    assert study.region_set is not None
    for region in list_objects(study.region_set).iterator():
        sides = (region.image.width, region.image.height) * 2
        shares = (round(edge / side, 5) for edge, side in zip(region.box, sides, strict=True))
        yield region.image.name, region.number, *shares
