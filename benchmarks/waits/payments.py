"""The operations that pay the live study's people: by lists, and on a stand-in for Prolific."""

from collections.abc import Iterator
from contextlib import contextmanager
from decimal import Decimal
from unittest import mock

from django.db.models import CharField
from django.db.models.functions import Cast
from django.test import override_settings

from annotation.prolific.client import PAGE_SIZE
from annotation.prolific.drafts import require_prolific_study
from annotation.prolific.models import Transfer
from annotation.prolific.payouts import confirm_payout, preview_payout
from annotation.prolific.polls import request_poll
from annotation.prolific.tokens import save_token
from annotation.recruitment.identities import hash_platform_id
from annotation.recruitment.models import Identity, Participant
from annotation.reviewing.models import PayList
from annotation.reviewing.pay_lists import create_pay_list
from annotation.reviewing.payments import set_bonus
from annotation.studies.models import Population
from benchmarks.waits.bench import PEOPLE, Bench, update_in_steps
from common.bulk import create_in_steps, delete_in_steps
from tests.support import prolific


def list_pay(bench: Bench) -> None:
    """Give the live study's first 10,000 people a bonus, and put them on both kinds of pay list."""
    with (
        _make_payable(bench) as (population, people),
        bench.measure(f"Give {len(people):,} people a bonus, and make their two pay lists"),
    ):
        set_bonus(people, Decimal("0.50"))
        for kind in PayList.Kind.values:
            create_pay_list(population, kind, "")


def pay_on_prolific(bench: Bench) -> None:
    """Read 10,000 submissions from the stand-in, approve them, and pay each a bonus."""
    account = bench.prolific
    with (
        _make_payable(bench) as (population, people),
        override_settings(PROLIFIC_URL=account.api_url, PUBLIC_URL=prolific.PUBLIC_URL),
        mock.patch.object(prolific, "MAX_PAGE_SIZE", PAGE_SIZE),
    ):
        create_in_steps(
            Identity(
                population=population,
                participant=person,
                digest=hash_platform_id(person.platform_id, population.study_id),
            )
            for person in people
        )
        set_bonus(people, Decimal("0.50"))
        save_token(bench.team, bench.user, prolific.TOKEN)
        prolific.publish(population, bench.user)
        study = require_prolific_study(population)
        submitted = {"study": study.remote_id, "status": "AWAITING REVIEW", "study_code": None}
        with bench.measure(f"Read {len(people):,} submissions from Prolific's stand-in"):
            account.submissions += [
                submitted | {"id": f"s{person.pk}", "participant_id": person.platform_id}
                for person in people
            ]
            request_poll(study)
        with bench.measure("Approve them there, and pay their bonuses"):
            for kind in PayList.Kind.values:
                shown = preview_payout(study, kind).confirmation
                confirm_payout(population, bench.user, kind, shown)
        assert len(account.paid) == len(people)
        assert not study.transfers.exclude(state=Transfer.State.SENT)
        study.store(remote_id="")


@contextmanager
def _make_payable(bench: Bench) -> Iterator[tuple[Population, list[Participant]]]:
    """Yield the live study's first 10,000 as real and unpaid. Simulated people are never paid."""
    population = bench.live_study.populations.get()
    last = population.participants.order_by("pk")[bench.scaled(PEOPLE) - 1]
    chosen = population.participants.filter(pk__lte=last.pk)
    update_in_steps(chosen, role=Participant.Role.PERSON, platform_id=Cast("pk", CharField()))
    delete_in_steps(PayList.objects.filter(population=population))
    yield population, list(chosen.filter(state=Participant.State.COMPLETED))
    update_in_steps(chosen, role=Participant.Role.SIMULATED)


OPERATIONS = (list_pay, pay_on_prolific)
