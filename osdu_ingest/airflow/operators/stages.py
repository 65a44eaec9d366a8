"""What the operators of the stages share."""

from typing import TYPE_CHECKING, Any, ClassVar

from osdu_ingest.airflow import xcom
from osdu_ingest.airflow.operators.base import OsduOperator, raise_outage
from osdu_ingest.airflow.run import Run
from osdu_ingest.state.load import Load, State
from osdu_ingest.state.second_try import SecondTry
from osdu_ingest.state.stages import Stage

if TYPE_CHECKING:
    from osdu_ingest.stages.pipeline import Job


class StageOperator(OsduOperator):
    """Runs one stage, and lists in XCom what it rejected."""

    stage: ClassVar[Stage]

    def push_lists(self, run: Run, lists: xcom.Lists, load: Load, before: State | None) -> None:
        run.push(skipped_ids=lists.skipped(load.state, before))

    def conclude(self, run: Run, load: Load, before: State | None = None) -> None:
        lists = xcom.Lists(load, run.config.xcom_ids)
        self.push_lists(run, lists, load, before)
        run.push_omitted(lists)
        self.log.info("After this stage: %s.", tally(load))
        raise_outage(load)


class LaterStageOperator(StageOperator):
    """Runs a stage on what the validating task left in the work folder.

    :param validate_task_id: That task's id.
    """

    def __init__(self, *, validate_task_id: str = Stage.VALIDATE.task_id, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.validate_task_id = validate_task_id

    def run_stage(self, run: Run, parts: list[str], job: "Job") -> Load:
        from osdu_ingest.stages.pipeline import run_stage

        return run_stage(self.stage, parts, job)

    def parts(self, run: Run) -> list[str]:
        return xcom.require_parts(run.ti, self.validate_task_id)

    def carry_out(self, run: Run) -> None:
        parts = self.parts(run)
        with self.job(run, parts, xcom.pull_partition(run.ti, self.validate_task_id)) as job:
            load = self.run_stage(run, parts, job)
        self.conclude(run, load, run.work.read_state(parts, self.stage.earlier[-1]))


class OsduCheckReferencesOperator(LaterStageOperator):
    """Treats all that was validated as one load, and rejects records whose references or legal tags do not hold."""

    stage = Stage.CHECK

    def parts(self, run: Run) -> list[str]:
        parts = super().parts(run)
        SecondTry(run.work, parts).cancel()
        return parts


def tally(load: Load) -> str:
    return ", ".join(f"{count:,} {outcome}" for outcome, count in load.counts().items() if count) or "no records"
