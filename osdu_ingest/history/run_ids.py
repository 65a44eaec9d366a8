"""Tells which run a user means."""

from collections.abc import Collection
from pathlib import Path

from osdu_ingest.errors import UsageError

_RUNS_NAMED = 5


def run_named(start: str, runs: Collection[str], history_folder: Path) -> str:
    """The run with this id, or else the only one whose id starts with it. Raises UsageError."""
    if start in runs:
        return start
    matches = sorted(run for run in runs if start and run.startswith(start))
    if not matches:
        raise UsageError(f"The history at {history_folder} has no run {start}. `osdu-ingest history` lists its runs.")
    if len(matches) > 1:
        named = ", ".join(matches[-_RUNS_NAMED:])
        raise UsageError(f"{len(matches):,} runs start with {start}, among them {named}. Give more of the id.")
    return matches[0]
