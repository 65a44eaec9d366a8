"""What Airflow learns about this package without importing the rest of it."""

from importlib.metadata import version
from typing import Any

SECTION = "osdu"

OPTIONS = {
    "work_folder": (
        "string",
        "",
        "Where runs keep their work files, reports and history: a path, or a URL such as s3://conn_id@bucket/osdu. "
        "All workers and the API server must see the same one. Default: osdu-ingest in the Airflow home.",
    ),
    "keep_work_days": ("float", "3", "For how long a run's tasks can be cleared one by one. Reports do not expire."),
    "history": (
        "string",
        "",
        "Where the history of all writes is kept: a path, a URL, or off. Default: history in the work folder.",
    ),
    "landing_root": ("string", "", "The path or URL under which Osdu_ingest_landing finds its dated folders."),
    "allow_rejections": ("boolean", "False", "Lets every run succeed although records were rejected."),
    "xcom_ids": ("integer", "10000", "The most ids in an XCom list. Lists of skipped records hold a tenth of that."),
}

CONNECTION_FIELDS = {
    "partition": ("Data partition", "string", "Used when the trigger names none."),
    "token_url": ("Token URL", "string", "For OAuth2. Leave it empty for a static token."),
    "refresh_token": ("Refresh token", "string", "Signs in as a user. It must be one that can be used many times."),
    "scope": ("Scope", "string", "Such as APP_ID/.default for Entra ID."),
    "token_field": ("Token field", "string", "access_token (the default), or id_token for Keycloak."),
    "client_auth": ("Client authentication", "string", "form (the default), or basic for Cognito."),
    "identity": ("Workload identity", "string", "azure or google, in place of a token or a client."),
    "concurrency": ("Concurrency", "integer", "The most writes in flight. Default: 64, or 8 for a task in a pool."),
    "retry_seconds": ("Retry seconds", "integer", "How long a task waits out an outage. Default: 120."),
}
SECRET_FIELDS = ["refresh_token"]
HIDDEN_FIELDS = ["schema", "port"]
LABELS = {"host": "Platform URL", "login": "Client ID", "password": "Token or client secret"}
PLACEHOLDERS = {"host": "https://osdu.example.com"}


def get_provider_info() -> dict[str, Any]:
    options = {
        name: {"type": kind, "default": default, "description": text, "version_added": "0.1.0", "example": None}
        for name, (kind, default, text) in OPTIONS.items()
    }
    formats = {name: {"format": "password"} for name in SECRET_FIELDS}
    connection = {
        "connection-type": "osdu",
        "hook-class-name": "osdu_ingest.airflow.hook.OsduHook",
        "hook-name": "OSDU",
        "conn-fields": {
            name: {"label": label, "description": text, "schema": {"type": [kind, "null"], **formats.get(name, {})}}
            for name, (label, kind, text) in CONNECTION_FIELDS.items()
        },
        "ui-field-behaviour": {"hidden-fields": HIDDEN_FIELDS, "relabeling": LABELS, "placeholders": PLACEHOLDERS},
    }
    return {
        "package-name": "osdu-ingest",
        "name": "OSDU ingestion",
        "description": "Loads manifests into the OSDU data platform.",
        "versions": [version("osdu-ingest")],
        "connection-types": [connection],
        "extra-links": ["osdu_ingest.airflow.links.ReportLink", "osdu_ingest.airflow.links.RejectedLink"],
        "config": {SECTION: {"description": "Settings of the OSDU ingestion DAGs.", "options": options}},
    }
