"""The operator that finds a landing run's files and shares them out."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from osdu_ingest.airflow.operators.base import OsduOperator
from osdu_ingest.airflow.operators.landed import (
    data_interval,
    has_landed,
    names_to_load,
    root_of,
)
from osdu_ingest.airflow.run import Run
from osdu_ingest.airflow.versions import note_on_run
from osdu_ingest.common.phrases import counted, joined, printable
from osdu_ingest.errors import UsageError
from osdu_ingest.inputs.division import divide
from osdu_ingest.landing.data_folders import data_folders
from osdu_ingest.landing.maps import find_landed
from osdu_ingest.landing.periods import PERIODS, PeriodName
from osdu_ingest.landing.shares import Share, write_plan

if TYPE_CHECKING:
    pass

_LONGEST_NAME = 150
MAX_SHARES = 8
BYTES_PER_SHARE = 64 * 2**20  # takes about as long to validate as Airflow takes to start a task or two


class OsduPlanLandingOperator(OsduOperator):
    """Lists the interval's files, or those that the trigger names, and returns shares to map validation over.

    :param landing_root: The folder of the dated folders. Default: the setting `landing_root`. (templated)
    :param period: How long one interval is.
    :param max_shares: The most tasks that validate side by side.
    :param bytes_per_share: How much input makes one more of them worth starting.
    :param upload_files: Whether validation looks for datasets' files in the interval's folders.
    :param table_patterns: The patterns of the tables that validation has maps for.
    :param scheduled_dag_id: The DAG that loads the same folders on a schedule, if that is another one.
    """

    template_fields: Sequence[str] = (*OsduOperator.template_fields, "landing_root")

    def __init__(
        self,
        *,
        landing_root: str | None = None,
        period: PeriodName = "day",
        max_shares: int = MAX_SHARES,
        bytes_per_share: int = BYTES_PER_SHARE,
        upload_files: bool = False,
        table_patterns: Sequence[str] = (),
        scheduled_dag_id: str | None = None,
        **kwargs: Any,
    ) -> None:
        super().__init__(**kwargs)
        if min(max_shares, bytes_per_share) < 1:
            raise ValueError("max_shares and bytes_per_share must be at least 1")
        self.landing_root, self.period, self.upload_files = landing_root, period, upload_files
        self.max_shares, self.bytes_per_share, self.table_patterns = max_shares, bytes_per_share, table_patterns
        self.scheduled_dag_id = scheduled_dag_id

    def carry_out(self, run: Run) -> list[Share]:
        if run.order.manifest is not None:
            raise UsageError("This DAG loads files. Osdu_ingest takes a manifest in the trigger.")
        common = self.period, self.scheduled_dag_id or run.ti.dag_id, self._name_the_run(run)
        root = root_of(run, self.landing_root)
        names = names_to_load(run, root, self.period)
        sources = find_landed(names, root, self.table_patterns)
        if not run.order.files and not has_landed(sources):
            self.log.info("No file has landed under %s for this interval.", root)
            return write_plan(run.work, [[]], *common)  # Airflow 2 fails a cleared run that is mapped over nothing
        if not sources:
            raise UsageError("The folders that the trigger names are empty.")
        shares = divide(sources, self.max_shares, self.bytes_per_share, keep_order=run.order.on_conflict != "reject")
        self.log.info("%s in %s.", counted(len(sources), "file"), counted(len(shares), "share"))
        plan = write_plan(run.work, shares, *common)
        if self.upload_files:
            folders = data_folders(root, names, self.period)
            for share in plan:
                share["data_folders"] = folders
        return plan

    def _name_the_run(self, run: Run) -> str:
        """Airflow names a run after the moment when it is due, and shows its dates in the browser's time zone."""
        folders = run.order.files or [PERIODS[self.period].folder_name(data_interval(run)[0].date())]
        run.push(folders=(shown := [printable(folder) for folder in folders]))
        name = joined([folder[:_LONGEST_NAME] for folder in shown], most=1)
        note_on_run(run.context, "Loads ", name)
        return name
