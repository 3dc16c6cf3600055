"""Deciding when a population's answers are read again. Only the supervisor asks."""

from datetime import datetime

from django.db.models import Q, QuerySet

from annotation.recruitment.claims import awaits_wave, count_places_left
from annotation.recruitment.models import Claim
from annotation.studies.dealings import list_dealings
from annotation.studies.models import Dealing, Population, Study
from jobs.models import Job
from jobs.queue import list_jobs, start_job

WAVE_JOB = "deal_wave"
# Between waves, the answers are read again for the overview once they have grown by both of these.
MIN_NEW_PEOPLE, MIN_NEW_SHARE = 5, 0.2
# The next wave is dealt when this share of one is left, so that it is there before it is needed.
LOW_SHARE = 0.25


def schedule_waves() -> None:
    """Queue a job for each population of a study in waves whose answers call for one."""
    in_waves = Q(study__kind=Study.Kind.WAVES) | Q(study__plan__dealing="waves", is_expert=False)
    launched = Population.objects.filter(in_waves, study__launched_at__isnull=False)
    for population in launched.select_related("study"):
        if _is_due(population):
            start_wave(population)


def start_wave(population: Population) -> Job:
    """Queue the job that reads a population's answers and deals its next wave."""
    title = f"Deal the next wave for “{population}”"
    return start_job(WAVE_JOB, population.study, title, population_id=population.pk)


def count_ready_slots(population: Population) -> int:
    """Return how many slots of the population's waves nobody has claimed yet."""
    return list_dealings(population).filter(claimed=False).exclude(wave=Dealing.RESERVE).count()


def is_running_low(population: Population) -> bool:
    """Return whether newcomers will soon find none of a wave's slots left."""
    assert population.study.design is not None
    return count_ready_slots(population) <= LOW_SHARE * population.study.design["wave_size"]


def count_new_people(population: Population, since: datetime) -> int:
    """Return how many of those who count have finished since then."""
    return _list_counted(population).filter(participant__finished_at__gt=since).count()


def _list_counted(population: Population) -> QuerySet[Claim]:
    return Claim.objects.filter(slot__population=population, counted=True)


def _have_others_moved_on(population: Population, since: datetime) -> bool:
    """Return whether another population's newer answers have been read, and so compared."""
    others = population.study.populations.exclude(pk=population.pk)
    read = others.filter(assessments__read_at__gt=since).distinct()
    return any(count_new_people(other, since) for other in read)


def _has_new_gold(population: Population, since: datetime) -> bool:
    """Return whether experts have finished since then, or the researcher has edited labels."""
    study = population.study
    experts = study.populations.filter(is_expert=True)
    is_edited = study.overrides.filter(time__gt=since).exists()
    return is_edited or any(count_new_people(other, since) for other in experts)


def _lacks_slots(population: Population) -> bool:
    """Return whether there is money for slots that are missing, as after a raise of the budget."""
    study = population.study
    assert study.design is not None
    if study.is_walk_in_waves:
        return awaits_wave(population)
    return population.slots.count() < study.design["participants"]


def _is_due(population: Population) -> bool:
    study = population.study
    assert study.design is not None
    # The last job and not the last assessment, or a failure would be repeated for ever.
    last = list_jobs(study).filter(kind=WAVE_JOB, arguments__population_id=population.pk).first()
    if last and last.is_open:
        return False
    since = (last and (last.started_at or last.finished_at)) or study.created_at
    if last and study.recounted_at and study.recounted_at > since:
        return True
    if _lacks_slots(population) and not (last and last.is_stopped):
        return True
    if not (recent := count_new_people(population, since)):
        has_news = _has_new_gold if study.is_walk_in_waves else _have_others_moved_on
        return bool(last) and has_news(population, since)
    has_ended = study.state != Study.State.RUNNING or not count_places_left(population)
    has_grown = recent >= max(MIN_NEW_PEOPLE, MIN_NEW_SHARE * _list_counted(population).count())
    return has_grown or has_ended or is_running_low(population)
