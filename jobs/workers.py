"""Whether any worker serves a queue. Each says so in the database, as a folder broker can't ask."""

import logging
import threading
import time
from collections.abc import Collection

from django.conf import settings
from django.db import DatabaseError, connection
from django.utils import timezone

from jobs.models import Pulse
from jobs.queueing import find_patience

logger = logging.getLogger(__name__)


def find_unserved_queues() -> set[str]:
    served = Pulse.objects.filter(at__gte=timezone.now() - find_patience())
    queues = {queue for _, queue in settings.JOB_KINDS.values()}
    return queues - set(served.values_list("queue", flat=True))


def record_pulse(queues: Collection[str]) -> None:
    pulses = [Pulse(queue=queue, at=timezone.now()) for queue in sorted(queues)]
    Pulse.objects.bulk_create(
        pulses, update_conflicts=True, update_fields=["at"], unique_fields=["queue"]
    )


def start_pulse(queues: Collection[str]) -> None:
    """In a thread, so that a worker in the middle of a long job still counts as running."""

    def beat() -> None:
        while True:
            try:
                record_pulse(queues)
            except DatabaseError as error:
                logger.warning("A worker's pulse was not recorded: %s", error)
            connection.close()
            time.sleep(settings.JOB_HEARTBEAT_SECONDS)

    threading.Thread(target=beat, daemon=True).start()
