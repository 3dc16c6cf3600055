"""Remove the answers of erased and withdrawn participants from stored results and edits."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from functools import partial

from django.db.models import Count, QuerySet
from django.db.models.fields.json import KT

from accounts.audit import record_event
from accounts.models import User
from analysis.label_checks.erasure import erase_checked_words
from analysis.locks import lock_results
from analysis.methods.edits import DECISIONS, ERASED, redact_answer
from analysis.methods.proposed_changes import ProposedLabels
from analysis.methods.schema import UNKNOWN
from analysis.models import LabelSetBasis, Result
from analysis.redaction import list_quoted_words, redact_result
from annotation.designs.fieldwork import note_erasure
from annotation.recruitment.claims import lock_population
from annotation.recruitment.models import Answer, Participant, Questionnaire, format_pseudonym
from annotation.recruitment.withdrawal import erase_participant
from annotation.reviewing.models import Flag
from annotation.reviewing.pay_lists import describe_debt
from annotation.studies.models import Label, Study
from common.bulk import write_in_steps, write_step
from common.errors import UserError
from common.rows import update_rows
from common.tables import format_csv
from jobs.queue import list_jobs

NAMES_CSV, PILE_NAMES_CSV = "names.csv", "pile-names.csv"
NAME_COUNTS_CSV, NAME_COUNT_COLUMNS = "name-counts.csv", ("raw", "cleaned", "change", "count")
ERASED_WORD = re.compile(r"\(erased (\d+)\)")
# The only files of a result that have rows of a single participant.
PARTICIPANT_TABLES = {
    NAMES_CSV: ("participant", "image", "raw", "cleaned"),
    "concept-counts.csv": ("participant", "group", "concept", "count"),
    "reliability.csv": ("participant", "group", "answers", "exact", "generic", "near", "guess"),
    PILE_NAMES_CSV: ("participant", "concept", "raw", "cleaned"),
}


def erase_and_scrub(participant: Participant, user: User | None = None) -> None:
    """Erase a participant, log that, and remove their answers from the stored results.

    Someone who is still owed money is refused, since nothing would be left to pay them by.
    """
    study = participant.population.study
    with lock_results(study):
        with write_step():
            lock_population(participant.population_id)
            if debt := describe_debt(participant):
                raise UserError(debt)
            erase_participant(participant)
            note_erasure(participant)
            study.results.update(withdrawals=None)
            record_event(study.team, user, "erased", f"{participant} in {study}")
        _scrub(study)


def scrub_if_due(study: Study) -> None:
    """Scrub the study if that has not been done since the last withdrawal or erasure."""
    withdrawn = _list_withdrawn(study).aggregate(
        people=Count("pk", distinct=True), flags=Count("flags")
    )
    if withdrawn["flags"] or study.results.exclude(withdrawals=withdrawn["people"]).exists():
        scrub_results(study)


def scrub_results(study: Study) -> None:
    """Remove erased and withdrawn participants' rows, and any words that only they typed.

    It is no transaction. It stays due until its last step, so one that is interrupted is repeated.
    """
    with lock_results(study):
        _scrub(study)


def _scrub(study: Study) -> None:
    participants = Participant.objects.filter(population__study=study)
    states = dict(participants.values_list("pk", "state"))
    remaining = {pk for pk, state in states.items() if state != Participant.State.WITHDRAWN}
    withdrawals = len(states) - len(remaining)
    Flag.objects.filter(participant__in=_list_withdrawn(study)).delete()
    results = list(study.results.all())
    # Someone may have been erased after the answers of a new version were read.
    due = [result for result in results if result.withdrawals != withdrawals]
    for result in due:
        _remove_rows(result, set(result.people) - remaining)
    has_erased_answers = _erase_answers(study)
    erased = study.overrides.filter(action="name", subject=ERASED)
    erased_edits = {override.number: override.edit for override in erased}
    replacements = _erase_words(study, results) if any(result.erased for result in due) else {}
    for result in results if replacements or has_erased_answers else due:
        redact_result(result, replacements, erased_edits)
    if withdrawals or any(result.erased for result in due):
        _truncate_job_errors(study)
    study.results.update(withdrawals=withdrawals)


def list_typed_names(study: Study) -> set[str]:
    """Return every name that a remaining participant typed, with its whitespace collapsed."""
    answers = Answer.objects.filter(item__task__in=study.tasks.filter(kind__in=("naming", "piles")))
    texts = answers.values_list(KT("value__label"), flat=True).distinct()
    return {collapse_whitespace(str(text)) for text in texts if text is not None}


def collapse_whitespace(text: str) -> str:
    """Return the text with single spaces, since tables and forms change line ends and margins."""
    return " ".join(text.split())


def _list_withdrawn(study: Study) -> QuerySet[Participant]:
    return Participant.objects.filter(population__study=study, state=Participant.State.WITHDRAWN)


def _remove_rows(result: Result, participant_ids: set[int]) -> None:
    """Remove these participants' rows from a result's tables."""
    if not participant_ids:
        return
    pseudonyms = {format_pseudonym(pk) for pk in participant_ids}
    for name, columns in PARTICIPANT_TABLES.items():
        if name in result.files:
            rows = [row for row in result.read_csv(name, columns) if row[0] not in pseudonyms]
            result.write_file(name, format_csv(columns, rows).encode())
            if name == NAMES_CSV:
                _recount_names(result, rows)
    result.people = sorted(set(result.people) - participant_ids)
    result.erased += len(participant_ids)
    result.save(update_fields=["people", "erased"])


def _recount_names(result: Result, names: Sequence[Sequence[str]]) -> None:
    old_rows = result.read_csv(NAME_COUNTS_CSV, NAME_COUNT_COLUMNS)
    changes = {(raw, cleaned): change for raw, cleaned, change, _ in old_rows}
    counts = Counter((raw, cleaned) for *_, raw, cleaned in names)
    rows = [(*name, changes[name], count) for name, count in counts.most_common()]
    result.write_file(NAME_COUNTS_CSV, format_csv(NAME_COUNT_COLUMNS, rows).encode())


def _erase_answers(study: Study) -> bool:
    """Erase the text of each name edit whose answer has left the study. Return whether any had."""
    overrides = list(study.overrides.filter(action="name", quotes=True))
    typed_names = list_typed_names(study) if overrides else set()
    if orphans := [row for row in overrides if collapse_whitespace(row.subject) not in typed_names]:
        public_names = typed_names | set(study.categories.values_list("name", flat=True))
        for override in orphans:
            edit = redact_answer(override.edit, ERASED, public_names)
            override.subject, override.value, override.quotes = edit.subject, edit.value, False
            override.save(update_fields=["subject", "value", "quotes"])
    return bool(orphans)


def _erase_words(study: Study, results: Sequence[Result]) -> dict[str, str]:
    """Replace, in labels and edits, the names that only erased participants had typed.

    Returns each one's replacement. They are numbered, so that categories stay apart.
    """
    quoted = {word for result in results for word in list_quoted_words(result, study.imported)}
    quoted.update(_list_proposed_words(study))
    numbers = [int(match[1]) for word in quoted if (match := ERASED_WORD.fullmatch(word))]
    public = "\n".join(map(_pad_words, _list_public_words(study, results)))
    private = sorted(
        word
        for word in quoted
        # Replacing a bare number would change figures too.
        if any(map(str.isalpha, word))
        and not ERASED_WORD.fullmatch(word)
        and _pad_words(word) not in public
    )
    first = max(numbers, default=0) + 1
    replacements = {word: f"(erased {number})" for number, word in enumerate(private, first)}
    if replacements:
        # The proposed labels last: by them and by the files, a repeat finds the words again.
        _erase_follow_up_words(study, replacements)
        _erase_label_words(study, replacements)
        _erase_proposed_words(study, replacements)
    return replacements


def _erase_follow_up_words(study: Study, replacements: Mapping[str, str]) -> None:
    erase_checked_words(study, replacements)
    for follow_up in Study.objects.filter(source__study=study):
        with lock_results(follow_up):
            for result in follow_up.results.all():
                redact_result(result, replacements, {})


def _erase_label_words(study: Study, replacements: Mapping[str, str]) -> None:
    for run in study.evaluations.exclude(class_images={}).only("study", "prompts"):
        # An open-vocabulary model was asked in those words. The next result has it asked again.
        if run.prompts.keys() & replacements.keys():
            run.delete()
    labels = Label.objects.filter(label_set__study=study, text__in=list(replacements))
    rows = [(replacements[text], False, True, pk) for pk, text in labels.values_list("pk", "text")]
    write_in_steps(rows, partial(update_rows, Label, ("text", "named", "stand_in")))
    edits = study.overrides.filter(action__in=("move", "rename"))
    for word, placeholder in replacements.items():
        with write_step():
            edits.filter(action="rename", subject=word).update(subject=placeholder)
            edits.filter(value=word).update(value=placeholder)


def _list_proposed_words(study: Study) -> Iterator[str]:
    """Yield people's words among the proposed and the accepted labels, which results may lack."""
    for basis in _read_bases(study):
        proposed = ProposedLabels.from_json(basis.proposed)
        if not proposed.legacy:
            yield from {label.text for label in proposed.labels.values() if not label.stand_in}
    for override in study.overrides.filter(action="accept"):
        yield from (part.label for part in override.edit.parts if not part.stand_in)


def _erase_proposed_words(study: Study, replacements: Mapping[str, str]) -> None:
    """Replace the words in the proposed labels and changes, and in the decisions on them."""
    for override in study.overrides.filter(action__in=DECISIONS):
        if any(label in replacements for _, label, *_ in override.parts):
            override.parts = [
                [category, replacements.get(label, label), images, flag or label in replacements]
                for category, label, images, flag in override.parts
            ]
            with write_step():
                override.save(update_fields=["parts"])
    for basis in _read_bases(study):
        proposed = ProposedLabels.from_json(basis.proposed)
        basis.proposed = proposed.replace_words(replacements).to_json()
        basis.save(update_fields=["proposed"])


def _read_bases(study: Study) -> Iterator[LabelSetBasis]:
    """Yield the bases of the study's label sets, which are large, without keeping a read open."""
    bases = LabelSetBasis.objects.filter(label_set__study=study)
    for pk in bases.values_list("pk", flat=True):
        yield from bases.filter(pk=pk)


def _pad_words(text: str) -> str:
    """Fold the text and put a space at each end, so that a search finds only whole words."""
    return f" {collapse_whitespace(text).casefold()} "


def _list_public_words(study: Study, results: Sequence[Result]) -> set[str]:
    """Return the words that belong to the researchers, or to a remaining participant."""
    words = {UNKNOWN, *list_typed_names(study)}
    words.update(*study.images.values_list("name", "category__name"))
    if study.kind == Study.Kind.WALK:
        words.update(concept.label for concept in study.require_tree())
    words.update(override.value for override in study.overrides.all() if not override.target)
    for questionnaire in Questionnaire.objects.filter(participant__population__study=study):
        words.update(*questionnaire.replies.values())
    for result in results:
        for name in {NAME_COUNTS_CSV, PILE_NAMES_CSV} & {*result.files}:
            words.update(*result.read_csv(name, ("raw", "cleaned")))
    return words


def _truncate_job_errors(study: Study) -> None:
    """Keep only the type of each unexpected error, whose message may quote an answer."""
    for job in list_jobs(study).filter(error__startswith="Unexpected error: "):
        job.error = ": ".join(job.error.split(": ")[:2])
        job.save(update_fields=["error"])
