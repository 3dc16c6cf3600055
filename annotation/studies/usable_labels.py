"""Which of a walk's labels go into downloads and training, and which wait to be settled."""

from django.db.models import Q, QuerySet

from annotation.studies.models import Label, LabelSet

# A weighted vote names a likeliest concept even for lemon, orange and citrus. That is a guess.
UNSUPPORTED = Q(named=True, disputed=True, settled=False, support__lte=0.5)


def list_usable_labels(label_set: LabelSet, *, whole_pictures: bool = False) -> QuerySet[Label]:
    """Return a walk's labels without the discharged, and the disputed that no majority reached.

    The ablation's other label sets lose the same disputed objects, or people's labels would have
    the easier test. With `whole_pictures` the rest of their pictures waits too, since a detector
    learns an object without a box as background.
    """
    labels = label_set.labels.filter(named=True)
    if label_set.variant == LabelSet.Variant.EXPERT:
        return labels
    siblings = label_set.study.label_sets.filter(version=label_set.version)
    waiting = Label.objects.filter(UNSUPPORTED, label_set__in=siblings)
    labels = labels.exclude(region=None, image__in=waiting.filter(region=None).values("image"))
    if whole_pictures:
        return labels.exclude(region__isnull=False, image__in=waiting.values("image"))
    return labels.exclude(region__in=waiting.exclude(region=None).values("region"))
