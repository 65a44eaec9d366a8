"""Asks the platform which references it satisfies: Search first, and Storage for every miss."""

from collections.abc import Iterable
from enum import Enum, auto
from functools import partial

from osdu_ingest.common.batches import evenly
from osdu_ingest.common.threads import Pool
from osdu_ingest.platform.search import MAX_IDS_PER_QUERY
from osdu_ingest.platform.services import Platform
from osdu_ingest.platform.storage import MAX_IDS_PER_READ
from osdu_ingest.records.ids import split_reference
from osdu_ingest.stages.check.dispensable import Dispensable
from osdu_ingest.state.meter import Meter, Step


class Gap(Enum):
    """Why the platform does not satisfy a reference."""

    ABSENT = auto()
    HIDDEN = auto()
    BLOCKED = auto()
    NO_SUCH_VERSION = auto()


class Lookup:
    """Looks ids up, and remembers the answers."""

    def __init__(self, platform: Platform, pool: Pool, meter: Meter, notes: list[str]) -> None:
        self._platform, self._pool, self._meter = platform, pool, meter
        search = partial(platform.search.latest_versions, dispensable=True)
        self._search = Dispensable(search, "References were looked up in Storage, without Search.", notes)
        self.latest: dict[str, int] = {}  # of every id found so far
        self._gaps: dict[str, Gap] = {}

    def gaps(self, references: Iterable[str]) -> dict[str, Gap]:
        """The references that the platform does not satisfy. No id is ever asked for twice."""
        named = {reference: split_reference(reference) for reference in references}
        self._find([i for i in {i: None for i, _ in named.values()} if i not in self.latest and i not in self._gaps])
        older: dict[str, set[int]] = {}
        for record_id, version in named.values():
            if version is not None and self.latest.get(record_id, version) != version:
                older.setdefault(record_id, set()).add(version)
        with self._meter.step(Step.WAIT_FOR_STORAGE):
            answers = self._pool.map(self._platform.storage.held_versions, older, older.values())
            versions = dict(zip(older, answers, strict=True))
        gaps = {}
        for reference, (record_id, version) in named.items():
            if record_id in self._gaps:
                gaps[reference] = self._gaps[record_id]
            elif version not in (None, self.latest[record_id]):
                if (held := versions[record_id]) is None:
                    gaps[reference] = Gap.HIDDEN
                elif version not in held:
                    gaps[reference] = Gap.NO_SUCH_VERSION
        return gaps

    def _find(self, ids: list[str]) -> None:
        with self._meter.step(Step.WAIT_FOR_SEARCH):
            batches = list(evenly(ids, MAX_IDS_PER_QUERY))
            for done, hits in enumerate(self._pool.map(self._search, batches), 1):
                self.latest |= hits
                self._meter.progress("Searching (batches)", done, len(batches))
        misses = [record_id for record_id in ids if record_id not in self.latest]
        self._gaps |= dict.fromkeys(misses, Gap.ABSENT)
        with self._meter.step(Step.WAIT_FOR_STORAGE):
            batches = list(evenly(misses, MAX_IDS_PER_READ))
            read = partial(self._platform.storage.read, with_data=False)
            for done, holdings in enumerate(self._pool.map(read, batches), 1):
                for record in holdings.records.values():
                    self.latest[record.id] = record.version
                    del self._gaps[record.id]
                self._gaps |= dict.fromkeys(holdings.hidden, Gap.HIDDEN) | dict.fromkeys(holdings.blocked, Gap.BLOCKED)
                self._meter.progress("Confirming misses (batches)", done, len(batches))
