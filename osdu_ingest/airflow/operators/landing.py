"""The operators that load a landing folder, one data interval at a time."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from airflow.providers.common.compat.sdk import AirflowSkipException

from osdu_ingest.airflow import xcom
from osdu_ingest.airflow.operators.base import LoadFailed, OsduOperator
from osdu_ingest.airflow.operators.landed import (
    Deliveries,
    data_interval,
    has_landed,
    names_to_load,
    root_of,
    with_maps_of,
)
from osdu_ingest.airflow.operators.saving import OsduSaveOperator
from osdu_ingest.airflow.operators.stages import OsduCheckReferencesOperator
from osdu_ingest.airflow.operators.validating import OsduValidateOperator, load_options
from osdu_ingest.airflow.run import Run
from osdu_ingest.airflow.turns import turn_to_save
from osdu_ingest.airflow.versions import note_on_run, triggered_at
from osdu_ingest.common.phrases import counted, printable
from osdu_ingest.errors import UsageError
from osdu_ingest.inputs.data_folder import DataFolder
from osdu_ingest.inputs.division import divide
from osdu_ingest.inputs.sources import Source
from osdu_ingest.landing.data_folders import data_folders
from osdu_ingest.landing.maps import Maps, find_landed
from osdu_ingest.landing.periods import PERIODS, PeriodName
from osdu_ingest.landing.shares import Share, read_share, write_plan
from osdu_ingest.state.load import Load

if TYPE_CHECKING:
    from osdu_ingest.landing.saving import Interval
    from osdu_ingest.platform.services import Platform
    from osdu_ingest.stages.pipeline import Job

SHARE_NAME = "{{ osdu_share }}"  # for the `map_index_template` of the validating tasks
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
        run.push(folders=[printable(folder) for folder in folders])
        name = printable(folders[0])[:_LONGEST_NAME] + f" and {len(folders) - 1:,} more" * (len(folders) > 1)
        note_on_run(run.context, "Loads ", name)
        return name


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
        return with_maps_of(self, sources, self.maps or {})

    def data_folder(self, run: Run) -> DataFolder | None:
        folders = self.share.get("data_folders")
        return DataFolder(root_of(run, self.landing_root), folders) if folders else None

    def carry_out(self, run: Run) -> None:
        folders, number, count = self.share["folders"], self.share["index"] + 1, self.share["count"]
        run.context["osdu_share"] = f"{folders}, part {number} of {count}" if count > 1 else folders
        if not self.share["files"]:
            xcom.push_part(run.ti, None, None, self.share)
            raise AirflowSkipException(f"No file has landed in {folders}.")
        super().carry_out(run)


class OsduCheckSharesOperator(OsduCheckReferencesOperator):
    """Checks references across all shares, once each of them is validated.

    :param landing_root: The same as the plan's. (templated)
    """

    template_fields: Sequence[str] = (*OsduCheckReferencesOperator.template_fields, "landing_root")

    def __init__(self, *, landing_root: str | None = None, **kwargs: Any) -> None:
        # Under the usual rule, Airflow 2 waits for ever once a cleared run has fewer mapped tasks than before.
        super().__init__(**{**kwargs, "trigger_rule": "all_done"})
        self.landing_root = landing_root

    def carry_out(self, run: Run) -> None:
        require_success(run, self.validate_task_id)
        super().carry_out(run)

    def run_stage(self, run: Run, parts: list[str], job: "Job") -> Load:
        from osdu_ingest.stages.validate.data_sources import drop_notes_on_data

        if len(parts) > 1 and "data_folders" in xcom.pull_plan(run.ti, self.validate_task_id):
            drop_notes_on_data(run.work, parts, root_of(run, self.landing_root), run.order.files or ())
        return super().run_stage(run, parts, job)


class OsduSaveIntervalOperator(OsduSaveOperator):
    """Saves, but leaves alone what a later interval stored. A dated folder always ranks as its interval.

    :param landing_root: The same as the plan's. (templated)
    :param deliveries: How to read the folders again when this task is cleared after rejections.
    """

    template_fields: Sequence[str] = (*OsduSaveOperator.template_fields, "landing_root")

    def __init__(self, *, landing_root: str | None = None, deliveries: Deliveries | None = None, **kwargs: Any) -> None:
        # A backfill's own limit on active runs replaces the DAG's, and an interval must see all earlier claims.
        super().__init__(**{**kwargs, "max_active_tis_per_dag": 1})
        self.landing_root, self.deliveries = landing_root, deliveries

    def validate_again(self, run: Run) -> Load | None:
        if not self.deliveries:
            return None
        names = names_to_load(run, root_of(run, self.landing_root), self.deliveries.period)
        with self.connect(run, partition=xcom.pull_partition(run.ti, self.validate_task_id)) as platform:
            if load := self.deliveries.validate(self, run, platform, names, load_options(run)):
                return load
        raise UsageError("Its folders have no files now.")

    def carry_out(self, run: Run) -> None:
        scope = xcom.pull_plan(run.ti, self.validate_task_id).get("scope", run.ti.dag_id)
        with turn_to_save(run, scope, self.log):
            super().carry_out(run)

    def run_stage(self, run: Run, parts: list[str], job: "Job") -> Load:
        from osdu_ingest.landing.saving import save_interval

        if not job.history:
            self.log.warning("The history is off, so this run may revert what later intervals have stored.")
        return save_interval(parts, job, interval_of(run, job, self.validate_task_id))


def require_success(run: Run, task_id: str) -> None:
    """For a task that starts however that one ended. Unlike a skipped task, a failed one is cleared along with it."""
    states = {each.state for each in run.states([task_id])}
    if states == {"skipped"}:
        raise AirflowSkipException("There is nothing to load.")
    if states != {"success"}:
        run.push(**{xcom.BLOCKED: True})
        raise LoadFailed(f"This task did nothing, since {task_id} did not succeed.")


def interval_of(run: Run, job: "Job", validate_task_id: str) -> "Interval":
    from osdu_ingest.landing.ranks import Ranking
    from osdu_ingest.landing.saving import Interval

    assert job.platform
    plan = xcom.pull_plan(run.ti, validate_task_id)
    end = triggered_at(run.context) if run.order.files else data_interval(run)[1]
    ranking = Ranking(plan["period"], end, bool(run.order.files))
    return Interval.of(plan.get("scope", run.ti.dag_id), ranking, run.config.folders, job.platform.settings.partition)
