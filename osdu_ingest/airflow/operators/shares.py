"""The operators that validate a landing run's shares side by side, and then check them as one load."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from airflow.providers.common.compat.sdk import AirflowSkipException

from osdu_ingest.airflow import xcom
from osdu_ingest.airflow.operators.base import require_success
from osdu_ingest.airflow.operators.landed import (
    root_of,
    with_maps_of,
)
from osdu_ingest.airflow.operators.stages import OsduCheckReferencesOperator
from osdu_ingest.airflow.operators.validating import OsduValidateOperator
from osdu_ingest.airflow.run import Run
from osdu_ingest.inputs.data_folder import DataFolder
from osdu_ingest.inputs.sources import Source
from osdu_ingest.landing.maps import Maps
from osdu_ingest.landing.shares import Share, read_share
from osdu_ingest.state.load import Load

if TYPE_CHECKING:
    from osdu_ingest.platform.services import Platform
    from osdu_ingest.stages.pipeline import Job

SHARE_NAME = "{{ osdu_share }}"  # for the `map_index_template` of the validating tasks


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
        folders = self.share.get("folders", "this run's folders")
        number, count = self.share["index"] + 1, self.share["count"]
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
