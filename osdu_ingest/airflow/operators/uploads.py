"""The operators that a landing DAG gains with `upload_files`."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, Any

from osdu_ingest.airflow import xcom
from osdu_ingest.airflow.operators.base import OsduOperator, require_success
from osdu_ingest.airflow.operators.intervals import OsduSaveIntervalOperator, interval_of
from osdu_ingest.airflow.operators.landed import root_of
from osdu_ingest.airflow.operators.planning import MAX_SHARES
from osdu_ingest.airflow.run import Run
from osdu_ingest.common.phrases import counted
from osdu_ingest.state.load import Load
from osdu_ingest.state.stages import Stage

if TYPE_CHECKING:
    from osdu_ingest.stages.pipeline import Job
    from osdu_ingest.stages.upload.parcels import UploadShare

BYTES_PER_UPLOAD_SHARE = 4 * 2**30  # keeps one task's connections busy for several times as long as it takes to start


class OsduPlanUploadsOperator(OsduOperator):
    """Finds the datasets whose files the platform lacks, and returns shares to map uploading over.

    :param max_shares: The most tasks that upload side by side.
    :param bytes_per_share: How many bytes make one more of them worth starting. Each file adds 1 MB to its size.
    :param validate_task_id: The id of the task that validates.
    """

    def __init__(
        self,
        *,
        max_shares: int = MAX_SHARES,
        bytes_per_share: int = BYTES_PER_UPLOAD_SHARE,
        validate_task_id: str = Stage.VALIDATE.task_id,
        **kwargs: Any,
    ) -> None:
        super().__init__(**kwargs)
        if min(max_shares, bytes_per_share) < 1:
            raise ValueError("max_shares and the bytes of an upload's share must be at least 1")
        self.max_shares, self.bytes_per_share, self.validate_task_id = max_shares, bytes_per_share, validate_task_id

    def carry_out(self, run: Run) -> list["UploadShare"]:
        from osdu_ingest.landing.uploading import plan_uploads
        from osdu_ingest.stages.upload.parcels import share_out, total_bytes

        parts = xcom.require_parts(run.ti, self.validate_task_id)
        with self.job(run, parts, xcom.pull_partition(run.ti, self.validate_task_id)) as job:
            parcels = plan_uploads(parts, job, interval_of(run, job, self.validate_task_id))
        shares = share_out(run.work, parcels, self.max_shares, self.bytes_per_share)
        datasets, size = counted(len(parcels), "dataset"), counted(total_bytes(parcels), "byte")
        self.log.info("The files of %s, %s, are to be sent in %s.", datasets, size, counted(len(shares), "share"))
        return shares


class OsduUploadOperator(OsduOperator):
    """Sends one share's files to the platform's staging area. A retry skips those that have arrived.

    :param share: One item of the plan's result.
    :param landing_root: The same as that of the landing's plan. (templated)
    :param validate_task_id: The id of the task that validates.
    """

    template_fields: Sequence[str] = (*OsduOperator.template_fields, "landing_root")

    def __init__(
        self,
        *,
        share: "UploadShare",
        landing_root: str | None = None,
        validate_task_id: str = Stage.VALIDATE.task_id,
        **kwargs: Any,
    ) -> None:
        super().__init__(**kwargs)
        self.share, self.landing_root, self.validate_task_id = share, landing_root, validate_task_id

    def carry_out(self, run: Run) -> None:
        from osdu_ingest.landing.uploading import upload
        from osdu_ingest.stages.upload.parcels import read_parcels, total_bytes

        xcom.push_part(run.ti, None, None, self.share)
        sent = []
        if self.share["datasets"]:
            parts, parcels = xcom.require_parts(run.ti, self.validate_task_id), read_parcels(run.work, self.share)
            with self.job(run, parts, xcom.pull_partition(run.ti, self.validate_task_id)) as job:
                job.files = root_of(run, self.landing_root)
                sent = upload(parcels, parts, job, interval_of(run, job, self.validate_task_id))
        run.push(uploaded={"datasets": len(sent), "bytes": total_bytes(sent)})
        self.log.info("Sent the files of %s, %s.", counted(len(sent), "dataset"), counted(total_bytes(sent), "byte"))


class OsduSaveUploadedOperator(OsduSaveIntervalOperator):
    """Saves an interval and registers its files. However the uploading tasks ended, it sends what they have left.

    :param check_task_id: The id of the task that checks references.
    """

    def __init__(self, *, check_task_id: str = Stage.CHECK.task_id, **kwargs: Any) -> None:
        # Under the usual rule, Airflow 2 waits for ever once a cleared run has fewer mapped tasks than before.
        super().__init__(**{**kwargs, "trigger_rule": "all_done"})
        self.check_task_id = check_task_id

    def carry_out(self, run: Run) -> None:
        require_success(run, self.check_task_id)
        super().carry_out(run)

    def save(self, run: Run, parts: list[str], job: "Job") -> Load:
        from osdu_ingest.landing.uploading import save_with_staged

        job = replace(job, files=root_of(run, self.landing_root))
        return save_with_staged(parts, job, partial(super().save, run, parts))
