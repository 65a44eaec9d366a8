"""Keeps a scheduled landing DAG and the DAG that loads its folders by hand from saving at the same time.

Airflow can only limit the tasks of one DAG. So the other DAG's task leaves a note before it looks whether the scheduled
one is saving, and the scheduled one waits for a note. A note counts only while its task runs, so a kill blocks nobody.
"""

import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from osdu_ingest.airflow.run import Run
from osdu_ingest.airflow.versions import is_running
from osdu_ingest.common.locations import afresh
from osdu_ingest.common.writing import write_atomically

_PAUSE_SECONDS = 2.0


@contextmanager
def turn_to_save(run: Run, scheduled_dag_id: str, log: Any) -> Iterator[None]:
    """The saving tasks of both DAGs have the same id."""
    note, is_scheduled = run.config.folders.turn(scheduled_dag_id), run.ti.dag_id == scheduled_dag_id

    def may_save() -> bool:
        if is_scheduled:
            return not ((other := _writer_of(note)) and is_running(run.context, other, run.ti.task_id))
        with write_atomically(note) as file:
            file.write(run.ti.dag_id.encode())
        if is_saving := is_running(run.context, scheduled_dag_id, run.ti.task_id):
            note.unlink()
        return not is_saving

    if not may_save():
        log.info("Another DAG is saving from the same landing root. Waiting for it to finish.")
        while not may_save():
            time.sleep(_PAUSE_SECONDS)
    try:
        yield
    finally:
        if not is_scheduled:
            note.unlink(missing_ok=True)


def _writer_of(note: Path) -> str | None:
    with suppress(FileNotFoundError):
        return afresh(note).read_text()
    return None
