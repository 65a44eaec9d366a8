"""Takes a run back: deletes what it created, and restores what it updated or deleted."""

from osdu_ingest.stages.pipeline import Job
from osdu_ingest.state.load import Load


def undo_run(run_id: str, job: Job, dry_run: bool) -> Load:
    """A unique start of the id will do. Raises UsageError. An outage is not raised but noted in the load's state."""
    raise NotImplementedError
