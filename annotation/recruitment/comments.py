"""What participants want to tell the researcher."""

from annotation.recruitment.models import Participant
from annotation.texts import clean_text

MAX_LENGTH = 5000
MAX_COMMENTS = 20


def add_comment(participant: Participant, text: str) -> bool:
    """Returns whether there was a comment to keep. Sending it again changes nothing."""
    people = Participant.with_previews.filter(pk=participant.pk)
    people.filter(state=Participant.State.COMPLETED).update(asked_to_comment=True)
    text = clean_text(text.replace("\r\n", "\n")[:MAX_LENGTH], keep="\n").strip()
    earlier = list(participant.comments.values_list("text", flat=True))
    if text and text not in earlier and len(earlier) < MAX_COMMENTS:
        earlier.append(participant.comments.create(text=text).text)
    return text in earlier
