"""What the studies that follow up a transform share: its dataset, populations and texts."""

from annotation.designs.base import PlanT, StudyKind
from annotation.designs.populations import copy_recruitment, set_default_consent, set_populations
from annotation.recruitment.texts import list_naming_tasks
from annotation.studies.models import LabelSet, Study
from common.errors import UserError


class FollowUpKind(StudyKind[PlanT]):
    """A study of a CRT study's labels, whose people are recruited and screened as that study's.

    It turns away whoever entered the earlier study: see `annotation.recruitment.repeats`.
    """

    origin = "label_set"

    @classmethod
    def new_study(cls, label_set: LabelSet, /) -> Study:
        earlier = label_set.study
        if not earlier.is_crt:
            raise UserError(f"Only a transform can be followed by {cls.noun}.")
        return Study(
            kind=cls.name,
            team=earlier.team,
            dataset=earlier.require_dataset(),
            name=f"{earlier.name[:120]}: {cls.name} ({label_set})"[:200],
            source=label_set,
            seed=earlier.seed,
        )

    @property
    def label_set(self) -> LabelSet:
        """The new labels."""
        assert self.study.source is not None
        return self.study.source

    def set_up(self) -> None:
        study, earlier = self.study, self.label_set.study
        populations = earlier.populations.all()
        if self.label_set.population:
            populations = populations.filter(name=self.label_set.population)
        # People of an imported study may have no population, and so no name for it.
        languages = {p.name or "everyone": p.language for p in populations}
        if len(set(languages.values())) > 1:
            raise UserError(
                "The populations speak different languages. Follow up one population at a time."
            )
        set_populations(study, languages)
        if task := list_naming_tasks(earlier).first():
            study.tasks.update(settings={"names": task.settings.get("names", {})})
        # A study folder has its people's replies, but not the texts and options that they read.
        if earlier.imported:
            set_default_consent(study)
        else:
            for population in study.populations.all():
                copy_recruitment(population, populations.get(name=population.name))
