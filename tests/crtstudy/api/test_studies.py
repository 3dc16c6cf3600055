import io
import zipfile

import pytest

from accounts.tokens import create_token
from tests.support.researching import make_analysed_study, make_draft, make_researcher

pytestmark = pytest.mark.django_db


@pytest.fixture
def researcher():
    return make_researcher()


@pytest.fixture
def get(client, researcher):
    token = create_token(researcher[0], "Script")
    return lambda path, **headers: client.get(
        f"/api/v1/{path}", headers={"Authorization": f"Token {token}", **headers}
    )


def test_a_script_gets_the_result_its_files_and_the_study_folder(get, researcher):
    make_analysed_study(researcher[1])
    (study,) = get("studies/").json()["results"]
    assert (study["name"], study["state"]) == ("Wildlife study", "running")
    result = get(f"studies/{study['id']}/result/").json()
    assert (result["format"], result["transform"]["merges"][0]["label"]) == (1, "fox")

    (version,) = get(f"studies/{study['id']}/results/").json()["results"]
    assert (version["version"], version["participants"], version["simulated"]) == (1, 6, True)
    files = f"studies/{study['id']}/results/1/files"
    assert all(get(f"{files}/{name}").getvalue() for name in version["files"])
    assert get(f"{files}/../../../secret-key").status_code == 404

    packed = get(f"studies/{study['id']}/folder/", Accept="application/zip").getvalue()
    names = set(zipfile.ZipFile(io.BytesIO(packed)).namelist())
    assert {"study.json", "grouping.csv", "naming.csv", "images/red fox/0.jpg"} <= names


def test_a_study_with_no_result_says_so(get, researcher):
    response = get(f"studies/{make_draft(researcher[1]).pk}/result/")
    assert response.status_code == 404
    assert response.json() == {"detail": "This study has not been analysed yet."}


def test_a_token_is_shown_once_and_stops_working_when_revoked(client, researcher):
    user, _ = researcher
    client.force_login(user)
    token = client.post("/tokens/", {"name": "Notebook"}).context["token"]
    assert token not in client.get("/tokens/").text
    headers = {"Authorization": f"Token {token}"}
    assert client.get("/api/v1/studies/", headers=headers).status_code == 200
    client.post("/tokens/revoke", {"token": user.tokens.get().pk})
    assert client.get("/api/v1/studies/", headers=headers).status_code == 401
