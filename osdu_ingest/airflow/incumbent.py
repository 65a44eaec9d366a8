"""Reads the Variables and the environment of a deployment that was set up for OSDU's own ingestion DAGs."""

import os
import re
from typing import Any, get_args
from urllib.parse import urlsplit

from airflow.providers.common.compat.sdk import Variable

from osdu_ingest.errors import UsageError
from osdu_ingest.settings import Service

# Some charts give an endpoint rather than the service's base.
_ENDPOINT = re.compile(r"(?<=/v\d)/(records|query|query_with_cursor|schema|workflow)$")
_MOST = {"batch_size": 500, "concurrency": 64}
_TUNING = {"batch_size": "core__ingestion__batch_save_size", "concurrency": "core__ingestion__thread_save_number"}


def addresses() -> dict[str, Any]:
    """A service without a Variable is taken to sit at its standard path on Storage's host."""
    urls = {service: _variable(f"core__service__{service}__url") for service in get_args(Service)}
    urls["workflow"] = urls["workflow"] or _variable("core__service__workflow__host")
    if not urls["storage"]:
        raise UsageError("The connection has no host, and the Variable core__service__storage__url is not set.")
    bases = {service: _ENDPOINT.sub("", url.rstrip("/")) for service, url in urls.items() if url}
    if bases.get("workflow", "").endswith("/api/workflow"):
        bases["workflow"] += "/v1"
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
    def setting(name: str) -> str | None:
        return os.environ.get(f"AIRFLOW_VAR_{name}") or os.environ.get(name)

    scope = f"{application}/.default" if (application := setting("AAD_CLIENT_ID")) else None
    if _is_true(setting("AZURE_ENABLE_WORKLOAD_IDENTITY")):
        return {"identity": "azure", "scope": scope}
    if _is_true(setting("AZURE_ENABLE_MSI")):
        return {"identity": "azure", "scope": "https://management.azure.com/.default"}
    if not (tenant := setting("AZURE_TENANT_ID")):
        return None
    return {
        "token_url": f"https://login.microsoftonline.com/{tenant}/oauth2/v2.0/token",
        "client_id": setting("AZURE_CLIENT_ID"),
        "client_secret": setting("AZURE_CLIENT_SECRET"),
        "scope": scope,
    }


def _variable(name: str) -> str:
    return str(Variable.get(name, "")).strip()


def _is_true(text: str | None) -> bool:
    return (text or "").lower() == "true"
