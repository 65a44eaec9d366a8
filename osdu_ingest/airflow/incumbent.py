"""Reads the Variables and the environment of a deployment that was set up for OSDU's own ingestion DAGs."""

import os
import re
from typing import Any, get_args
from urllib.parse import urlsplit

from airflow.providers.common.compat.sdk import Variable

from osdu_ingest.errors import UsageError
from osdu_ingest.settings import Service

# Some charts give an endpoint rather than the service's base.
_ENDPOINT = re.compile(r"(?<=/v\d)/(records|query|query_with_cursor|schema|workflow|legaltags)$")
_BY_HOST = ("workflow", "legal")
_MOST = {"batch_size": 500, "concurrency": 64}
_TUNING = {"batch_size": "core__ingestion__batch_save_size", "concurrency": "core__ingestion__thread_save_number"}


def addresses() -> dict[str, Any]:
    """A service without a Variable is taken to sit at its standard path on Storage's host."""
    urls = {service: _variable(f"core__service__{service}__url") for service in get_args(Service)}
    for service in _BY_HOST:
        urls[service] = urls[service] or _variable(f"core__service__{service}__host")
    if not urls["storage"]:
        raise UsageError("The connection has no host, and the Variable core__service__storage__url is not set.")
    bases = {service: _ENDPOINT.sub("", url.rstrip("/")) for service, url in urls.items() if url}
    for service in bases.keys() & _BY_HOST:
        if not urlsplit(bases[service]).path:
            bases[service] += f"/api/{service}"
        if bases[service].endswith(f"/api/{service}"):
            bases[service] += "/v1"
    return {"url": "://".join(urlsplit(urls["storage"])[:2]), "service_urls": bases}


def tuning() -> dict[str, Any]:
    values = {setting: _variable(name) for setting, name in _TUNING.items()}
    return {name: min(int(text), _MOST[name]) if text.isdecimal() else text for name, text in values.items() if text}


def reference_whitelist() -> list[str]:
    lines = _variable("core__config__reference_patterns_whitelist").splitlines()
    return [line.strip() for line in lines if line.strip()]


def credentials() -> dict[str, Any] | None:
    """The fields of AuthSettings, or None where only a connection can give them."""
    provider = os.environ.get("CLOUD_PROVIDER")
    if provider == "baremetal":
        return {
            "token_url": os.environ.get("KEYCLOAK_AUTH_URL"),
            "client_id": os.environ.get("KEYCLOAK_CLIENT_ID"),
            "client_secret": os.environ.get("KEYCLOAK_CLIENT_SECRET"),
            "token_field": "id_token",
        }
    if provider == "gc" and not os.environ.get("SA_FILE_PATH") and not _is_true(os.environ.get("GC_ID_TOKEN")):
        return {"identity": "google"}
    return _azure_credentials() if provider == "azure" else None


def _azure_credentials() -> dict[str, Any] | None:
    def setting(name: str, *other_names: str) -> str | None:
        return _first_set(f"AIRFLOW_VAR_{name}", name, *other_names)

    # Names are in the order in which OSDU's own library reads them.
    names = ("AIRFLOW_VAR_AAD_CLIENT_ID", "AZURE_RESOURCE_ID", "AZURE_APP_ID", "AZURE_AD_APP_RESOURCE_ID")
    application = _first_set(*names, "AAD_CLIENT_ID")
    scope = f"{application}/.default" if application else None
    if _is_true(_first_set("AZURE_ENABLE_WORKLOAD_IDENTITY", "AIRFLOW_VAR_AZURE_ENABLE_WORKLOAD_IDENTITY")):
        return {"identity": "azure", "scope": scope}
    if _is_true(_first_set("AZURE_ENABLE_MSI", "AIRFLOW_VAR_AZURE_ENABLE_MSI")):
        return {"identity": "azure", "scope": "https://management.azure.com/.default"}
    if not (tenant := setting("AZURE_TENANT_ID", "AZURE_AD_TENANT_ID")):
        return None
    return {
        "token_url": f"https://login.microsoftonline.com/{tenant}/oauth2/v2.0/token",
        "client_id": setting("AZURE_CLIENT_ID", "AZURE_PRINCIPAL_ID"),
        "client_secret": setting("AZURE_CLIENT_SECRET", "AZURE_PRINCIPAL_SECRET"),
        "scope": scope,
    }


def _first_set(*names: str) -> str | None:
    return next(filter(None, map(os.environ.get, names)), None)


def _variable(name: str) -> str:
    return str(Variable.get(name, "")).strip()


def _is_true(text: str | None) -> bool:
    return (text or "").lower() == "true"
