"""The Test button's advice: it names the field by its label, and following it mends the fault."""

import json
import re

import pytest

from harness.deployment import free_port
from osdu_ingest.airflow.hook import OsduHook
from osdu_ingest.airflow.provider import CONNECTION_FIELDS, LABELS

URL, CLIENT, SECRET = LABELS.values()
PARTITION, TOKEN_URL, REFRESH, SCOPE, KIND, CLIENT_AUTH, IDENTITY, WRITES, SECONDS = (
    label for label, _, _ in CONNECTION_FIELDS.values()
)
TOKEN = {URL: "{url}", SECRET: "{token}", PARTITION: "opendes"}
OAUTH = TOKEN | {CLIENT: "{client}", SECRET: "{secret}", TOKEN_URL: "{url}/token"}
READ = "{url}/api/storage/v2/query/records"


@pytest.fixture
def values(sandbox):
    sandbox.tokens = ()
    return {
        "url": sandbox.url,
        "address": sandbox.url.removeprefix("http://"),
        "closed": f"http://127.0.0.1:{free_port()}",
        "token": sandbox.token,
        "client": sandbox.client_id,
        "secret": sandbox.client_secret,
        "refresh": sandbox.refresh_token,
    }


@pytest.fixture
def press_test(run_operator, monkeypatch, values):
    def press(form, **more_extra):
        typed = {label: text.format(**values) for label, text in form.items()}
        connection = {name: typed.get(label) for name, label in LABELS.items()}
        extra = {name: typed.get(label) for name, (label, _, _) in CONNECTION_FIELDS.items()} | more_extra
        monkeypatch.setenv("AIRFLOW_CONN_TRIAL", json.dumps({"conn_type": "osdu", **connection, "extra": extra}))
        works, message = OsduHook("trial").test_connection()
        assert not [name for name in ("token", "secret", "refresh") if values[name] in message]
        assert "hush" not in message and "OSDU_" not in message
        assert set(re.findall(r'"(.*?)"', message)) <= {*LABELS.values(), *(e[0] for e in CONNECTION_FIELDS.values())}
        return works, message

    return press


@pytest.mark.parametrize("form", [TOKEN, OAUTH, OAUTH | {REFRESH: "{refresh}", CLIENT_AUTH: "basic", WRITES: "4"}])
def test_every_value_is_trimmed(press_test, values, form):
    padded = {IDENTITY: " "} | {label: f" \t{text}\u00a0\n" for label, text in form.items()}
    accepted = f"Storage at {values['url']}/api/storage/v2 accepts the credentials for the partition opendes."
    assert press_test(padded) == (True, accepted)


@pytest.mark.parametrize(
    ("sound", "wrong", "advice", "called"),
    [
        (TOKEN, {URL: ""}, f'Fill in "{URL}"', None),
        (TOKEN, {URL: "http://me:hush@{address}"}, f'"{URL}" must be a web address', None),
        (TOKEN, {URL: "{closed}"}, f'Check "{URL}"', "{closed}/api/storage/v2/query/records"),
        (TOKEN, {URL: "http://:hush@{address}/x"}, f'Check "{URL}"', "{url}/x/api/storage/v2/query/records"),
        (TOKEN, {URL: "{url}/api"}, f'Shorten "{URL}" to {{url}},', "{url}/api/api/storage/v2/query/records"),
        (TOKEN, {URL: "{url}/?key=hush"}, f'Shorten "{URL}" to {{url}},', "{url}/?***"),
        (TOKEN, {SECRET: ""}, f'Paste a token into "{SECRET}"', None),
        (TOKEN, {SECRET: "hush hush"}, f'"{SECRET}" must be one token', None),
        (TOKEN, {SECRET: "hush"}, f'Paste a new token into "{SECRET}"', READ),
        (TOKEN, {PARTITION: ""}, f'Fill in "{PARTITION}"', None),
        (TOKEN, {PARTITION: "open des"}, f'"{PARTITION}" must be one id', None),
        (TOKEN, {PARTITION: "other"}, f'Check that "{PARTITION}" names the right partition (other)', READ),
        (TOKEN, {WRITES: "65"}, f'"{WRITES}" must be a whole number from 1 to 64', None),
        (TOKEN, {SECONDS: "-1"}, f'"{SECONDS}" must be a number', None),
        (TOKEN, {IDENTITY: "aws"}, f'"{IDENTITY}" must be azure, google or empty', None),
        (TOKEN, {IDENTITY: "google"}, f'"{IDENTITY}" signs in by itself. Either empty it, or empty "{SECRET}"', None),
        (TOKEN, {IDENTITY: "azure", SECRET: ""}, f'Fill in "{SCOPE}"', None),
        (OAUTH, {TOKEN_URL: ""}, f'Fill in "{TOKEN_URL}"', READ),
        (OAUTH, {TOKEN_URL: "login/token"}, f'"{TOKEN_URL}" must be a web address', None),
        (OAUTH, {TOKEN_URL: "{url}/login?key=hush"}, f'Check "{TOKEN_URL}"', "{url}/login?***"),
        (OAUTH, {TOKEN_URL: "{closed}/token"}, f'Check "{TOKEN_URL}"', "{closed}/token"),
        (
            OAUTH,
            {TOKEN_URL: "***"},
            f'Airflow hides stored secrets as ***, and sent that in place of "{TOKEN_URL}"',
            None,
        ),
        (OAUTH, {CLIENT: ""}, f'Fill in "{CLIENT}" to sign in', None),
        (OAUTH, {SECRET: ""}, f'Fill in "{SECRET}" to sign in', None),
        (OAUTH, {SECRET: "hush"}, f'Check "{CLIENT}", and the secret in "{SECRET}"', "{url}/token"),
        (OAUTH, {CLIENT_AUTH: "post"}, f'"{CLIENT_AUTH}" must be form, basic or empty', None),
        (OAUTH | {SCOPE: "openid", KIND: "id_token"}, {KIND: ""}, f'Set "{KIND}" to id_token', READ),
        (
            OAUTH | {SCOPE: "data", KIND: "access_token"},
            {KIND: "id_token"},
            f'Set "{KIND}" to access_token',
            "{url}/token",
        ),
        (OAUTH | {REFRESH: "{refresh}"}, {REFRESH: "hush"}, f'Put a new token in "{REFRESH}"', "{url}/token"),
        (OAUTH | {REFRESH: "{refresh}"}, {TOKEN_URL: ""}, f'Fill in "{TOKEN_URL}", which "{REFRESH}" needs', None),
    ],
)
def test_the_advice_names_the_wrong_field(press_test, values, sound, wrong, advice, called):
    works, message = press_test(sound | wrong)
    assert not works and advice.format(**values) in message
    assert f"The call went to {called.format(**values)}" in message if called else "went to" not in message
    assert press_test(sound)[0]


def test_a_refresh_token_that_works_only_once_fails_the_test(press_test, sandbox):
    sandbox.rotate_refresh_tokens = True
    works, message = press_test(OAUTH | {REFRESH: "{refresh}"})
    assert not works and f'The "{REFRESH}" worked only once at {sandbox.url}/token' in message
    assert press_test(OAUTH)[0]


@pytest.mark.parametrize(("endpoint", "field"), [("token", TOKEN_URL), ("storage.read", URL)])
def test_an_outage_is_not_blamed_on_the_credentials(press_test, sandbox, endpoint, field):
    sandbox.fail(endpoint, "server-error", times=1)
    advice = f'The server is down or busy, so test again later. If it stays so, check "{field}".'
    assert press_test(OAUTH)[1].startswith(f"The test failed. {advice}")
    assert press_test(OAUTH)[0]


def test_a_missing_role_is_named(press_test, sandbox):
    sandbox.missing_roles = {"storage"}
    assert "the account has the role service.storage.viewer" in press_test(TOKEN)[1]


def test_an_address_of_its_own_for_storage_is_named_in_place_of_the_platform_url(press_test, sandbox):
    assert "Check service_urls.storage" in press_test(TOKEN, service_urls={"storage": f"{sandbox.url}/wrong"})[1]
    assert press_test(TOKEN, service_urls={"storage": f" {sandbox.url}/api/storage/v2 "})[0]
