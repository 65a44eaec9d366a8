"""The save stage of one interval, kept in step with the ledger."""

from collections.abc import Sequence

from osdu_ingest.landing.ledger import Ledger
from osdu_ingest.load import Load, Outcome
from osdu_ingest.meter import Meter
from osdu_ingest.platform.services import Platform
from osdu_ingest.stages.save import save
from osdu_ingest.work import WorkFolder


def save_interval(work: WorkFolder, parts: Sequence[str], platform: Platform, meter: Meter, ledger: Ledger) -> Load:
    load = work.read(parts, "checked")
    accepted, dry_run = _ids(load, Outcome.PENDING), load.state.dry_run
    del load  # the stage reads its own copy
    stored_later = ledger.stored_later(accepted)
    with ledger.claiming(set() if dry_run else accepted) as released:
        saved = save(work, parts, platform, meter, stored_later)
        released |= _ids(saved, Outcome.REJECTED)  # not the pending ones: a write without a reply may have been applied
    return saved


def _ids(load: Load, outcome: Outcome) -> set[str]:
    return {load.entries[index].id for index in load.having(outcome)}
