"""Static tokens, OAuth2 client credentials, and whom a call is made for."""

import base64
import subprocess

import pytest

from harness.paths import COMMAND
from osdu_ingest import AuthSettings
from osdu_ingest.sandbox import Faults
from osdu_ingest.testing import well
from tests.support.builders import ids_of, wells
from tests.support.faults import assert_written_once, client_of, load, touching_every_endpoint
from tests.support.loading import counts, environment_for, write_json

pytestmark = pytest.mark.usefixtures("instant_waits")


@pytest.fixture(autouse=True)
def only_known_tokens(sandbox):
    sandbox.tokens = ()


def client_at(provider, **auth):
    return AuthSettings(token_url=provider.url, client_id="app", client_secret="s3cret", **auth)


def test_a_wrong_static_token_is_not_retried(sandbox):
    report = load(sandbox, wells(3), auth=AuthSettings(token="wrong"))
    assert (report.exit_code, counts(report)) == (3, {"pending": 3})
    assert "The token is wrong or has expired" in report.outage
    assert len(sandbox.calls) == 1


def test_a_static_token_that_expires_midway_leaves_the_rest_pending(sandbox):
    class ExpiresTheToken:
        def __contains__(self, _):
            sandbox.expire_tokens()
            return False

    sandbox.refuse_ids = ExpiresTheToken()
    assert counts(load(sandbox, wells(60), concurrency=1, batch_size=20)) == {"created": 20, "pending": 40}


@pytest.mark.parametrize(
    ("auth", "form", "authorization"),
    [
        ({"token_field": "id_token"}, {"scope": "openid", "client_id": "app", "client_secret": "s3cret"}, None),
        ({"scope": "app/.default"}, {"scope": "app/.default", "client_id": "app", "client_secret": "s3cret"}, None),
        (
            {"scope": "osdu", "client_auth": "basic"},
            {"scope": "osdu"},
            f"Basic {base64.b64encode(b'app:s3cret').decode()}",
        ),
    ],
    ids=["Keycloak", "Entra ID", "Cognito"],
)
def test_each_provider_gets_its_form_of_request_once(sandbox, provider, auth, form, authorization):
    tokens = {"access_token": "other", "id_token": "other", auth.get("token_field", "access_token"): sandbox.token}
    provider.answers = [(200, tokens | {"expires_in": "3599"})]
    assert counts(load(sandbox, wells(300), auth=client_at(provider, **auth))) == {"created": 300}
    (request,) = provider.requests
    assert request.form == {"grant_type": "client_credentials", **form}
    assert request.headers["Authorization"] == authorization


@pytest.mark.parametrize(
    "auth", [{"token_field": "id_token"}, {"scope": "app/.default"}, {"client_auth": "basic"}], ids=str
)
def test_a_token_that_expires_midway_is_renewed(sandbox, auth):
    sandbox.fail("storage.write", "token-expiry", times=1, after=2)
    assert counts(load(sandbox, wells(400), auth=client_of(sandbox, **auth), batch_size=20)) == {"created": 400}
    assert sandbox.count("token") == 2
    assert_written_once(sandbox, ids_of(wells(400)))


def test_tokens_that_keep_expiring_are_renewed_each_time(sandbox):
    sandbox.faults = Faults(rate=0.3, kinds=["token-expiry"])
    report = load(sandbox, wells(300), auth=client_of(sandbox), batch_size=5, retry_seconds=3600)
    assert counts(report) == {"created": 300}


def test_a_token_is_renewed_before_its_life_ends(sandbox, provider):
    provider.answers = [(200, {"access_token": sandbox.token, "expires_in": seconds}) for seconds in (0, 3600)]
    assert counts(load(sandbox, well("w"), auth=client_at(provider))) == {"created": 1}
    assert len(provider.requests) == 2
    assert all(call.status != 401 for call in sandbox.calls)


@pytest.mark.parametrize("life", [{}, {"expires_in": None}, {"expires_in": "soon"}], ids=str)
def test_a_token_of_unknown_life_is_kept(sandbox, provider, life):
    provider.answers = [(200, {"access_token": sandbox.token, **life})]
    assert counts(load(sandbox, well("w"), auth=client_at(provider))) == {"created": 1}
    assert len(provider.requests) == 1


def test_basic_credentials_may_hold_any_character(sandbox, provider):
    provider.answers = [(200, {"access_token": sandbox.token})]
    auth = AuthSettings(token_url=provider.url, client_id="urn:app", client_secret="a+b€", client_auth="basic")
    load(sandbox, well("w"), auth=auth)
    assert base64.b64decode(provider.requests[0].headers["Authorization"].split()[1]) == b"urn%3Aapp:a%2Bb%E2%82%AC"


def test_a_wrong_secret_is_not_retried(sandbox):
    report = load(sandbox, wells(3), auth=client_of(sandbox, client_secret="wrong"))
    assert (report.exit_code, counts(report), sandbox.count("token")) == (3, {"pending": 3}, 1)
    assert "Check the client id, secret and scope" in report.outage


@pytest.mark.parametrize(
    ("granted", "message"),
    [({"access_token": "for-another-audience"}, "The token is wrong"), ({"id_token": "x"}, "it gave id_token")],
)
def test_a_provider_whose_tokens_are_of_no_use_is_soon_given_up_on(sandbox, provider, granted, message):
    provider.answers = [(200, granted)]
    report = load(sandbox, well("w"), auth=client_at(provider))
    assert counts(report) == {"pending": 1}
    assert message in report.outage
    assert len(provider.requests) < 10


def test_the_command_takes_client_credentials_from_the_environment(sandbox, tmp_path):
    client = {"TOKEN": "", "TOKEN_URL": f"{sandbox.url}/token", "TOKEN_FIELD": "id_token"}
    client |= {"CLIENT_ID": sandbox.client_id, "CLIENT_SECRET": sandbox.client_secret}
    environment = environment_for(sandbox) | {f"OSDU_{name}": value for name, value in client.items()}
    subprocess.run([COMMAND, "run", write_json(tmp_path / "w.json", well("w"))], env=environment, check=True)
    assert (sandbox.count("token"), len(sandbox.records())) == (1, 1)


@pytest.mark.parametrize(
    ("user", "sent"),
    [
        ("ada@example.com", "ada@example.com"),
        ("airflow@service.local", None),
        ("service-account-x", None),
        (None, None),
    ],
)
def test_a_person_is_named_on_every_call_to_the_platform_and_on_no_other(sandbox, user, sent):
    records, _ = touching_every_endpoint(sandbox)
    load(sandbox, records, auth=client_of(sandbox), on_behalf_of=user)
    for call in sandbox.calls:
        expected = None if call.endpoint == "token" else sent
        assert (call.headers.get("on-behalf-of"), call.headers.get("x-on-behalf-of")) == (expected, expected)
    assert sandbox.count("storage.write")
