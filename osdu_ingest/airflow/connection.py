"""Reads the fields of an `osdu` connection, and words their faults with the labels that the form gives them."""

from collections.abc import Mapping
from typing import Any

from airflow.providers.common.compat.sdk import Connection, mask_secret

from osdu_ingest.airflow import incumbent
from osdu_ingest.airflow.provider import CONNECTION_FIELDS, LABELS
from osdu_ingest.errors import InvalidSettings, UsageError
from osdu_ingest.settings import MAX_CONCURRENCY, AuthSettings, PlatformSettings

_LABELS = {name: label for name, (label, _, _) in CONNECTION_FIELDS.items()} | {
    "url": LABELS["host"],
    "client_id": LABELS["login"],
    "client_secret": LABELS["password"],
    "token": LABELS["password"],
}
FIELD = {name: f'"{label}"' for name, label in _LABELS.items()}
"""How a message names the field that holds each setting."""

_WEB_ADDRESS = "must be a web address without a user name or password, such as"
_RULES = {
    "url": f"{_WEB_ADDRESS} https://osdu.example.com",
    "token_url": f"{_WEB_ADDRESS} https://login.example.com/token",
    "token": "must be one token, with no spaces or line breaks inside it",
    "partition": "must be one id of letters, digits, dots, hyphens and underscores, such as opendes",
    "token_field": "must be access_token, id_token or empty",
    "client_auth": "must be form, basic or empty",
    "identity": "must be azure, google or empty",
    "concurrency": f"must be a whole number from 1 to {MAX_CONCURRENCY}, or empty",
    "retry_seconds": "must be a number from 0 up, or empty",
}
_MASK = "***"
_LONG_PREFIX = "extra__osdu__"


class WrongConnection(UsageError):
    """A field of the connection needs to be corrected."""

    def __init__(self, conn_id: str, advice: str) -> None:
        super().__init__(f"The connection {conn_id} needs a correction. {advice}")
        self.advice = advice


def values_of(connection: Connection) -> dict[str, Any]:
    """The fields of PlatformSettings that the connection sets."""
    conn_id = str(connection.conn_id)
    # The Test button of Airflow 2 sends each field a second time, under a longer name.
    extra = {name.removeprefix(_LONG_PREFIX): value for name, value in _trimmed(connection.extra_dejson).items()}
    host, login, password = (_trimmed(text) for text in (connection.host, connection.login, connection.password))
    auth = {name: extra.pop(name) for name in AuthSettings.model_fields if name in extra}
    if login:
        auth["client_id"] = login
    if password:
        auth["client_secret" if "token_url" in auth else "token"] = password
    if masked := [FIELD[name] for name, value in auth.items() if value == _MASK]:
        advice = f"Airflow hides stored secrets as {_MASK}, and sent that in place of {' and '.join(masked)}."
        raise WrongConnection(conn_id, f"{advice} Type in the real value again.")
    # Airflow masks the values as they were stored, which is before they were trimmed.
    for secret in filter(None, (password, auth.get("refresh_token"))):
        mask_secret(secret)
    try:
        # The Variables never redirect a connection that has a host: its credentials may be for another platform.
        addresses = {"url": _url(host, connection)} if host else incumbent.addresses()
    except UsageError as error:
        advice = f"Fill in {FIELD['url']} with the platform's address, such as https://osdu.example.com."
        raise WrongConnection(conn_id, f"{advice} {error}") from None
    try:
        return addresses | extra | {"auth": AuthSettings.of(**auth)}
    except InvalidSettings as error:
        advice = " ".join(word_fault(steps, text) if steps else _way_in(auth) for steps, text in error.faults)
        raise WrongConnection(conn_id, advice) from None


def word_fault(steps: tuple[int | str, ...], text: str) -> str:
    name = str(steps[0])
    if name in _RULES:
        return f"{FIELD[name]} {_RULES[name]}."
    if name in FIELD:
        return f"{FIELD[name]} must be text."
    if name in PlatformSettings.model_fields:
        return f"Correct {'.'.join(map(str, steps))} in the connection's extra JSON: {text.rstrip('.')}."
    return f"Remove {name} from the connection's extra JSON, as there is no such setting."


def _way_in(auth: Mapping[str, Any]) -> str:
    """Advice for fields that are each sound, but that together are not exactly one way to sign in."""
    if "identity" in auth:
        if others := [FIELD[name] for name in ("token", "token_url", "client_secret", "refresh_token") if name in auth]:
            return f"{FIELD['identity']} signs in by itself. Either empty it, or empty {' and '.join(others)}."
        return f"Fill in {FIELD['scope']}: APP_ID/.default for azure, or the token's audience for google."
    if "token_url" in auth and "token" in auth:
        return "Remove token from the connection's extra JSON, as the token endpoint issues the tokens."
    if "refresh_token" in auth:
        lacking = [FIELD[name] for name in ("token_url", "client_id") if name not in auth]
        return f"Fill in {' and '.join(lacking)}, which {FIELD['refresh_token']} needs."
    if "token_url" in auth:
        lacking = [FIELD[name] for name in ("client_id", "client_secret") if name not in auth]
        return f"Fill in {' and '.join(lacking)} to sign in with OAuth2. To use a token, empty {FIELD['token_url']}."
    return (
        f"Paste a token into {FIELD['token']}. To sign in with OAuth2 instead, put the client's secret there, "
        f"and fill in {FIELD['client_id']} and {FIELD['token_url']}."
    )


def _trimmed(value: Any) -> Any:
    """Pasted text often brings a space or a line break along. What is empty without them counts as unset."""
    if isinstance(value, dict):
        trimmed = {name.strip(): _trimmed(each) for name, each in value.items()}
        return {name: each for name, each in trimmed.items() if each not in (None, "")}
    return value.strip() if isinstance(value, str) else value


def _url(host: str, connection: Connection) -> str:
    """A connection that was written as a URI arrives with its scheme and port apart."""
    scheme, _, rest = host.rstrip("/").rpartition("://")
    name, slash, path = rest.partition("/")
    port = f":{connection.port}" if connection.port else ""
    return f"{scheme or _trimmed(connection.schema) or 'https'}://{name}{port}{slash}{path}"
