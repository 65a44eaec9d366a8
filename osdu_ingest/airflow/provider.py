"""What Airflow learns about this package without importing the rest of it."""

from importlib.metadata import version
from typing import Any

SECTION = "osdu"

OPTIONS = {
    "work_folder": (
        "string",
        "",
        "The folder in which runs keep their work files, their reports and the history. Give a path, or a URL such as "
        "s3://conn_id@bucket/osdu. Every worker and the API server (the web server in Airflow 2) must see the same "
        "folder. If this is empty, the folder is osdu-ingest in the Airflow home.",
    ),
    "keep_work_days": (
        "float",
        "3",
        "How many days a run's work files are kept. Until then you can clear a single task of the run; after that, "
        "clear the whole run. Reports and the history are never deleted.",
    ),
    "history": (
        "string",
        "",
        "Where the history is kept. It records every write, so that a run can be undone and other people's changes "
        "are noticed. Give an absolute path or a URL, or off to keep none. If this is empty, it is the folder "
        "history in the work folder.",
    ),
    "landing_root": (
        "string",
        "",
        "The folder that holds the dated folders, such as 2026-03-02, which the DAG Osdu_ingest_landing loads. "
        "Give a path, or a URL such as s3://conn_id@bucket/landing.",
    ),
    "allow_rejections": (
        "boolean",
        "False",
        "If True, a run succeeds even if some of its records were rejected. If False, such a run stores the sound "
        "records and then fails, unless its trigger sets allow_rejections.",
    ),
    "xcom_ids": (
        "integer",
        "10000",
        "The most record ids that a task lists in XCom. A list of rejected records holds a tenth as many, because "
        "each comes with its reason. The report always lists all of them.",
    ),
}

CONNECTION_FIELDS = {
    "partition": (
        "Data partition",
        "string",
        "The OSDU data partition to load into, such as opendes. A run's trigger can name another one.",
    ),
    "token_url": (
        "Token URL",
        "string",
        "To sign in with OAuth2, the address at which your identity provider issues tokens, such as "
        "https://login.example.com/token. Leave it empty if you pasted a token or use a workload identity.",
    ),
    "refresh_token": (
        "Refresh token",
        "string",
        "Fill this in only to sign in with OAuth2 as a user instead of as the client. Every task starts from this "
        "token, so it must be one that can be used many times.",
    ),
    "scope": (
        "OAuth2 scope",
        "string",
        "The scope to ask for when signing in, if your identity provider needs one. For Entra ID it is "
        "APP_ID/.default, with the application id of the OSDU platform.",
    ),
    "token_field": (
        "Kind of token",
        "string",
        "Which of the identity provider's tokens is sent to OSDU: access_token or id_token. Empty means "
        "access_token. Keycloak needs id_token.",
    ),
    "client_auth": (
        "Client authentication",
        "string",
        "How the client ID and secret are sent to the token URL: form (in the request's body) or basic (in a "
        "header). Empty means form. Amazon Cognito needs basic.",
    ),
    "identity": (
        "Workload identity",
        "string",
        "Enter azure or google to sign in as the cloud identity that Airflow runs under, with no token or secret. "
        "Otherwise leave it empty.",
    ),
    "concurrency": (
        "Most writes at once",
        "integer",
        "The most write requests that one task sends to OSDU at the same time, from 1 to 64. Empty means 64, "
        "or 8 for a task in an Airflow pool.",
    ),
    "retry_seconds": (
        "Seconds to wait in an outage",
        "integer",
        "For how many seconds a task keeps trying while OSDU is unavailable, before it fails. Empty means 120.",
    ),
}
SECRET_FIELDS = ["refresh_token"]
HIDDEN_FIELDS = ["schema", "port"]
LABELS = {"host": "Platform URL", "login": "Client ID", "password": "Token or client secret"}
PLACEHOLDERS = {
    "host": "https://osdu.example.com",
    "login": "Only for OAuth2, together with a token URL",
    "password": "A bearer token, or the OAuth2 client's secret",
}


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
