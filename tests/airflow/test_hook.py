"""From a connection, or from what a deployment has for OSDU's own DAGs, to settings."""

import json

import pytest

from osdu_ingest.airflow import config
from osdu_ingest.airflow.hook import OsduHook
from osdu_ingest.errors import UsageError
from osdu_ingest.testing import manifest, well
from tests.airflow.chains import ingest
from tests.airflow.payloads import workflow_conf

CONNECTION = "AIRFLOW_CONN_OSDU_DEFAULT"


@pytest.fixture
def environment(run_operator, monkeypatch):
    """Starts with no connection. A name with two underscores in it is a Variable."""
    for name in CONNECTION, "CLOUD_PROVIDER":
        monkeypatch.delenv(name, raising=False)

    def set_all(connection=None, **values):
        if connection:
            text = connection if isinstance(connection, str) else json.dumps({"conn_type": "osdu", **connection})
            monkeypatch.setenv(CONNECTION, text)
        for name, value in values.items():
            monkeypatch.setenv(f"AIRFLOW_VAR_{name.upper()}" if "__" in name else name, value)

    return set_all


def settings():
    return OsduHook().settings(partition="opendes")


@pytest.mark.parametrize(
    ("connection", "url"),
    [
        ({"host": "https://osdu.example.com/", "password": "a-token"}, "https://osdu.example.com"),
        ({"host": "osdu.example.com", "password": "Bearer a-token"}, "https://osdu.example.com"),
        ("osdu://:a-token@osdu.example.com:8443", "https://osdu.example.com:8443"),
        ("osdu://:a-token@osdu.example.com:8080/http", "http://osdu.example.com:8080"),
        (
            {"host": " osdu.example.com/a/ \n", "port": 8443, "password": " a-token\n"},
            "https://osdu.example.com:8443/a",
        ),
    ],
)
def test_the_simplest_connection_is_a_host_and_a_token(environment, connection, url):
    environment(connection)
    assert (settings().url, settings().auth.token.get_secret_value()) == (url, "a-token")


def test_the_forms_fields_become_settings_and_empty_ones_are_unset(environment):
    extra = {"token_url": "https://login.example.com/token", "client_auth": "basic", "scope": "", "identity": None}
    environment({"host": "h.example.com", "login": "me", "password": "hush!", "extra": extra | {"concurrency": "4"}})
    auth = settings().auth
    assert (auth.client_id, auth.client_secret.get_secret_value(), auth.client_auth) == ("me", "hush!", "basic")
    assert settings().concurrency == 4


@pytest.mark.parametrize(
    ("connection", "message"),
    [
        (None, "There is no connection osdu_default"),
        ({"host": "h.example.com"}, 'osdu_default needs a correction. Paste a token into "Token or client secret"'),
        ({"password": "a-token"}, 'Fill in "Platform URL".*core__service__storage__url is not set'),
        ({"host": "h.example.com", "password": "a-token"}, 'Fill in "Data partition"'),
        ({"host": "h.example.com", "password": "a-token", "extra": {"partition": "p", "threads": 2}}, "Remove threads"),
    ],
)
def test_a_wrong_connection_is_explained(environment, connection, message):
    environment(connection)
    with pytest.raises(UsageError, match=message):
        OsduHook().settings()


def test_variables_give_the_addresses_only_to_a_connection_without_a_host(environment):
    environment(
        {"password": "a-token"},
        core__service__storage__url="http://storage.osdu/api/storage/v2/records",
        core__service__search__url="http://search.osdu/api/search/v2/query/",
        core__service__schema__url="http://schema.osdu/api/schema-service/v1/schema",
        core__service__workflow__host="http://workflow.osdu/api/workflow",
    )
    assert [settings().url_of(service) for service in ("storage", "search", "schema", "workflow", "legal")] == [
        "http://storage.osdu/api/storage/v2",
        "http://search.osdu/api/search/v2",
        "http://schema.osdu/api/schema-service/v1",
        "http://workflow.osdu/api/workflow/v1",
        "http://storage.osdu/api/legal/v1",
    ]
    environment({"host": "other.example.com", "password": "a-token"})
    assert settings().url_of("search") == "https://other.example.com/api/search/v2"


@pytest.mark.parametrize("path", ["", "/api/legal", "/api/legal/v1/"])
def test_legal_may_have_a_host_of_its_own(environment, path):
    environment(
        {"password": "a-token"},
        core__service__storage__url="http://storage.osdu/api/storage/v2",
        core__service__legal__host=f"http://legal.osdu{path}",
    )
    assert settings().url_of("legal") == "http://legal.osdu/api/legal/v1"


def test_a_connection_may_hold_a_refresh_token(environment, sandbox):
    sandbox.tokens = ()
    extra = {"token_url": f"{sandbox.url}/token", "refresh_token": sandbox.refresh_token, "partition": "opendes"}
    environment({"host": sandbox.url, "login": sandbox.client_id, "extra": extra})
    assert OsduHook().test_connection()[0]


@pytest.mark.parametrize("scheme", ["abfs", "abfss", "wasbs"])
def test_an_azure_container_is_not_taken_for_a_connection(monkeypatch, scheme):
    monkeypatch.setattr(config, "locate", lambda location: location)
    location = f"{scheme}://container@account.dfs.core.windows.net/osdu"
    assert config.open_location(location) is location
    assert type(config.open_location("abfs://azure_default@container/osdu")).__name__ == "ObjectStoragePath"


def test_tuning_variables_hold_unless_the_connection_says_otherwise(environment):
    environment(
        {"host": "h.example.com", "password": "a-token"},
        core__ingestion__batch_save_enabled="false",
        core__ingestion__batch_save_size="1000",
        core__ingestion__thread_save_number="3",
    )
    assert (settings().batch_size, settings().concurrency) == (500, 3)
    environment({"host": "h.example.com", "password": "a-token", "extra": {"concurrency": 6}})
    assert settings().concurrency == 6


def test_a_keycloak_deployment_needs_no_connection(environment, run_operator, sandbox):
    sandbox.tokens = ()
    environment(
        CLOUD_PROVIDER="baremetal",
        KEYCLOAK_AUTH_URL=f"{sandbox.url}/token",
        KEYCLOAK_CLIENT_ID=sandbox.client_id,
        KEYCLOAK_CLIENT_SECRET=sandbox.client_secret,
        core__service__storage__url=f"{sandbox.url}/api/storage/v2",
    )
    ingest(run_operator, workflow_conf(sandbox, "Osdu_ingest", "r1", manifest(well("a"))))
    assert (sandbox.workflow_status("Osdu_ingest", "r1"), len(sandbox.records())) == ("finished", 1)
    with pytest.raises(UsageError, match="There is no connection another"):
        OsduHook("another").settings()


@pytest.mark.parametrize(
    ("values", "expected"),
    [
        ({"CLOUD_PROVIDER": "gc"}, {"identity": "google"}),
        ({"AIRFLOW_VAR_AZURE_ENABLE_WORKLOAD_IDENTITY": "true"}, {"identity": "azure", "scope": "app/.default"}),
        ({"AZURE_ENABLE_MSI": "True"}, {"identity": "azure", "scope": "https://management.azure.com/.default"}),
        (
            {"AZURE_TENANT_ID": "t", "AZURE_CLIENT_ID": "c", "AIRFLOW_VAR_AZURE_CLIENT_SECRET": "hush!"},
            {"token_url": "https://login.microsoftonline.com/t/oauth2/v2.0/token", "client_id": "c"},
        ),
        (
            {"AZURE_AD_TENANT_ID": "t", "AZURE_PRINCIPAL_ID": "p", "AZURE_PRINCIPAL_SECRET": "hush!"}
            | {"AIRFLOW_VAR_AAD_CLIENT_ID": "", "AZURE_APP_ID": "second", "AZURE_AD_APP_RESOURCE_ID": "third"},
            {"client_id": "p", "scope": "second/.default"},
        ),
    ],
)
def test_a_clouds_settings_are_mapped_without_a_call(environment, values, expected):
    inherited = {"CLOUD_PROVIDER": "azure", "AIRFLOW_VAR_AAD_CLIENT_ID": "app"}
    environment(**inherited | values, core__service__storage__url="https://h.example.com/api/storage/v2")
    assert settings().auth.model_dump(include=set(expected)) == expected


def test_a_wrong_value_from_the_trigger_is_not_blamed_on_the_connection(environment):
    environment({"host": "h.example.com", "password": "a-token", "extra": {"partition": "opendes"}})
    with pytest.raises(UsageError, match=r"^partition"):
        OsduHook().settings(partition="open des")
