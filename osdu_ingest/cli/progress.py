"""Progress bars on a terminal."""

import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager

from osdu_ingest.state.meter import ProgressListener, amount


@contextmanager
def progress_bars() -> Iterator[ProgressListener | None]:
    """None where standard error is no terminal; progress is then logged now and again."""
    if not sys.stderr.isatty():
        yield None
        return
    from rich.console import Console
    from rich.progress import Progress, TaskID, TextColumn

    tasks: dict[str, TaskID] = {}
    started: dict[str, float] = {}
    columns = (*Progress.get_default_columns(), TextColumn("{task.fields[amount]}", style="progress.download"))
    with Progress(*columns, console=Console(stderr=True), transient=True, refresh_per_second=4) as bars:

        def show(activity: str, done: int, total: int) -> None:
            if activity not in tasks:
                tasks[activity], started[activity] = bars.add_task(activity, amount=""), time.monotonic()
            seconds = time.monotonic() - started[activity]
            bars.update(tasks[activity], completed=done, total=total, amount=amount(activity, done, total, seconds))

        yield show
