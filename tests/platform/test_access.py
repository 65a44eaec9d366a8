"""Missing roles and refresh tokens."""

import logging

import pytest

from osdu_ingest import AuthSettings
from osdu_ingest.errors import UsageError
from osdu_ingest.testing import well, wellbore
from tests.support.builders import wells
from tests.support.faults import client_of, load
from tests.support.loading import cli, counts, write_json

pytestmark = pytest.mark.usefixtures("instant_waits")


@pytest.mark.parametrize(
    ("service", "role", "tokens"),
    [("schema", "service.schema-service.viewers", 2), ("storage", "service.storage.viewer", 1)],
)
def test_a_missing_role_is_named_and_costs_one_new_token_at_most(sandbox, service, role, tokens):
    sandbox.missing_roles = {service}
    report = load(sandbox, [*wells(300), wellbore("b", of=well("w0"))], auth=client_of(sandbox))
    assert (report.exit_code, report.access_denied, counts(report)) == (3, True, {"pending": 301})
    assert f"{service.capitalize()} answered 40" in report.outage
    assert f"the role {role} in the partition opendes" in report.outage
    assert "token is wrong" not in report.outage
    assert sandbox.count("token") == tokens


def test_all_services_share_the_one_new_token(sandbox):
    sandbox.put([well("w")])
    sandbox.missing_roles = {"search", "legal"}
    report = load(sandbox, wellbore("b", of=well("w")), auth=client_of(sandbox))
    assert (counts(report), len(report.notes), sandbox.count("token")) == ({"created": 1}, 2, 2)


def test_the_command_says_that_running_again_needs_the_role_first(sandbox, tmp_path):
    sandbox.missing_roles = {"schema"}
    result = cli(sandbox, "run", write_json(tmp_path / "w.json", well("w")))
    assert result.returncode == 3
    assert "service.schema-service.viewers" in result.stdout
    assert "Correct the credentials or their roles, and run it again." in " ".join(result.stdout.split())


def test_an_outage_is_no_denial(sandbox):
    sandbox.fail("schema", "server-error")
    report = load(sandbox, well("w"))
    assert (report.exit_code, report.access_denied) == (3, False)


@pytest.mark.parametrize("rotates", [False, True])
@pytest.mark.parametrize("with_secret", [False, True])
def test_a_refresh_token_lasts_through_expiry_and_into_the_next_load(sandbox, rotates, with_secret):
    sandbox.tokens, sandbox.rotate_refresh_tokens = (), rotates
    secret = sandbox.client_secret if with_secret else None
    auth = client_of(sandbox, refresh_token=sandbox.refresh_token, client_secret=secret)
    sandbox.fail("storage.write", "token-expiry", times=2)
    assert counts(load(sandbox, wells(3), auth=auth)) == {"created": 3}
    assert counts(load(sandbox, wells(3), auth=auth)) == {"unchanged": 3}


def test_a_refused_refresh_token_is_sent_once_and_never_shown(sandbox, provider, caplog):
    caplog.set_level(logging.DEBUG)
    provider.answers = [(400, {"error": "invalid_grant", "error_description": "spent-token-123 is spent"})]
    auth = AuthSettings(token_url=provider.url, client_id="app", refresh_token="spent-token-123")
    report = load(sandbox, [well("w"), wellbore("b", of=well("w"))], auth=auth)
    (request,) = provider.requests
    assert request.form == {"grant_type": "refresh_token", "refresh_token": "spent-token-123", "client_id": "app"}
    assert report.access_denied
    assert "spent-token-123" not in report.to_json().decode() + caplog.text + repr(auth)


def test_a_refresh_token_needs_a_token_url():
    with pytest.raises(UsageError, match="OSDU_TOKEN_URL"):
        AuthSettings(refresh_token="alone")
