"""What the platform is like. The services read these on every call, so they may change while it runs."""

import secrets
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, field
from typing import Literal

from osdu_ingest.sandbox.faults import Faults

# Seconds for a call and for each record in it. The write's are derived from OSDU's figures; the rest are assumed.
_WRITE_COST = (0.5, 0.048)
_READ_COST = (0.5, 0.005)
_COSTS = {
    "storage.write": _WRITE_COST,
    "storage.delete": _WRITE_COST,
    "storage.read": _READ_COST,
    "storage.batch": _READ_COST,
    "storage.get": _READ_COST,
    "storage.versions": _READ_COST,
    "search": (1.0, 0),
    "schema": (0.2, 0),
    "schema.list": (0.2, 0),
    "legal": (0.2, 0),
    "location": (0.3, 0),
    "dataset.copy": (0, 0.1),
    # An upload is charged by the byte.
    "upload": (0.05, 1 / 8e6),
}
PROVIDERS = ("AZURE", "AWS_S3", "ANTHOS", "S3", "GCP")


def service_of(endpoint: str) -> str:
    return "dataset" if endpoint in ("location", "register") else endpoint.partition(".")[0]


def new_secret(label: str) -> str:
    return f"sandbox-{label}-{secrets.token_hex(12)}"


@dataclass(kw_only=True, eq=False)
class Settings:
    """For the groups, domain, legal tags and tokens, None means that any well-formed value is accepted."""

    partition: str = "opendes"
    provider: str = "AZURE"
    url_seconds: float = 3600

    latency: float = 0
    slow: dict[str, float] = field(default_factory=dict)
    latency_noise: float = 0
    noise_seed: int = 0
    write_slots: int = 8
    write_queue: bool = False
    slot_changes: Sequence[tuple[float, int]] = ()
    gateway_timeout: float | None = None
    timed_out_writes: Literal["land", "drop"] = "land"
    retry_after: str | None = None
    index_lag: float = 0
    faults: Faults | None = None

    acl_domain: str | None = None
    groups: Collection[str] | None = None
    legal_tags: Collection[str] | None = None
    can_write: bool = True
    missing_roles: Collection[str] = field(default_factory=set)
    refuse_ids: Collection[str] = field(default_factory=set)
    crash_ids: Collection[str] = field(default_factory=set)
    damaged_ids: Collection[str] = field(default_factory=set)
    firewall_text: str | None = None
    max_request_bytes: int | None = None
    max_clauses: int = 1024
    tokens: Collection[str] | None = None
    token_seconds: int = 3600
    refresh_token: str = field(default_factory=lambda: new_secret("refresh"), repr=False)
    rotate_refresh_tokens: bool = False

    def modelled_seconds(self, endpoint: str, records: int) -> float:
        per_call, per_record = _COSTS.get(endpoint, (0, 0))
        return (per_call + per_record * records) * self.latency * self.slow.get(service_of(endpoint), 1)

    def in_every_group(self, groups: Iterable[str]) -> bool:
        return all(self.in_any_group([group]) for group in groups)

    def in_any_group(self, groups: Iterable[str]) -> bool:
        if self.groups is None:
            return True
        return any(group in self.groups for group in groups) or any(
            group.startswith("users.data.root@") for group in self.groups
        )
