"""Which interval each record of a load belongs to."""

from datetime import UTC, datetime
from functools import cache
from typing import NamedTuple

from osdu_ingest.landing.periods import PeriodName, end_of_folder
from osdu_ingest.state.load import Load, Outcome


class Ranking(NamedTuple):
    """How one run ranks its records."""

    period: PeriodName
    end: datetime  # of the run's interval; for a run that names files, the time of its trigger
    names_files: bool

    def of(self, load: Load) -> dict[str, str]:
        """By id, the rank of each pending record: that of the latest folder that has it with this content."""

        @cache
        def rank_of(folder: str) -> str:
            end = end_of_folder(folder, self.period) or self.end
            return _rank(end if self.names_files else min(end, self.end))

        def rank_at(index: int) -> str:
            return rank_of(load.entries[index].section.partition("/")[0])

        ranks = {load.entries[index].id: rank_at(index) for index in load.having(Outcome.PENDING)}
        for index in load.having(Outcome.DUPLICATE):
            if (record_id := load.entries[index].id) in ranks and index not in load.state.overridden:
                ranks[record_id] = max(ranks[record_id], rank_at(index))
        return ranks

    @property
    def floor(self) -> str:
        """No claim up to this rank counts as later. With a schedule of the user's own, an interval ends at any hour."""
        return "" if self.names_files else _rank(self.end)


def _rank(end: datetime) -> str:
    end = end.astimezone(UTC)
    return f"{end.year:04}{end:%m%dT%H%M%S.%f}Z"
