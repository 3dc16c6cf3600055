"""Keeping the people of a study out of its follow-ups, and theirs out of it.

A platform's id settles who somebody is. A personal link has none, so a browser also keeps a mark of
each such study that it has shown. The marks never leave it: it only says that it has one. Since a
lab's computer serves many people, they may reply that it was somebody else, and are then flagged.
"""

from django.utils.crypto import salted_hmac
from django.utils.datastructures import MultiValueDict

from annotation.recruitment.browsers import flag_shared_id
from annotation.recruitment.identities import find_identity
from annotation.recruitment.models import Claim, Identity, Participant
from annotation.studies.models import Study

# The query parameter of a first page, with what the browser and then its user say of a mark.
MARK_PARAMETER, MARKED, SOMEBODY_ELSE = "taken_part", "browser", "somebody_else"


def has_entered_related_study(arrival: Participant) -> bool:
    """Return whether the arrival's platform id was used in a study that shares no people."""
    related = arrival.population.study.related_studies
    return any(_is_used(find_identity(arrival, study), study) for study in related)


def make_mark(study: Study) -> str:
    """Return what a browser keeps of a study. Another site at the same address has other marks."""
    text = f"{study.pk}:{int(study.created_at.timestamp())}"
    return salted_hmac("study mark", text, algorithm="sha256").hexdigest()[:16]


def flag_marked_browser(participant: Participant, query: MultiValueDict[str, str]) -> None:
    """Flag someone who is about to start, if they said that their browser's mark is another's."""
    is_new = participant.state == Participant.State.INVITED
    if is_new and query.get(MARK_PARAMETER) == SOMEBODY_ELSE:
        flag_shared_id(participant, is_marked=True)


def _is_used(identity: Identity | None, study: Study) -> bool:
    """Return whether an id took part, or still may. One that only ever waited saw nothing."""
    if identity is None or identity.released:
        return False
    person = identity.participant
    if person and person.state == Participant.State.NO_PLACE and study.state == Study.State.CLOSED:
        return Claim.objects.filter(participant=person).exists()
    return True
