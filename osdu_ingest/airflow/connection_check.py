"""What a connection's Test button does: it signs in, reads from Storage, and says which field to correct."""

import re
from contextlib import closing
from urllib.parse import urlsplit

import requests
from airflow.providers.common.compat.sdk import mask_secret

from osdu_ingest.airflow.connection import FIELD
from osdu_ingest.errors import AccessDenied, IngestError, Refusal, TransientError, UsageError
from osdu_ingest.platform.credentials import Credentials
from osdu_ingest.platform.redaction import redact
from osdu_ingest.platform.transport import Transport, parse
from osdu_ingest.settings import AuthSettings, PlatformSettings

_TIMEOUT_SECONDS = 10
_WRONG_ADDRESS = (404, 405)
_STORAGE_EXTRA = "service_urls.storage (in the extra JSON, or the Variable core__service__storage__url)"


def check_connection(settings: PlatformSettings) -> str:
    """Says what worked, or raises UsageError with the advice. Each call is made once, so the answer comes at once."""
    with closing(Transport(_TIMEOUT_SECONDS)) as transport:
        token = _sign_in(settings.auth, transport)
        url = _read_from_storage(settings, token, transport)
    return f"Storage at {_shown(url)} accepts the credentials for the partition {settings.partition}."


def _sign_in(auth: AuthSettings, transport: Transport) -> str:
    def new_token() -> str:
        return Credentials(auth.model_copy(), transport, mask_secret).token()

    try:
        token = new_token()
    except IngestError as error:
        if not auth.token_url:
            advice = f"Check {FIELD['identity']} and {FIELD['scope']}, and that Airflow's server has that identity."
            raise UsageError(f"{advice} {error}") from None
        # A denial ends with advice for the command line, and the refusal behind it has only the facts.
        cause = error.__context__ if isinstance(error.__context__, Refusal) else error
        raise _failure(_token_advice(auth, cause), auth.token_url, cause) from None
    try:
        return new_token() if auth.refresh_token else token  # every task starts from the same refresh token
    except IngestError as error:
        if not isinstance(error, AccessDenied):
            raise _failure(_address_advice(FIELD["token_url"], error), str(auth.token_url), error) from None
        raise UsageError(
            f"The {FIELD['refresh_token']} worked only once at {_shown(str(auth.token_url))}, but every task needs "
            f"it. Get one that can be used many times, or empty the field and put the client's secret in "
            f"{FIELD['client_secret']}."
        ) from None


def _token_advice(auth: AuthSettings, error: IngestError) -> str:
    if isinstance(error, AccessDenied):  # the endpoint answered, but without the kind of token that was asked for
        other = "access_token" if auth.token_field == "id_token" else "id_token"
        return f"Set {FIELD['token_field']} to {other}, or correct {FIELD['scope']} or {FIELD['token_url']}."
    if not isinstance(error, Refusal) or _is_wrong_address(error):
        return f"{_address_advice(FIELD['token_url'], error)} Such an address usually ends in /token."
    if error.reason in ("invalid_scope", "invalid_resource") or "scope" in error.message.lower():
        return f"Correct {FIELD['scope']}. For Entra ID it is APP_ID/.default."
    if error.reason == "invalid_grant" and auth.refresh_token:
        return f"Put a new token in {FIELD['refresh_token']}, as this one is wrong, used up or expired."
    other = "form" if auth.client_auth == "basic" else "basic"
    return (
        f"Check {FIELD['client_id']}, and the secret in {FIELD['client_secret']}. "
        f"If both are right, set {FIELD['client_auth']} to {other}."
    )


def _read_from_storage(settings: PlatformSettings, token: str, transport: Transport) -> str:
    url = f"{settings.url_of('storage')}/query/records"
    headers = {"Authorization": f"Bearer {token}", "data-partition-id": settings.partition}
    body = {"records": [f"{settings.partition}:master-data--Well:connection-test"]}
    try:
        reply = parse("Storage", transport.send("Storage", requests.Request("POST", url, headers, json=body)), dict)
        if "records" not in reply:
            raise TransientError("The answer was not that of Storage.")
    except IngestError as error:
        raise _failure(_storage_advice(settings, error), url, error) from None
    return settings.url_of("storage")


def _storage_advice(settings: PlatformSettings, error: IngestError) -> str:
    if not isinstance(error, Refusal) or _is_wrong_address(error):
        if "storage" in settings.service_urls:
            return _address_advice(_STORAGE_EXTRA, error)
        parts = urlsplit(settings.url)
        if (path := re.sub(r"/api(/.*)?$", "", parts.path)) != parts.path or parts.query or parts.fragment:
            address = _shown(f"{parts.scheme}://{parts.netloc}{path.rstrip('/')}")
            return f"Shorten {FIELD['url']} to {address}, because each service's own path is added to it."
        return _address_advice(FIELD["url"], error)
    rights = (
        f"{FIELD['partition']} names the right partition ({settings.partition}), and that the account has the role "
        "service.storage.viewer there"
    )
    if error.status == 401:
        return f"{_refused_token_advice(settings.auth)} If that does not help, check that {rights}."
    gateway = "" if error.from_service else " A gateway or firewall answered, so check its rules too."
    return f"Check that {rights}.{gateway}"


def _refused_token_advice(auth: AuthSettings) -> str:
    if auth.token and auth.client_id:
        return (
            f"Fill in {FIELD['token_url']}. Without it {FIELD['client_id']} is not used, and {FIELD['token']} must "
            "hold a token that has not expired."
        )
    if auth.token:
        return f"Paste a new token into {FIELD['token']}, as this one is wrong or has expired."
    other = "access_token" if auth.token_field == "id_token" else "id_token"
    return (
        f"Signing in worked, but Storage refuses the {auth.token_field}. Set {FIELD['token_field']} to {other}, "
        f"or correct {FIELD['scope']}."
    )


def _address_advice(field: str, error: IngestError) -> str:
    if not isinstance(error, Refusal | TransientError):  # the transport's only other error
        return (
            f"Check {field}. If it is right, set REQUESTS_CA_BUNDLE on Airflow's servers and workers to a file with "
            "the certificate of your certificate authority."
        )
    if isinstance(error, TransientError) and (error.status or error.token_status):
        return f"The server is down or busy, so test again later. If it stays so, check {field}."
    return f"Check {field}, with its http:// or https:// and its port, and that Airflow's server can reach it."


def _is_wrong_address(refusal: Refusal) -> bool:
    return refusal.status < 400 or refusal.status in _WRONG_ADDRESS


def _failure(advice: str, url: str, error: IngestError) -> UsageError:
    return UsageError(f"{advice} The call went to {_shown(url)}. {str(error).removeprefix(f'{AccessDenied.OPENING} ')}")


def _shown(url: str) -> str:
    """Without a password or a query, either of which may be a secret."""
    parts = urlsplit(url)
    return redact(parts._replace(netloc=parts.netloc.rpartition("@")[2]).geturl(), ())
