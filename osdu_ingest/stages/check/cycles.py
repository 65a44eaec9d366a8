"""Rejects cycles of references that are too large. A cycle must be written in a single request."""

from collections.abc import Mapping

from osdu_ingest.common.graph import components
from osdu_ingest.records.limits import MAX_RECORDS_PER_WRITE, oversized_cycle
from osdu_ingest.state.load import Load, Outcome


def reject_oversized_cycles(load: Load, needs: Mapping[int, list[int]]) -> None:
    """This is for a check without a platform, which must assume that every record is new."""
    for members in components(needs):
        if len(members) > MAX_RECORDS_PER_WRITE and all(load.state.outcomes[i] is Outcome.PENDING for i in members):
            finding = oversized_cycle(len(members))
            for index in members:
                load.reject(index, [finding])
