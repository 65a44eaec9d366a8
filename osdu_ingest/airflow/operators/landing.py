"""The operators that load a landing folder, one data interval at a time."""

from collections.abc import Sequence
from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING, Any

from airflow.providers.common.compat.sdk import AirflowSkipException

from osdu_ingest.airflow import xcom
from osdu_ingest.airflow.config import open_location
from osdu_ingest.airflow.operators.base import OsduOperator
from osdu_ingest.airflow.operators.stages import OsduCheckReferencesOperator, OsduSaveOperator, OsduValidateOperator
from osdu_ingest.airflow.run import Run
from osdu_ingest.airflow.versions import triggered_at
from osdu_ingest.common.phrases import counted
from osdu_ingest.errors import UsageError
from osdu_ingest.inputs.data_folder import DataFolder
from osdu_ingest.inputs.division import divide
from osdu_ingest.inputs.sources import Source
from osdu_ingest.landing.data_folders import data_folders
from osdu_ingest.landing.maps import Maps, find_landed, with_maps
from osdu_ingest.landing.markers import is_marker
from osdu_ingest.landing.periods import PeriodName, interval_folders
from osdu_ingest.landing.shares import Share, read_share, write_plan
from osdu_ingest.state.load import Load

if TYPE_CHECKING:
    from osdu_ingest.landing.saving import Interval
    from osdu_ingest.platform.services import Platform
    from osdu_ingest.stages.pipeline import Job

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
        **kwargs: Any,
    ) -> None:
        super().__init__(**kwargs)
        if min(max_shares, bytes_per_share) < 1:
            raise ValueError("max_shares and bytes_per_share must be at least 1")
        self.landing_root, self.period, self.upload_files = landing_root, period, upload_files
        self.max_shares, self.bytes_per_share, self.table_patterns = max_shares, bytes_per_share, table_patterns

    def carry_out(self, run: Run) -> list[Share]:
        if run.order.manifest is not None:
            raise UsageError("This DAG loads files. Osdu_ingest takes a manifest in the trigger.")
        root, names = root_of(run, self.landing_root), run.order.files
        if not names:
            start, end = _interval(run)
            names = interval_folders(root, self.period, start.date(), end.date())
        sources = find_landed(names, root, self.table_patterns)
        if not run.order.files and all(source.ignored_because and is_marker(source.name) for source in sources):
            self.log.info("No file has landed under %s for this interval.", root)
            return write_plan(run.work, [[]], self.period)  # Airflow 2 fails a cleared run that is mapped over nothing
        if not sources:
            raise UsageError("The folders that the trigger names are empty.")
        shares = divide(sources, self.max_shares, self.bytes_per_share, keep_order=run.order.on_conflict != "reject")
        self.log.info("%s in %s.", counted(len(sources), "file"), counted(len(shares), "share"))
        plan = write_plan(run.work, shares, self.period)
        if self.upload_files:
            folders = data_folders(root, names, self.period)
            for share in plan:
                share["data_folders"] = folders
        return plan


class OsduValidateShareOperator(OsduValidateOperator):
    """Validates one share of the plan.

    :param share: One item of the plan's result.
    :param landing_root: The same as the plan's. (templated)
    :param maps: By file name pattern, how to read tables. A map's relative path starts from the DAG file's folder.
    """

    template_fields: Sequence[str] = (*OsduValidateOperator.template_fields, "landing_root")

    def __init__(
        self, *, share: Share, landing_root: str | None = None, maps: Maps | None = None, **kwargs: Any
    ) -> None:
        super().__init__(**kwargs)
        self.share: Share = share
        self.landing_root, self.maps = landing_root, maps

    def sources(self, run: Run, platform: "Platform") -> list[Source]:
        sources = read_share(run.work, self.share, root_of(run, self.landing_root))
        return with_maps(sources, self.maps or {}, self._find_map)

    def _find_map(self, location: str) -> Path:
        is_relative = "://" not in location and not Path(location).is_absolute()
        return Path(self.dag.folder, location) if is_relative else open_location(location)

    def data_folder(self, run: Run) -> DataFolder | None:
        folders = self.share.get("data_folders")
        return DataFolder(root_of(run, self.landing_root), folders) if folders else None

    def carry_out(self, run: Run) -> None:
        if not self.share["files"]:
            xcom.push_part(run.ti, None, None, self.share)
            raise AirflowSkipException("Nothing has landed for this interval.")
        super().carry_out(run)


class OsduCheckSharesOperator(OsduCheckReferencesOperator):
    """Checks references across all shares, or is skipped unless each of them was validated.

    :param landing_root: The same as the plan's. (templated)
    """

    template_fields: Sequence[str] = (*OsduCheckReferencesOperator.template_fields, "landing_root")

    def __init__(self, *, landing_root: str | None = None, **kwargs: Any) -> None:
        # Under the usual rule, Airflow 2 waits for ever once a cleared run has fewer mapped tasks than before.
        super().__init__(**{**kwargs, "trigger_rule": "all_done"})
        self.landing_root = landing_root

    def carry_out(self, run: Run) -> None:
        if {each.state for each in run.states([self.validate_task_id])} != {"success"}:
            raise AirflowSkipException("There was nothing to validate, or validation failed.")
        super().carry_out(run)

    def run_stage(self, run: Run, parts: list[str], job: "Job") -> Load:
        from osdu_ingest.stages.validate.data_sources import drop_notes_on_data

        if len(parts) > 1 and xcom.finds_data_files(run.ti, self.validate_task_id):
            drop_notes_on_data(run.work, parts, root_of(run, self.landing_root), run.order.files or ())
        return super().run_stage(run, parts, job)


class OsduSaveIntervalOperator(OsduSaveOperator):
    """Saves, but leaves alone what a later interval stored. A dated folder always ranks as its interval."""

    def __init__(self, **kwargs: Any) -> None:
        # A backfill's own limit on active runs replaces the DAG's, and an interval must see all earlier claims.
        super().__init__(**{**kwargs, "max_active_tis_per_dag": 1})

    def run_stage(self, run: Run, parts: list[str], job: "Job") -> Load:
        from osdu_ingest.landing.saving import save_interval

        if not job.history:
            self.log.warning("The history is off, so this run may revert what later intervals have stored.")
        return save_interval(parts, job, interval_of(run, job, self.validate_task_id))


def interval_of(run: Run, job: "Job", validate_task_id: str) -> "Interval":
    from osdu_ingest.landing.ledger import Ledger
    from osdu_ingest.landing.ranks import Ranking
    from osdu_ingest.landing.saving import Interval

    assert job.platform
    end = triggered_at(run.context) if run.order.files else _interval(run)[1]
    dag_id, partition, folders = run.ti.dag_id, job.platform.settings.partition, run.config.folders
    ranking = Ranking(xcom.pull_period(run.ti, validate_task_id), end, bool(run.order.files))
    return Interval(dag_id, ranking, Ledger(folders.ledger(dag_id, partition), folders.all_reports(dag_id), partition))


def root_of(run: Run, landing_root: str | None) -> Path:
    if not (location := landing_root or run.config.landing_root):
        raise UsageError("No landing root is set. Set landing_root in the [osdu] section of Airflow's configuration.")
    return open_location(location)


def _interval(run: Run) -> tuple[datetime, datetime]:
    start, end = run.context.get("data_interval_start"), run.context.get("data_interval_end")
    if not start or not end or start == end:
        raise UsageError("This run has no data interval. Name files in the trigger, or give it a logical date.")
    return start, end
