"""Saves the schemas that a load needs in a folder, so that it can be validated without a platform."""

from pathlib import Path

from osdu_ingest.common.threads import Pool
from osdu_ingest.errors import PlatformError, UsageError
from osdu_ingest.records.ids import KIND
from osdu_ingest.schemas.folder import store_schema
from osdu_ingest.schemas.source import MAX_CONCURRENT_FETCHES, SchemaSource
from osdu_ingest.state.load import Load


def save_schemas_of(load: Load, source: SchemaSource, folder: Path) -> dict[str, Path | None]:
    """Gives the file of each kind, or None for an unknown kind."""
    if load.state.outage:
        raise PlatformError(load.state.outage)
    if faults := [f"{note.source}: {note.finding.message}" for note in load.state.files if note.finding]:
        raise UsageError("\n".join(faults))
    kinds = sorted(filter(KIND.fullmatch, {entry.kind for entry in load.entries}))
    with Pool(MAX_CONCURRENT_FETCHES) as pool:
        fetched = zip(kinds, pool.map(source.fetch, kinds), strict=True)
        return {kind: None if schema is None else store_schema(folder, kind, schema) for kind, schema in fetched}
