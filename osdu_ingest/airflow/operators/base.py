"""What all operators share: the connection, the progress notes, and failing with or without a retry."""

from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager, nullcontext
from typing import TYPE_CHECKING, Any

from airflow.providers.common.compat.sdk import (
    AirflowException,
    AirflowFailException,
    AirflowSkipException,
    BaseOperator,
)
from airflow.providers.common.compat.version_compat import AIRFLOW_V_3_0_PLUS

from osdu_ingest.airflow import xcom
from osdu_ingest.airflow.hook import OsduHook
from osdu_ingest.airflow.links import ReportLink
from osdu_ingest.airflow.progress import CAUSE, ProgressNotes
from osdu_ingest.airflow.run import Run
from osdu_ingest.common.phrases import printable
from osdu_ingest.errors import AccessDenied, IngestError, PlatformError
from osdu_ingest.state.load import Load
from osdu_ingest.state.meter import Meter

if TYPE_CHECKING:
    from osdu_ingest.platform.services import Platform
    from osdu_ingest.stages.pipeline import Job

_CONCURRENCY_IN_A_POOL = 8


class LoadFailed(IngestError):
    """Records are missing from the platform for a reason that a retry would not cure."""


def raise_outage(load: Load) -> None:
    if load.state.outage:
        raise (AccessDenied if load.state.access_denied else PlatformError)(load.state.outage)


def require_success(run: Run, task_id: str) -> None:
    """For a task that starts however that one ended. Unlike a skipped task, a failed one is cleared along with it."""
    states = {each.state for each in run.states([task_id])}
    if states == {"skipped"}:
        raise AirflowSkipException("There is nothing to load.")
    if states != {"success"}:
        run.push(**{xcom.BLOCKED: True})
        raise LoadFailed(f"This task did nothing, since {task_id} did not succeed.")


class OsduOperator(BaseOperator):
    """The base of all operators.

    :param osdu_conn_id: The connection to the platform. (templated)
    """

    template_fields: Sequence[str] = ("osdu_conn_id",)
    ui_color = "#d7ebf7"
    # Airflow 2 has no tab for the run's page, so every task leads there.
    operator_extra_links: Collection[Any] = () if AIRFLOW_V_3_0_PLUS else (ReportLink(),)

    def __init__(self, *, osdu_conn_id: str = OsduHook.default_conn_name, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.osdu_conn_id = osdu_conn_id
        self._platform: Platform | None = None
        self._progress: ProgressNotes | None = None

    def execute(self, context: Any) -> Any:
        run = Run(context)
        ti = run.ti
        self._progress = ProgressNotes(
            lambda: run.config.folders.progress(ti.dag_id, ti.run_id, ti.task_id, ti.map_index)
        )
        try:
            with self._progress.kept():
                return self.carry_out(run)
        except IngestError as error:
            message = printable(str(error).replace("\n", "; "))
            self.note_failure(run, message)
            if not isinstance(error, LoadFailed):
                run.push(**{CAUSE: message})
            may_pass = isinstance(error, PlatformError) and not isinstance(error, AccessDenied)
            raise (AirflowException if may_pass else AirflowFailException)(message) from None
        finally:
            self._platform = self._progress = None

    def carry_out(self, run: Run) -> Any:
        raise NotImplementedError

    def note_failure(self, run: Run, message: str) -> None:
        run.push(errors=message)

    def connect(self, run: Run, as_user: bool = True, partition: str | None = None) -> "Platform":
        # A pool's slots are counted on to bound the load on Storage, so each must stand for a known number of writes.
        in_a_pool = self.pool not in (None, "default_pool")
        defaults = {"concurrency": _CONCURRENCY_IN_A_POOL} if in_a_pool else {}
        self._platform = OsduHook(self.osdu_conn_id, defaults).get_conn(
            Meter(self._progress),
            partition=run.caller.data_partition or partition,
            correlation_id=run.caller.correlation_id,
            on_behalf_of=run.trigger.user if as_user else None,
        )
        return self._platform

    @contextmanager
    def job(self, run: Run, given: Sequence[str], partition: str | None = None) -> Iterator["Job"]:
        """`given` names the input. All attempts of a DAG run on the same input are one run in the history."""
        from osdu_ingest.history.history import History
        from osdu_ingest.stages.pipeline import Job

        root = run.config.history_root
        with (
            self.connect(run, partition=partition) as platform,
            History(root, platform.settings) if root else nullcontext() as history,
        ):
            yield Job(run.work, platform, platform.client.meter, history=history, run=run.identity(given))

    def on_kill(self) -> None:
        # Airflow 3 does no more than call this on SIGTERM, so the task would go on writing.
        if self._platform:
            self._platform.client.retries.abandoned.set()
