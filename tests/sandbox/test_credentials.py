import pytest

from tests.sandbox.client import STORAGE, refusal
from tests.support.builders import well_with


@pytest.mark.parametrize(
    ("headers", "expected"),
    [
        ({"Authorization": None}, (401, "Unauthorized")),
        ({"data-partition-id": None}, (400, "Bad Request")),
        ({"data-partition-id": "other"}, (403, "Access denied")),
        ({"x-collaboration": "id=1,application=a"}, (423, "Locked")),
    ],
)
def test_refused_headers(client, headers, expected):
    response = client.put(f"{STORAGE}/records", json=[well_with()], headers=headers | {"correlation-id": "c1"})
    assert (refusal(response), response.headers["correlation-id"]) == (expected, "c1")


def status_with(client, token):
    client.use(token)
    return client.search().status_code


def test_any_token_works_until_tokens_are_listed(sandbox, client):
    assert status_with(client, "any") == 200
    sandbox.tokens = {"listed"}
    assert [status_with(client, token) for token in ("any", "listed", sandbox.token)] == [401, 200, 200]


def test_client_credentials_go_in_the_form_or_in_basic_auth(sandbox, client):
    sandbox.tokens = set()
    basic = (sandbox.client_id, sandbox.client_secret)
    replies = [client.grant(sandbox), client.post("/token", data={"grant_type": "client_credentials"}, auth=basic)]
    assert [reply.json()["access_token"] for reply in replies] == sandbox.issued_tokens
    assert [status_with(client, token) for token in sandbox.issued_tokens] == [200, 200]
    assert client.grant(sandbox, client_secret="wrong").status_code == 401
    assert client.grant(sandbox, grant_type="password").status_code == 400


def test_with_openid_only_the_id_token_works(sandbox, client):
    granted = client.grant(sandbox, scope="openid email").json()
    assert [status_with(client, granted[name]) for name in ("access_token", "id_token")] == [401, 200]


def test_expired_tokens_stop_working(sandbox, client):
    old = [sandbox.token, client.grant(sandbox).json()["access_token"]]
    sandbox.expire_tokens()
    assert [status_with(client, token) for token in (*old, sandbox.token)] == [401, 401, 200]


def test_a_token_lasts_as_long_as_it_says(sandbox, client):
    sandbox.token_seconds = 0
    granted = client.grant(sandbox).json()
    assert (granted["expires_in"], status_with(client, granted["access_token"])) == (0, 401)


@pytest.mark.parametrize(
    ("service", "method", "path", "status"),
    [
        ("storage", "POST", f"{STORAGE}/query/records", 403),
        ("search", "POST", "/api/search/v2/query", 401),
        ("legal", "POST", "/api/legal/v1/legaltags:validate", 401),
        ("schema", "GET", "/api/schema-service/v1/schema", 401),
        ("workflow", "GET", "/api/workflow/v1/workflow/a/workflowRun/b", 401),
        ("dataset", "GET", "/api/dataset/v1/retrievalInstructions", 401),
    ],
)
def test_a_missing_role_and_a_wrong_partition_look_alike(sandbox, client, service, method, path, status):
    assert client.request(method, path).status_code != status
    assert client.request(method, path, headers={"data-partition-id": "other"}).status_code == status
    sandbox.missing_roles = {service}
    assert client.request(method, path).status_code == status


@pytest.mark.parametrize(("rotate", "second_status"), [(False, 200), (True, 400)])
def test_refresh_tokens(sandbox, client, rotate, second_status):
    def refresh(token, secret=None):
        return client.grant(sandbox, grant_type="refresh_token", refresh_token=token, client_secret=secret)

    sandbox.tokens, sandbox.rotate_refresh_tokens, first = set(), rotate, sandbox.refresh_token
    assert refresh(first, secret="wrong").status_code == 401
    assert refresh("unknown").json()["error"] == "invalid_grant"
    granted = refresh(first).json()
    assert status_with(client, granted["access_token"]) == 200
    assert refresh(first).status_code == second_status
    assert refresh(granted.get("refresh_token", first), sandbox.client_secret).status_code == 200
