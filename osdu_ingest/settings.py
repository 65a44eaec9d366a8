"""What a user can set: how to reach the platform, and how to treat a load."""

import os
import re
from typing import Annotated, Any, Literal, Self
from urllib.parse import urlsplit

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    PrivateAttr,
    SecretStr,
    ValidationError,
    model_validator,
)

from osdu_ingest.errors import InvalidSettings, UsageError
from osdu_ingest.records.ids import PARTITION
from osdu_ingest.records.stamps import Stamp

Service = Literal["storage", "search", "schema", "legal", "workflow", "dataset"]

MAX_CONCURRENCY = 64
RETRY_SECONDS = 120
TIMEOUT_SECONDS = 120  # a full batch takes a real Storage about 25 s

_BASE_PATHS = {
    "storage": "/api/storage/v2",
    "search": "/api/search/v2",
    "schema": "/api/schema-service/v1",
    "legal": "/api/legal/v1",
    "workflow": "/api/workflow/v1",
    "dataset": "/api/dataset/v1",
}

_PARTITION, _HEADER_TEXT, _LOAD_NAME = f"^{PARTITION.pattern}$", r"^[!-~]([ -~]*[!-~])?$", r"^[A-Za-z0-9_.-]{1,100}$"
_PATTERNS_IN_WORDS = {
    _PARTITION: "must consist of letters, digits, underscores, dots and hyphens",
    _HEADER_TEXT: "must be one line of ASCII text, with no space at either end",
    _LOAD_NAME: "must consist of 1 to 100 letters, digits, underscores, dots and hyphens",
}


def _web_address(url: str) -> str:
    parts = urlsplit(url.strip())
    if parts.scheme not in ("http", "https") or not parts.hostname or parts.port == 0 or parts.username:
        raise ValueError("must look like https://host, without a user or password")
    return url.strip().rstrip("/")


def _whitelist_pattern(pattern: str) -> str:
    try:
        groups = re.compile(pattern).groupindex
    except re.error as error:
        raise ValueError(f"must be a regular expression, but {pattern!r} is not ({error})") from None
    if "value" not in groups:
        raise ValueError(f"must have a group (?P<value>...) around the reference, but {pattern!r} has none")
    return pattern


def _listed(value: Any) -> Any:
    return [] if value is None else [value] if isinstance(value, str) else value


def _bare_token(token: SecretStr) -> SecretStr:
    bare = token.get_secret_value().strip().removeprefix("Bearer ")
    if not re.fullmatch(r"[!-~]+", bare):
        raise ValueError("must be the token alone, without spaces, line breaks or characters outside ASCII")
    return SecretStr(bare)


Url = Annotated[str, AfterValidator(_web_address)]
Partition = Annotated[str, Field(pattern=_PARTITION)]
HeaderText = Annotated[str, Field(pattern=_HEADER_TEXT)]


class Settings(BaseModel):
    """Values that are checked once and never change."""

    model_config = ConfigDict(frozen=True, extra="forbid", hide_input_in_errors=True, defer_build=True)

    def __init__(self, /, **values: Any) -> None:
        """Raises UsageError, with each fault on a line."""
        try:
            super().__init__(**values)
        except ValidationError as error:
            faults: list[tuple[tuple[int | str, ...], str]] = []
            for fault in error.errors():
                context = fault.get("ctx", {})
                if isinstance(nested := context.get("error"), InvalidSettings):
                    faults += [((*fault["loc"], *steps), text) for steps, text in nested.faults]
                else:
                    text = _PATTERNS_IN_WORDS.get(context.get("pattern", ""), fault["msg"])
                    faults.append((fault["loc"], text.removeprefix("Value error, ")))
            raise InvalidSettings(faults) from None

    @classmethod
    def of(cls, /, **values: Any) -> Self:
        """Build from loose values, where None means unset."""
        return cls(**{name: value for name, value in values.items() if value is not None})


class LoadOptions(Settings):
    """How records are read and treated."""

    variables: dict[str, str] = Field(default={}, description="The value that replaces each {{NAME}} in records.")
    owners: list[str] = Field(default=[], description="The owner groups for records that have no owners.")
    viewers: list[str] = Field(default=[], description="The viewer groups for records that have no viewers.")
    legal_tags: list[str] = Field(default=[], description="The legal tags for records that have none.")
    countries: list[str] = Field(default=[], description="The country codes, such as NO, for records that have none.")
    overwrite: bool = Field(
        default=False,
        description="Apply the given owners, viewers, legal tags and countries even to records that have their own.",
    )
    from_partition: Annotated[
        list[Partition], BeforeValidator(_listed, json_schema_input_type=list[Partition] | Partition)
    ] = Field(default=[], description="Replace these partitions with yours in ids and references.")
    on_conflict: Literal["reject", "first", "last"] = Field(
        default="reject",
        description="If the input holds different records with the same id, reject them all, or load the first or "
        "the last.",
    )
    reference_whitelist: list[Annotated[str, AfterValidator(_whitelist_pattern)]] = Field(
        default=[],
        description="Regular expressions that are matched in a record's JSON. A reference that the group "
        "(?P<value>...) matches is not checked.",
    )
    on_drift: Literal["merge", "overwrite", "reject"] = Field(
        default="merge",
        description="What to do with a record that somebody else changed on the platform since it was last loaded: "
        "keep both changes, let the source win, or reject it.",
    )
    on_edit: Literal["reject", "update", "add"] = Field(
        default="reject",
        description="What to do with a record without an id that may be a correction of a stored one: "
        "reject it, update the stored one, or add a second one.",
    )
    name: str | None = Field(
        default=None,
        pattern=_LOAD_NAME,
        description="The name of a load that you repeat in full. Each run then lists the records that have left "
        "its input.",
    )
    prune: bool = Field(default=False, description="Soft-delete the records that have left the named load.")
    max_prune: float = Field(
        default=10,
        ge=0,
        le=100,
        description="Delete nothing if more than this percentage of the named load's records would go.",
    )
    strict: bool = Field(default=False, description="Reject each record that would otherwise only get a warning.")
    dry_run: bool = Field(default=False, description="Show what would happen, and change nothing on the platform.")

    @property
    def stamps(self) -> list[Stamp]:
        stamps = [
            Stamp("--owner", "acl", "owners", self.owners, 1),
            Stamp("--viewer", "acl", "viewers", self.viewers, 2),
            Stamp("--legal-tag", "legal", "legaltags", self.legal_tags, 4),
            Stamp("--country", "legal", "otherRelevantDataCountries", self.countries, 8),
        ]
        return [stamp for stamp in stamps if stamp.values]


class AuthSettings(Settings):
    """One of: a static token, OAuth2 client credentials, an OAuth2 refresh token, or a cloud workload identity."""

    token: Annotated[SecretStr, AfterValidator(_bare_token)] | None = None
    token_url: Url | None = None
    client_id: str | None = None
    client_secret: SecretStr | None = None
    refresh_token: SecretStr | None = None
    client_auth: Literal["form", "basic"] = "form"
    scope: str | None = None
    token_field: Literal["access_token", "id_token"] = "access_token"
    identity: Literal["azure", "google"] | None = None
    _rotated: SecretStr | None = PrivateAttr(default=None)

    @property
    def latest_refresh_token(self) -> SecretStr | None:
        return self._rotated or self.refresh_token

    def note_rotation(self, refresh_token: str) -> None:
        """Kept here, so that the next load with these settings does not send a refresh token that is spent."""
        self._rotated = SecretStr(refresh_token)

    @model_validator(mode="after")
    def _one_way_in(self) -> Self:
        if self.refresh_token and not self.token_url:
            raise ValueError("a refresh token needs a token URL (OSDU_TOKEN_URL) and a client id")
        if [self.token, self.token_url, self.identity].count(None) != 2:
            raise ValueError("give exactly one of a token (OSDU_TOKEN), a token URL with a client, or an identity")
        if self.token_url and not (self.client_id and (self.client_secret or self.refresh_token)):
            raise ValueError("a token URL needs a client id, and a client secret or a refresh token")
        if not self.scope and (self.identity == "azure" or (self.identity and self.token_field == "id_token")):
            raise ValueError("this identity needs a scope: APP_ID/.default for Azure, the audience for Google")
        return self


class PlatformSettings(Settings):
    """Where the platform is, how to sign in, and how hard to push it."""

    url: Url
    partition: Partition
    auth: AuthSettings
    service_urls: dict[Service, Url] = {}  # for services that are not at their standard path
    concurrency: int = Field(default=MAX_CONCURRENCY, ge=1, le=MAX_CONCURRENCY)  # a cap on the writes in flight
    batch_size: int = Field(default=500, ge=1, le=500)
    retry_seconds: float = Field(default=RETRY_SECONDS, ge=0)  # counted from a call's first failure
    timeout_seconds: float = Field(default=TIMEOUT_SECONDS, gt=0)
    on_behalf_of: HeaderText | None = None
    correlation_id: HeaderText | None = None

    @classmethod
    def from_environment(cls, **overrides: Any) -> Self:
        """Read OSDU_URL, OSDU_PARTITION, and OSDU_<FIELD> for each field of AuthSettings."""
        values = {name: from_environment(name) for name in ("url", "partition")}
        values |= {name: value for name, value in overrides.items() if value is not None}
        for name, example in ("url", "https://osdu.example.com"), ("partition", "opendes"):
            if not values[name]:
                raise UsageError(
                    f"The platform's {name} is not set. Give --{name} or set OSDU_{name.upper()}, such as {example}. "
                    "To try this without a platform, start one with 'osdu-ingest sandbox'."
                )
        auth = values.pop("auth", None) or AuthSettings.of(
            **{n: from_environment(n) for n in AuthSettings.model_fields}
        )
        return cls.of(**values, auth=auth)

    def url_of(self, service: Service) -> str:
        return self.service_urls.get(service) or self.url + _BASE_PATHS[service]


def from_environment(name: str) -> str | None:
    return os.environ.get(f"OSDU_{name.upper()}") or None
