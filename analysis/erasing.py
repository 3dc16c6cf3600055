"""Taking the answers of people who were erased, or who withdrew, out of stored results."""

from collections import Counter
from collections.abc import Collection, Sequence

from django.core.files.base import ContentFile
from django.core.files.storage import default_storage
from django.db import transaction

from analysis.models import Result
from annotation.recruitment.decisions import erase_participant
from annotation.recruitment.models import Participant, format_pseudonym
from annotation.reviewing.models import Flag
from annotation.spreadsheets.reading import read_rows
from annotation.spreadsheets.writing import format_csv
from annotation.studies.models import Study

NAMES, NAME_COLUMNS = "names.csv", ("participant", "image", "raw", "cleaned")
COUNTS, COUNT_COLUMNS = "name-counts.csv", ("raw", "cleaned", "change", "count")
WALKERS_FILES = {
    "concept-counts.csv": ("participant", "group", "concept", "count"),
    "pile-names.csv": ("participant", "concept", "raw", "cleaned"),
}


def erase_everywhere(participant: Participant) -> None:
    study = participant.population.study
    erase_participant(participant)
    scrub_results(study)


@transaction.atomic
def scrub_results(study: Study) -> None:
    """Only the files above hold what a single person gave; all others hold pooled figures."""
    Study.objects.select_for_update(no_key=True).get(pk=study.pk)
    everyone = Participant.objects.filter(population__study=study)
    staying = set(everyone.exclude(state=Participant.State.WITHDRAWN).values_list("pk", flat=True))
    Flag.objects.filter(participant__in=everyone.filter(state=Participant.State.WITHDRAWN)).delete()
    for result in study.results.all():
        if gone := set(result.people) - staying:
            pseudonyms = {format_pseudonym(pk) for pk in gone}
            if NAMES in result.files:
                _remove_names(result, pseudonyms)
            for name in WALKERS_FILES.keys() & result.files:
                rows = _read(result, name, WALKERS_FILES[name])
                _save(
                    result, name, WALKERS_FILES[name], [r for r in rows if r[0] not in pseudonyms]
                )
            result.people = sorted(set(result.people) - gone)
            result.erased += len(gone)
            result.save(update_fields=["people", "erased"])


def _remove_names(result: Result, pseudonyms: Collection[str]) -> None:
    kept = [row for row in _read(result, NAMES, NAME_COLUMNS) if row[0] not in pseudonyms]
    changes = {(raw, cleaned): how for raw, cleaned, how, _ in _read(result, COUNTS, COUNT_COLUMNS)}
    counts = Counter((raw, cleaned) for *_, raw, cleaned in kept)
    counted = [(*name, changes[name], count) for name, count in counts.most_common()]
    _save(result, NAMES, NAME_COLUMNS, kept)
    _save(result, COUNTS, COUNT_COLUMNS, counted)


def _save(result: Result, name: str, columns: Sequence[str], rows: Sequence[Sequence]) -> None:
    default_storage.save(f"{result.folder}/{name}", ContentFile(format_csv(columns, rows).encode()))


def _read(result: Result, name: str, columns: tuple[str, ...]) -> list[list[str]]:
    return [cells for _, cells in read_rows(name, result.read_file(name), columns)]
