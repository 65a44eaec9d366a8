"""Finds the records that must not be deleted, because one that stays refers to them."""

import sys
from collections.abc import Container, Iterable, Iterator, Sequence

from osdu_ingest.history.journal import record_in
from osdu_ingest.platform.storage import Holdings
from osdu_ingest.records.findings import Code, Finding
from osdu_ingest.records.ids import split_reference
from osdu_ingest.records.references import Record, find_references
from osdu_ingest.stages.pipeline import Job
from osdu_ingest.stages.save.survey import survey

Link = tuple[str, str]
"""The id of a record, and the id of one that it refers to."""


def targets_of(record: Record) -> list[str]:
    """The ids that it refers to. A reference to an old version counts, since a delete hides every version."""
    return list(dict.fromkeys(sys.intern(split_reference(each)[0]) for each in find_references(record)))


def links_from(records: Iterable[Record], targets: Container[str]) -> list[Link]:
    return [(record["id"], target) for record in records for target in targets_of(record) if target in targets]


def stored_links(job: Job, ids: Sequence[str], targets: Container[str]) -> Iterator[Link]:
    """The links as the platform has them now, since others may have added some.

    A record that we may not view counts as we last sent it.
    """

    def conclude(_: Sequence[str], holdings: Holdings) -> list[Link]:
        assert job.history
        hidden = job.history.latest(list(holdings.hidden)).values()
        remembered = filter(None, (record_in(job.history.event(notes[-1]).sent) for notes in hidden))
        return links_from([*(each.content() for each in holdings.records.values()), *remembered], targets)

    return survey(job, ids, conclude)


def referred_to_by(referrer: str) -> Finding:
    return Finding(Code.STILL_REFERRED_TO, "", f"{referrer} stays on the platform and refers to it.")
