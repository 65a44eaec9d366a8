"""Azure's and Google's own libraries, each configured so that it knows of no server but the mock."""

import base64
import json
import os
import socket
import time

import pytest

from osdu_ingest import AuthSettings, UsageError
from osdu_ingest.testing import well
from tests.support.faults import load
from tests.support.identity_provider import identity_provider, key_and_certificate
from tests.support.loading import counts, write_json

pytestmark = pytest.mark.usefixtures("instant_waits")

AZURE = AuthSettings(identity="azure", scope="app/.default")
FEDERATED_TOKEN = "token-of-the-cluster"


@pytest.fixture(autouse=True)
def loopback_only(monkeypatch, sandbox):
    """Should a later release of a library turn to its cloud after all, the call ends here."""
    resolve, strays = socket.getaddrinfo, []

    def guarded(host, *arguments, **options):
        if host != "127.0.0.1":
            strays.append(host)
            raise socket.gaierror(f"{host} is not the mock")
        return resolve(host, *arguments, **options)

    monkeypatch.setattr(socket, "getaddrinfo", guarded)
    for name in list(os.environ):
        cloud = name.startswith(("AZURE_", "IDENTITY_", "MSI_", "IMDS_", "GOOGLE_", "GCE_"))
        if cloud or name.lower().endswith("_proxy"):
            monkeypatch.delenv(name)
    sandbox.tokens = ()
    yield
    assert not strays


@pytest.fixture(scope="module")
def pem():
    return key_and_certificate()


@pytest.fixture
def token_file(tmp_path):
    (path := tmp_path / "federated-token").write_text(FEDERATED_TOKEN)
    return path


@pytest.fixture
def entra_id(monkeypatch, tmp_path, pem, token_file):
    (certificate := tmp_path / "mock.pem").write_text("".join(pem))
    with identity_provider(certificate) as provider:
        monkeypatch.setenv("REQUESTS_CA_BUNDLE", str(certificate))
        monkeypatch.setenv("AZURE_AUTHORITY_HOST", provider.url)
        monkeypatch.setenv("AZURE_FEDERATED_TOKEN_FILE", str(token_file))
        monkeypatch.setenv("AZURE_TENANT_ID", "tenant")
        monkeypatch.setenv("AZURE_CLIENT_ID", "workload")
        provider.auth = AZURE
        yield provider


@pytest.fixture
def google(monkeypatch, tmp_path, provider, token_file):
    account = {
        "type": "external_account",
        # With no project number in it, there is no project for the library to look up.
        "audience": "//iam.googleapis.com/locations/global/workforcePools/pool/providers/mock",
        "subject_token_type": "urn:ietf:params:oauth:token-type:jwt",
        "token_url": provider.url,
        "credential_source": {"file": str(token_file)},
    }
    monkeypatch.setenv("GOOGLE_APPLICATION_CREDENTIALS", str(write_json(tmp_path / "account.json", account)))
    monkeypatch.setenv("GOOGLE_CLOUD_PROJECT", "project")
    provider.auth = AuthSettings(identity="google")
    return provider


@pytest.fixture(params=["entra_id", "google"])
def cloud(request):
    return request.getfixturevalue(request.param)


def granting(token):
    return 200, {"access_token": token, "token_type": "Bearer", "expires_in": 3600}


def test_the_federated_token_is_exchanged_once(sandbox, cloud):
    cloud.answers = [granting(sandbox.token)]
    assert counts(load(sandbox, well("w"), auth=cloud.auth)) == {"created": 1}
    (request,) = cloud.requests
    assert FEDERATED_TOKEN in request.form.values()
    assert request.form["scope"] == (cloud.auth.scope or "openid email profile")


@pytest.mark.parametrize(
    "first",
    [granting("revoked"), (503, {"error": "temporarily_unavailable"}), (429, {"error": "slow_down"})],
    ids=["refused token", "503", "429"],
)
def test_the_exchange_is_repeated_when_it_may_help(sandbox, cloud, first):
    cloud.answers = [first, granting(sandbox.token)]
    assert counts(load(sandbox, well("w"), auth=cloud.auth)) == {"created": 1}
    assert len(cloud.requests) == 2


def test_a_refused_identity_stops_the_load(sandbox, cloud):
    cloud.answers = [(400, {"error": "invalid_grant", "error_description": "No such identity"})]
    report = load(sandbox, well("w"), auth=cloud.auth)
    assert (report.exit_code, counts(report), len(cloud.requests)) == (3, {"pending": 1}, 1)
    assert "No such identity" in report.outage


def test_an_azure_identity_without_its_token_file_is_a_wrong_setting(sandbox, entra_id, token_file):
    token_file.unlink()
    with pytest.raises(UsageError, match="federated-token"):
        load(sandbox, well("w"), auth=AZURE)


def test_an_azure_managed_identity(sandbox, provider, monkeypatch):
    monkeypatch.setenv("IDENTITY_ENDPOINT", provider.url)
    monkeypatch.setenv("IDENTITY_HEADER", "header")
    provider.answers = [(200, {"access_token": sandbox.token, "expires_on": int(time.time()) + 3600})]
    assert counts(load(sandbox, well("w"), auth=AZURE)) == {"created": 1}
    assert [request.form["resource"] for request in provider.requests] == ["app"]


def test_a_google_id_token(sandbox, provider, monkeypatch, tmp_path, pem):
    account = {
        "type": "service_account",
        "client_email": "a@example.com",
        "private_key": pem[0],
        "token_uri": provider.url,
    }
    monkeypatch.setenv("GOOGLE_APPLICATION_CREDENTIALS", str(write_json(tmp_path / "account.json", account)))
    parts = ({"alg": "RS256"}, {"exp": int(time.time()) + 3600}, "signature")
    token = ".".join(base64.urlsafe_b64encode(json.dumps(part).encode()).decode() for part in parts)
    sandbox.tokens, provider.answers = {token}, [(200, {"id_token": token})]
    auth = AuthSettings(identity="google", token_field="id_token", scope="osdu")
    assert counts(load(sandbox, well("w"), auth=auth)) == {"created": 1}
    (request,) = provider.requests
    claims = json.loads(base64.urlsafe_b64decode(request.form["assertion"].split(".")[1] + "=="))
    assert claims["target_audience"] == "osdu"
