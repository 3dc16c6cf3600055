"""The answers of an imported study, as the rows that they came from."""

from collections.abc import Iterator, Sequence

from analysis.methods.layouts import LAYOUTS
from annotation.recruitment.models import Answer, format_pseudonym
from annotation.studies.models import Study, Task

# In an answer's value: by table, each row's cells after its participant.
ROWS = "rows"
TABLES = {"walk": ("walks", "steps")}


def list_imported_tables(
    study: Study, listed: set[int]
) -> Iterator[tuple[str, Sequence[str], Iterator[Sequence[object]]]]:
    for task in study.tasks.all():
        for name in TABLES.get(task.kind, (task.kind,)):
            yield name, LAYOUTS[name].columns, _list_rows(task, name, listed)


def _list_rows(task: Task, table: str, listed: set[int]) -> Iterator[Sequence[object]]:
    answers = Answer.objects.filter(item__task=task).order_by("pk")
    for who, value in answers.values_list("participant", "value").iterator():
        if who in listed:
            yield from ((format_pseudonym(who), *cells) for cells in value[ROWS][table])
