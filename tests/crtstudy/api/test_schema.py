"""The schema, and requests that Schemathesis draws from it."""

import os
import re
import socket
from copy import deepcopy
from decimal import Decimal

import hypothesis
import pytest
from django.core import signals
from django.core.handlers.wsgi import WSGIHandler
from django.db import close_old_connections, transaction
from drf_spectacular.drainage import GENERATOR_STATS
from drf_spectacular.validation import validate_schema

from annotation.prolific.drafts import find_prolific_study, save_draft
from annotation.prolific.payouts import preview_payout
from annotation.prolific.tokens import save_token
from annotation.reviewing.payments import set_bonus
from annotation.studies.models import Study
from inference import hub
from tests.support.api import Script
from tests.support.localisation import make_proposal_study, send_boxes
from tests.support.prolific import TOKEN, poll, prolific, publish, take_part  # noqa: F401
from tests.support.studies import make_running_study

EXAMPLES = int(os.environ.get("CRTSTUDY_TEST_EXAMPLES", 4))
# What stands for a number or a key after each word of a path. Drawn ones would all be 404.
ROWS = {
    "teams": "team",
    "datasets": "dataset",
    "images": "image",
    "hierarchies": "hierarchy",
    "pictures": "picture",
    "region-sets": "regions",
    "regions": "region",
    "studies": "study",
    "populations": "population",
    "participants": "person",
    "pay-lists": "pay_list",
    "evaluations": "evaluation",
    "model-participants": "model_participant",
    "transforms": "transform",
    "models": "model",
    "experiments": "experiment",
    "endpoints": "endpoint",
    "languages": "language",
    "jobs": "job",
    "tables": "table",
    "files": "file",
}
OF_A_DRAFT = re.compile(
    r"(design|options|preregistration|checklist|category-names|translations|populations/\{id\})/"
    r"(upload/|suggest/)?$"
)


def test_the_schema_is_valid_without_warnings_and_is_for_researchers(db, script):
    assert Script().send("GET", "schema/").status_code == 401
    assert Script().send("GET", "").url.startswith("/sign-in/")
    validate_schema(schema := script.get("schema/"))
    assert not GENERATOR_STATS, "It was made with warnings, which are in stderr."
    assert schema["components"]["schemas"]["NewEndpointRequest"]["additionalProperties"] is False
    paths = schema["paths"]
    assert all(operation["summary"] for path in paths.values() for operation in path.values())
    filters = {entry["name"] for entry in paths["/api/v1/jobs/"]["get"]["parameters"]}
    assert {"state", "subject", "page", "page_size"} < filters


def fill_path(operation, ids):
    if OF_A_DRAFT.search(operation.path):
        ids = ids | {"study": ids["draft"], "population": ids["draft_population"]}
    if operation.path.endswith(("/objects/", "/crop/")):
        ids = ids | {"study": ids["walk"], "transform": ids["walk_transform"]}
    if operation.path.endswith(("/waves/", "/batches/", "/budget/")):
        ids = ids | {"study": ids["waves"]}
    if operation.path.endswith("/proposal/"):
        ids = ids | {"study": ids["waves_draft"]}
    if operation.path.endswith(("/studies/{id}/match/", "/threshold/")):
        ids = ids | {"study": ids["localisation"], "regions": ids["detections"]}
    if "/prolific/" in operation.path:
        is_of_a_draft = operation.path.endswith(("/prolific/", "/price/", "/publish/"))
        population = ids["unpublished" if is_of_a_draft else "published"]
        ids = ids | {"study": population.study_id, "population": population.pk}
    if operation.path.endswith("/prolific/settle/"):
        ids = ids | {"study": ids["waves"], "population": ids["waves_population"]}
    if re.fullmatch(r"DELETE /api/v1/(datasets|hierarchies|studies)/\{id\}/", operation.label):
        ids = {
            "dataset": ids["spare_dataset"],
            "hierarchy": ids["spare_hierarchy"],
            "study": ids["draft"],
        }
    ids = ids | {"table": "naming.csv", "file": "labels.csv"}
    places = re.findall(r"([\w-]+)/\{(\w+)\}", operation.path)
    return {name: ids.get(ROWS.get(word), 1) for word, name in places}


@pytest.fixture
def more_ids(ids, researcher, prolific):  # noqa: F811
    """With detections that someone has checked, and two studies on the stand-in for Prolific."""
    user, team = researcher
    dataset = Study.objects.get(pk=ids["study"]).dataset
    localisation = make_proposal_study(dataset, {(0, 0, 9, 9): 0.9})
    send_boxes(localisation, lambda _: [])
    save_token(team, user, TOKEN)
    published, unpublished = (
        make_running_study(dataset, ("naming",), slots=2).populations.get() for _ in range(2)
    )
    publish(published, user)
    set_bonus(take_part(prolific, published, "a"), Decimal(1))
    poll(published)
    save_draft(unpublished, user, reward=Decimal(1), minutes=5)
    return ids | {
        "localisation": localisation.pk,
        "detections": localisation.region_set_id,
        "published": published,
        "unpublished": unpublished,
    }


def list_known_bodies(ids):
    """By the end of a path, a body that nobody could draw, since it has a secret or a price."""
    there = find_prolific_study(ids["published"])
    payouts = {
        f"/prolific/{kind}/": {"confirmation": preview_payout(there, kind).confirmation}
        for kind in ("approvals", "bonuses")
    }
    return payouts | {
        "/teams/{id}/prolific/": {"token": TOKEN},
        "/prolific/publish/": {"price": "2.80"},
        "/prolific/budget/": {"budget": "9.00"},
        "/prolific/settle/": {"transfer": ids["transfer"], "paid": True},
    }


@pytest.fixture
def strays(monkeypatch, prolific):  # noqa: F811
    """The addresses other than the stand-in's that were asked for. None is looked up."""
    asked, look_up = [], socket.getaddrinfo

    def look_up_stand_in(host, port, *arguments, **options):
        if (host, port) != prolific.server.server_address:
            asked.append((host, port))
            raise socket.gaierror("This test has no network.")
        return look_up(host, port, *arguments, **options)

    monkeypatch.setattr(socket, "getaddrinfo", look_up_stand_in)
    monkeypatch.setattr(hub, "_request", lambda *_: None)
    return asked


@pytest.mark.slow
def test_schemathesis_finds_no_server_error_and_no_answer_that_the_schema_lacks(
    script,
    strays,
    more_ids,
    prolific,  # noqa: F811
):
    import schemathesis

    schema = schemathesis.openapi.from_dict(script.get("schema/"))
    schema.app = WSGIHandler()
    headers = {"Authorization": script.client.defaults["HTTP_AUTHORIZATION"], "Host": "localhost"}
    checks = schemathesis.checks
    checks.load_all_checks()
    enabled_checks = [checks.not_a_server_error, checks.response_schema_conformance]
    operations = [result.ok() for result in schema.get_all_operations()]
    answered = set()

    known_bodies, remote = list_known_bodies(more_ids), deepcopy(prolific.studies)

    def send(case):
        with transaction.atomic():
            response = case.call()
            transaction.set_rollback(True)
        prolific.studies = deepcopy(remote)
        if response.status_code < 300:
            answered.add(case.operation.label)
        case.validate_response(response, checks=enabled_checks)
        return response

    def try_out(operation, mode):
        path = fill_path(operation, more_ids)

        @hypothesis.settings(
            max_examples=EXAMPLES,
            deadline=None,
            derandomize=True,
            phases=[hypothesis.Phase.generate],
            suppress_health_check=list(hypothesis.HealthCheck),
        )
        @hypothesis.given(operation.as_strategy(mode, path_parameters=path, headers=headers))
        def send_drawn(case):
            send(case)

        send_drawn()

    # As Django's own client does, or each request would close the test's transaction.
    ends = (signals.request_started, signals.request_finished)
    for signal in ends:
        signal.disconnect(close_old_connections)
    try:
        for operation in operations:
            for end, body in known_bodies.items():
                if operation.body and operation.path.endswith(end):
                    parts = {"path_parameters": fill_path(operation, more_ids), "headers": headers}
                    response = send(
                        operation.Case(body=body, media_type="application/json", **parts)
                    )
                    assert response.status_code < 300, response.text
            try_out(operation, schemathesis.GenerationMode.POSITIVE)
            if operation.body or operation.query:
                try_out(operation, schemathesis.GenerationMode.NEGATIVE)
    finally:
        for signal in ends:
            signal.connect(close_old_connections)
    unanswered = sorted({operation.label for operation in operations} - answered)
    assert strays == []
    assert len(answered) > 0.75 * len(operations), "\n".join(unanswered)
