"""Gets a new token, from an OAuth2 token endpoint or from a cloud's workload identity."""

import math
import os
import time
from collections.abc import Callable
from typing import Any
from urllib.parse import quote_plus

import requests

from osdu_ingest.errors import AccessDenied, Refusal, TransientError, UsageError
from osdu_ingest.platform.failures import is_transient
from osdu_ingest.platform.transport import Transport, parse
from osdu_ingest.settings import AuthSettings

Grant = tuple[str, float]
"""A token and the seconds for which it lasts."""

_GOOGLE_SCOPES = "openid email profile"


def oauth2_grant(settings: AuthSettings, transport: Transport, on_secret: Callable[[str], None]) -> Grant:
    assert settings.client_id
    who = "The token endpoint"
    secret, refresh_token = (
        each.get_secret_value() if each else None for each in (settings.client_secret, settings.latest_refresh_token)
    )
    form = {
        "grant_type": "refresh_token" if refresh_token else "client_credentials",
        "refresh_token": refresh_token,
        "scope": settings.scope or ("openid" if settings.token_field == "id_token" else None),
    }
    if settings.client_auth == "basic" and secret:
        client = quote_plus(settings.client_id), quote_plus(secret)  # as RFC 6749 asks, in 2.3.1
        request = requests.Request("POST", settings.token_url, data=form, auth=client)
    else:
        form |= {"client_id": settings.client_id, "client_secret": secret}
        request = requests.Request("POST", settings.token_url, data=form)
    if refresh_token:
        on_secret(refresh_token)
    secrets = [text for each in (secret, refresh_token) if each for text in (each, quote_plus(each))]
    try:
        reply = parse(who, transport.send(who, request, secrets=secrets), dict[str, Any])
    except Refusal as refusal:
        also = ", and that the refresh token is neither spent nor expired" if refresh_token else ""
        raise AccessDenied(f"{refusal} Check the client id, secret and scope{also}.") from None
    if refresh_token and isinstance(successor := reply.get("refresh_token"), str) and successor:
        on_secret(successor)
        settings.note_rotation(successor)
    if not isinstance(token := reply.get(settings.token_field), str) or not token:
        raise AccessDenied(f"{who} gave no {settings.token_field}; it gave {', '.join(reply)}.")
    try:
        return token, float(reply["expires_in"])
    except (KeyError, TypeError, ValueError):
        return token, math.inf  # it is renewed once it is refused


def azure_grant(settings: AuthSettings) -> Grant:
    from azure.core.exceptions import AzureError, ClientAuthenticationError
    from azure.identity import ManagedIdentityCredential, WorkloadIdentityCredential

    assert settings.scope
    # Not the default chain, which would fall back to whoever is signed in to a developer tool.
    identity = WorkloadIdentityCredential if os.environ.get("AZURE_FEDERATED_TOKEN_FILE") else ManagedIdentityCredential
    try:
        with identity(client_id=settings.client_id or os.environ.get("AZURE_CLIENT_ID"), retry_total=0) as credential:
            granted = credential.get_token(settings.scope)
    except (ValueError, OSError) as error:
        raise UsageError(f"The Azure identity is not set up: {error}") from None
    except ClientAuthenticationError as error:
        transient = is_transient(error.status_code or 0)
        raise (TransientError if transient else AccessDenied)(f"Azure gave no token: {error.message}") from None
    except AzureError as error:
        raise TransientError(f"Azure gave no token ({type(error).__name__}).") from None
    return granted.token, granted.expires_on - time.time()


def google_grant(settings: AuthSettings) -> Grant:
    from datetime import UTC

    import google.auth
    from google.auth.exceptions import GoogleAuthError, TransportError
    from google.auth.transport.requests import Request
    from google.oauth2 import id_token

    session, statuses = requests.Session(), [0]
    # The library's errors do not all tell an outage from a refusal.
    session.hooks["response"].append(lambda response, **_: statuses.append(response.status_code))
    credentials: Any
    try:
        if settings.token_field == "id_token":
            credentials = id_token.fetch_id_token_credentials(settings.scope)  # type: ignore[no-untyped-call]
        else:
            credentials, _ = google.auth.default(scopes=(settings.scope or _GOOGLE_SCOPES).split())
        credentials.refresh(Request(session))
    except GoogleAuthError as error:
        transient = isinstance(error, TransportError) or is_transient(statuses[-1])
        raise (TransientError if transient else AccessDenied)(f"Google gave no token: {error}") from None
    return credentials.token, credentials.expiry.replace(tzinfo=UTC).timestamp() - time.time()
