"""What tasks leave in XCom: names of work files for the next task, and capped lists for the DAG's clients."""

from collections.abc import Iterable, Mapping
from itertools import chain, islice
from typing import Any, TypeVar

from osdu_ingest.common.phrases import printable
from osdu_ingest.errors import UsageError
from osdu_ingest.records.findings import Finding, shortened
from osdu_ingest.state.load import STORED, Load, State

Item = TypeVar("Item")

BLOCKED = "osdu_blocked"  # set by a task that failed only because an earlier one did
_PART = "osdu_part"
_LONGEST_TEXT = 512


def push_part(ti: Any, part: str | None, partition: str | None, share: Mapping[str, Any] | None) -> None:
    ti.xcom_push(
        key=_PART, value={"part": part, "partition": partition, **(share or {"plan": None, "index": 0, "count": 1})}
    )


def pull_parts(ti: Any, validate_task_id: str) -> list[str] | None:
    """The parts of the latest validation, or None unless every share of one plan has been validated."""
    pushed = _by_share(ti, validate_task_id)
    if 0 not in pushed:
        return None
    # A run that is cleared and then fans out less widely keeps the XCom of the tasks that it no longer has.
    shares = [pushed.get(index) for index in range(pushed[0]["count"])]
    parts = [share["part"] for share in shares if share and share["part"] and share["plan"] == pushed[0]["plan"]]
    return parts if len(parts) == len(shares) else None


def pull_plan(ti: Any, task_id: str) -> Mapping[str, Any]:
    """What all mapped copies of the task were told, and the partition."""
    plan: Mapping[str, Any] = _by_share(ti, task_id).get(0, {})
    return plan


def pull_partition(ti: Any, validate_task_id: str) -> str | None:
    return pull_plan(ti, validate_task_id).get("partition")


def _by_share(ti: Any, task_id: str) -> dict[int, Any]:
    pulled = ti.xcom_pull(task_ids=task_id, key=_PART)
    return {each["index"]: each for each in ([pulled] if isinstance(pulled, Mapping) else pulled or ()) if each}


def require_parts(ti: Any, validate_task_id: str) -> list[str]:
    if parts := pull_parts(ti, validate_task_id):
        return parts
    raise UsageError(f"{validate_task_id} has not validated all of the present input. Clear it with its downstream.")


class Lists:
    """Cuts lists to the configured size, and counts what it leaves out."""

    def __init__(self, load: Load, most_ids: int) -> None:
        self._load, self._most_ids = load, most_ids
        self.omitted: dict[str, int] = {}

    def stored(self) -> list[str]:
        indexes = [] if self._load.state.dry_run else list(self._load.having(*STORED))
        return self._cut(
            "record_ids", (self._load.entries[index].id for index in indexes), len(indexes), self._most_ids
        )

    def skipped(self, state: State, before: State | None = None) -> list[dict[str, str]]:
        """What one stage rejected. The first stage, which has no state before it, also lists whole files."""
        entries = self._load.entries
        files = [] if before else [_skipped(note.source, "", [note.finding]) for note in state.files if note.finding]
        indexes = sorted(state.findings.keys() - (before.findings if before else ()))
        records = (_skipped(entries[i].id or entries[i].source, entries[i].kind, state.findings[i]) for i in indexes)
        return self._cut("skipped_ids", chain(files, records), len(files) + len(indexes), self._most_ids // 10)

    def _cut(self, key: str, items: Iterable[Item], count: int, most: int) -> list[Item]:
        if count > most:
            self.omitted[key] = self.omitted.get(key, 0) + count - most
        return list(islice(items, most))


def _skipped(name: str, kind: str, findings: list[Finding]) -> dict[str, str]:
    reason = " ".join(f"{each.path}: {each.message}" if each.path else each.message for each in findings)
    # PostgreSQL refuses JSON that holds a NUL, and a rejected record may hold anything.
    texts = {"id": name, "kind": kind, "reason": reason}
    return {key: printable(shortened(text, _LONGEST_TEXT)) for key, text in texts.items()}
