"""Cycles of references that are too large for the one request in which a cycle is written."""

from collections.abc import Mapping

from osdu_ingest.findings import Code, Finding
from osdu_ingest.graph import components
from osdu_ingest.limits import MAX_RECORDS_PER_WRITE
from osdu_ingest.load import Load, Outcome


def reject_oversized_cycles(load: Load, needs: Mapping[int, list[int]]) -> None:
    """For a check without a platform, to which every record is new."""
    for members in components(needs):
        if len(members) > MAX_RECORDS_PER_WRITE and all(load.state.outcomes[i] is Outcome.PENDING for i in members):
            finding = oversized_cycle(len(members))
            for index in members:
                load.reject(index, [finding])


def oversized_cycle(records: int) -> Finding:
    message = f"Its cycle has {records:,} new records; one request holds {MAX_RECORDS_PER_WRITE}."
    hint = "Load the records once without the references that close the cycle, then again with them."
    return Finding(Code.LIMIT_EXCEEDED, "", message, "cycle", hint)
