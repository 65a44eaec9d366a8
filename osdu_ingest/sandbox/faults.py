"""Decides which calls fail, and how."""

import random
from collections.abc import Collection, Iterable
from dataclasses import dataclass
from typing import Self

from osdu_ingest.errors import UsageError

ENDPOINTS = (
    "storage.write",
    "storage.read",
    "storage.batch",
    "storage.get",
    "storage.versions",
    "storage.delete",
    "search",
    "schema",
    "schema.list",
    "legal",
    "workflow",
    "dataset",
    "location",
    "upload",
    "register",
    "download",
    "token",
    "info",
)
WRITES = ("storage.write", "storage.delete", "register")
_ONLY_AT = {
    "partial-write": WRITES,
    "too-large": WRITES,
    "partial-search": ("search",),
    "unlisted-ids": ("storage.read",),
    "late-write": WRITES,
    "not-indexed": WRITES,
    "parent-not-yet": ("storage.write", "register"),
    "broken-body": ("location", "upload", "register", "download"),
}
_ON_REQUEST = ("late-write", "not-indexed", "parent-not-yet", "drip")
# The kinds that are drawn by default. A seed's schedule depends on their order.
KINDS = (
    *("throttle", "server-error", "gateway-page", "hang", "lost-reply", "token-expiry"),
    *(kind for kind in _ONLY_AT if kind not in _ON_REQUEST),
)
ALL_KINDS = (*KINDS, *_ON_REQUEST)


@dataclass(frozen=True)
class Fault:
    """`share`, from 0 up to 1, picks among the kind's variants: which status, or how much of a batch gets through."""

    kind: str
    share: float
    hang_seconds: float


@dataclass
class _Script:
    endpoints: Collection[str]
    kind: str
    times: int | None
    after: int

    def strikes(self) -> bool:
        if self.after:
            self.after -= 1
            return False
        if self.times is None:
            return True
        self.times -= 1
        return self.times >= 0


class Faults:
    """Fails a share `rate` of the calls at random, `limit` of them at most. Scripted faults come on top."""

    def __init__(
        self,
        seed: int = 0,
        rate: float = 0.2,
        kinds: Iterable[str] = KINDS,
        endpoints: Iterable[str] = ENDPOINTS,
        hang_seconds: float = 0.2,
        limit: int | None = None,
    ) -> None:
        self.rate = rate
        self.kinds = _known(kinds, ALL_KINDS)
        self.endpoints = _known(endpoints, ENDPOINTS)
        self.hang_seconds = hang_seconds
        self.limit = limit
        self.injected = 0
        self._random = random.Random(seed)
        self._scripts: list[_Script] = []

    def fail(self, endpoint: str | None, kind: str, times: int | None = None, after: int = 0) -> Self:
        """Lets `after` calls through, then fails `times` calls, or all. An endpoint of None means every one."""
        _known([kind], ALL_KINDS)
        self._scripts.append(_Script(_known([endpoint], ENDPOINTS) if endpoint else ENDPOINTS, kind, times, after))
        return self

    def recover(self) -> None:
        """Ends all faults, scripted and random."""
        self.rate = 0
        self._scripts = []

    def choose(self, endpoint: str, meaningless: Collection[str]) -> Fault | None:
        """Picks this call's fault, if any. `meaningless` are the kinds that do not apply to it."""
        possible = [
            kind for kind in ALL_KINDS if endpoint in _ONLY_AT.get(kind, [endpoint]) and kind not in meaningless
        ]
        kind = self._scripted(endpoint, possible) or self._drawn(endpoint, possible)
        return Fault(kind, self._random.random(), self.hang_seconds) if kind else None

    def _scripted(self, endpoint: str, possible: list[str]) -> str | None:
        for script in self._scripts:
            if endpoint in script.endpoints and script.kind in possible and script.strikes():
                return script.kind
        return None

    def _drawn(self, endpoint: str, possible: list[str]) -> str | None:
        kinds = [kind for kind in possible if kind in self.kinds]
        spent = self.limit is not None and self.injected >= self.limit
        if spent or not kinds or endpoint not in self.endpoints or self._random.random() >= self.rate:
            return None
        self.injected += 1
        return self._random.choice(kinds)


def _known(names: Iterable[str], choices: tuple[str, ...]) -> frozenset[str]:
    chosen = frozenset(names)
    if unknown := chosen.difference(choices):
        raise UsageError(f"Unknown in the sandbox: {', '.join(sorted(unknown))}. Choose from {', '.join(choices)}.")
    return chosen
