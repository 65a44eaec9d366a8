"""Tells a DAG run's report about the earlier attempts that undoing its run in the history would not take back."""

from typing import TYPE_CHECKING

from osdu_ingest.state.load import Load
from osdu_ingest.state.stages import Stage

if TYPE_CHECKING:
    from osdu_ingest.stages.pipeline import Job

# The ids of one DAG run's attempts start with the same moment.
_SAME_ORIGIN = """
    SELECT id FROM runs WHERE id GLOB ?1 AND id != ?2 AND json_extract(CAST(start AS TEXT), '$.origin') = ?3
"""
_LAST_WRITE = """
    SELECT max(ord) FROM events
    WHERE ord IN (SELECT ord FROM segments WHERE run = ?1) AND action != 'adopt' AND ending IS NOT 'refused'
    AND NOT EXISTS (SELECT 1 FROM runs WHERE json_extract(CAST(start AS TEXT), '$.undoes') = ?1)
"""


def note_earlier_attempts(saved: Load, job: "Job") -> None:
    """An attempt on other input, such as a corrected file, is a run of its own in the history."""
    if not job.history or not saved.state.run or saved.state.outage:
        return
    moment = job.run.id.rpartition("-")[0]
    others = job.history.query(_SAME_ORIGIN, f"{moment}-*", job.run.id, job.run.origin)
    last_writes = {order: run for (run,) in others for (order,) in job.history.query(_LAST_WRITE, run) if order}
    if runs := [last_writes[order] for order in sorted(last_writes)]:
        saved.state.notes.append(
            f"Before it was cleared, this DAG run wrote records as {' and then as '.join(runs)}. "
            "To take all of it back, undo each run, the latest first."
        )
        job.work.write(saved, Stage.SAVE)
