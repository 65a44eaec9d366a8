"""Where DAG runs keep their files under the work folder, and when those expire."""

import hashlib
import re
import time
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from osdu_ingest.common.locations import entries_of, is_local
from osdu_ingest.common.writing import write_atomically

REPORT, PAGE, REJECTED, RESOLVED = "report.json", "report.html", "rejected.json", "resolved.json"
REPORT_FILES = (REPORT, PAGE, REJECTED, RESOLVED)

_DAY = 24 * 3600


class RunFolders:
    """Each lifetime has its own top folder, so that an object store's lifecycle rules can tell them apart."""

    def __init__(self, root: Path) -> None:
        self._root = root

    def work(self, dag_id: str, run_id: str) -> Path:
        return self._root / "runs" / _file_name(dag_id) / _file_name(run_id)

    def progress(self, dag_id: str, run_id: str, task_id: str, map_index: int) -> Path:
        return self.work(dag_id, run_id) / f"progress-{_file_name(task_id)}.{map_index}.json"

    def reports(self, dag_id: str, run_id: str) -> Path:
        return self.all_reports(dag_id) / _file_name(run_id)

    def all_reports(self, dag_id: str) -> Path:
        return self._root / "reports" / _file_name(dag_id)

    @property
    def history(self) -> Path:
        return self._root / "history"

    def ledger(self, dag_id: str, partition: str) -> Path:
        """Earlier releases kept one, which the history takes over."""
        return self._root / "ledgers" / _file_name(dag_id) / _file_name(partition)

    def turn(self, dag_id: str) -> Path:
        """The note that another DAG is saving from this one's landing folders."""
        return self._root / "turns" / _file_name(dag_id)

    def expire(self, days: float) -> None:
        """Remove the work files of runs that have written nothing for so long. Looks at most once a day."""
        marker, now = self._root / "last-expiry", time.time()
        if marker.exists() and marker.stat().st_mtime > now - _DAY:
            return
        with write_atomically(marker):
            pass
        for run in self._runs():
            with suppress(FileNotFoundError):  # another task may be doing the same
                files = entries_of(run)
                if files and all(file.stat().st_mtime < now - days * _DAY for file in files):
                    for file in files:
                        file.unlink()
                    if is_local(run):
                        run.rmdir()

    def _runs(self) -> Iterator[Path]:
        for dag in entries_of(self._root / "runs"):
            if dag.is_dir():
                yield from (run for run in entries_of(dag) if run.is_dir())


def _file_name(text: str) -> str:
    """Users choose run ids. One that is no plain word is spelt safely, and a digest keeps it apart from others."""
    plain = re.sub(r"[^A-Za-z0-9_-]", "_", text)[:100]
    if text and plain == text:
        return text
    return f"{plain}_.{hashlib.sha256(text.encode(errors='backslashreplace')).hexdigest()[:16]}"
