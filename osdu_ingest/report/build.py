"""Makes the report from a load, whichever stage it has reached."""

from datetime import UTC, datetime

from osdu_ingest.records.findings import shortened
from osdu_ingest.report.causes import group_by_cause, group_warnings
from osdu_ingest.report.model import (
    Change,
    DerivedId,
    IgnoredFile,
    Mode,
    Overridden,
    RejectedFile,
    RejectedRecord,
    Report,
)
from osdu_ingest.report.origins import ids_and_places, summarise_inputs
from osdu_ingest.report.timing import summarise_timing
from osdu_ingest.report.uploads import summarise_uploads
from osdu_ingest.state.load import Load, Outcome


def build_report(load: Load, mode: Mode | None = None) -> Report:
    entries, state = load.entries, load.state
    causes, positions = group_by_cause(load)
    report = Report(
        status=load.status(),
        counts=load.counts(),
        mode=mode or ("dry-run" if state.dry_run else "undo" if state.undoes else "load"),
        partition=state.partition,
        run=state.run,
        undoes=state.undoes,
        withdrawn=state.withdrawn,
        pruned=state.pruned,
        kept=state.kept,
        not_pruned=state.not_pruned,
        started=datetime.fromtimestamp(int(state.measures[0].started), UTC) if state.measures else None,
        outage=state.outage,
        access_denied=state.access_denied,
        notes=state.notes,
        inputs=summarise_inputs(load),
        causes=causes,
        warnings=group_warnings(load),
        rejected=[
            RejectedRecord(
                id=shortened(entries[index].id or entries[index].surrogate_key or "") or None,
                kind=shortened(entries[index].kind) or None,
                source=entries[index].source,
                findings=state.findings[index],
                surrogate_key=entries[index].surrogate_key or None,
                causes=positions[index],
            )
            for index in load.having(Outcome.REJECTED)
        ],
        rejected_files=[
            RejectedFile(source=note.source, findings=[note.finding]) for note in state.files if note.finding
        ],
        ignored_files=[
            IgnoredFile(source=note.source, reason=note.ignored_because) for note in state.files if not note.finding
        ],
        derived_ids=[
            DerivedId(source=entry.source, surrogate_key=entry.surrogate_key or None, id=entry.id)
            for entry in entries
            if entry.surrogate_key is not None and entry.id
        ],
        changes=[
            Change(
                id=entries[index].id,
                source=entries[index].source,
                paths=[value.path for value in changes.shown],
                values=changes.shown,
                more=changes.more,
            )
            for index, changes in sorted(state.changes.items())
            if changes.shown and state.outcomes[index] in (Outcome.UPDATED, Outcome.DIFFERENT, Outcome.RESTORED)
        ],
        overridden=[
            Overridden(id=entries[loser].id, source=entries[loser].source, winner=entries[winner].source)
            for loser, winner in state.overridden.items()
        ],
        uploads=summarise_uploads(load),
        timing=summarise_timing(state.measures, stopped=bool(state.outage)),
    )
    # Set afterwards, since validating would copy what may be a million ids.
    report.ids, report.places = ids_and_places(load)
    return report
