"""The first and the last task of a run, which keep the Workflow service informed."""

from contextlib import suppress
from typing import TYPE_CHECKING, Any

from osdu_ingest.airflow import xcom
from osdu_ingest.airflow.links import RejectedLink, ReportLink
from osdu_ingest.airflow.operators.base import LoadFailed, OsduOperator
from osdu_ingest.airflow.operators.reporting import publish_load
from osdu_ingest.airflow.operators.stages import StageOperator
from osdu_ingest.airflow.run import Run
from osdu_ingest.airflow.versions import TaskState, for_latest_info
from osdu_ingest.common.phrases import printable
from osdu_ingest.errors import IngestError, UsageError
from osdu_ingest.records.findings import shortened
from osdu_ingest.state.load import Load
from osdu_ingest.state.second_try import SecondTry
from osdu_ingest.state.stages import Stage

if TYPE_CHECKING:
    from osdu_ingest.platform.workflow import Status


class _StatusOperator(OsduOperator):
    def send(self, run: Run, status: "Status") -> None:
        caller = run.caller
        if caller.workflow_name and caller.run_id:
            # As the service account: a user who may not be impersonated must still learn that the run failed.
            with self.connect(run, as_user=False) as platform:
                platform.workflow.set_status(caller.workflow_name, caller.run_id, status)


class OsduStartOperator(_StatusOperator):
    """Tells the Workflow service that the run has started, if that service triggered it."""

    def carry_out(self, run: Run) -> None:
        self.send(run, "running")


class OsduFinishOperator(_StatusOperator):
    """Writes the report and sends the final status. It fails if any task before it did, and with it the DAG run.

    :param validate_task_id: The id of the task that validates.
    """

    operator_extra_links = (ReportLink(), RejectedLink())

    def __init__(self, *, validate_task_id: str = Stage.VALIDATE.task_id, **kwargs: Any) -> None:
        super().__init__(**{**kwargs, "trigger_rule": "all_done"})
        self.validate_task_id = validate_task_id

    @property
    def _task_ids(self) -> dict[Stage, str]:
        upstream = [task for task in self.get_flat_relatives(upstream=True) if isinstance(task, StageOperator)]
        usual = {stage: stage.task_id for stage in Stage}
        return usual | {task.stage: task.task_id for task in upstream} | {Stage.VALIDATE: self.validate_task_id}

    def carry_out(self, run: Run) -> None:
        upstream = {*self._task_ids.values(), *self.get_flat_relative_ids(upstream=True)}
        states = run.states(upstream)
        errors = _errors(run, states)
        try:
            summary = self._report(run, states, errors)
        except UsageError as error:
            summary, errors[self.task_id] = "No report.", printable(str(error))
        except Exception:
            # A final status cannot be taken back, so it waits while a retry may yet succeed.
            if run.ti.try_number > run.ti.max_tries:
                with suppress(IngestError):
                    self.send(run, "failed")
            raise
        summary = shortened(" ".join([summary, *(f"{task}: {error}" for task, error in errors.items())]))
        _push_results(run, errors=errors)
        run.push(summary=summary)
        self.send(run, "failed" if errors else "finished")
        try:
            run.config.folders.expire(run.config.keep_work_days)
        except Exception as error:  # the status is sent, and the run must agree with it
            self.log.warning("Old work files could not be removed: %s", error)
        if errors:
            raise LoadFailed(summary)

    def note_failure(self, run: Run, message: str) -> None:
        """This task's `errors` are those of the whole run."""

    def _report(self, run: Run, states: list[TaskState], errors: dict[str, str]) -> str:
        from osdu_ingest.airflow.summary import announce
        from osdu_ingest.report.publish import withdraw

        # A task that did not run this time still has the XCom of an earlier attempt.
        validation = {each.state for each in states if each.task_id == self.validate_task_id}
        not_run = not validation.isdisjoint(("skipped", "upstream_failed"))
        parts = None if not_run else xcom.pull_parts(run.ti, self.validate_task_id)
        if not parts:
            if not errors and not not_run:
                xcom.require_parts(run.ti, self.validate_task_id)
            withdraw(run.reports)
            _push_results(run, saved_record_ids={}, skipped_ids={})
            folders = validation == {"skipped"} and xcom.pull_plan(run.ti, self.validate_task_id).get("folders")
            return f"Nothing was loaded, since no file has landed in {folders}." if folders else "Nothing was loaded."
        load = run.work.read_latest(SecondTry(run.work, parts).parts)
        report = publish_load(self, run, load)
        self._push_lists(run, load)
        if report.status == "unfinished" and not errors:
            errors[self.task_id] = (
                f"Some records are not known to be stored. Clear {self._task_ids[Stage.CHECK]} and what follows it."
            )
        return announce(run, report, self.log)

    def _push_lists(self, run: Run, load: Load) -> None:
        lists, reached = xcom.Lists(load, run.config.xcom_ids), run.work.latest_stage(load.parts)
        skipped, before = {}, None
        for stage, task_id in self._task_ids.items():
            state = load.state if stage == reached else run.work.read_state(load.parts, stage)
            if rejected := lists.skipped(state, before):
                skipped[task_id] = rejected
            if stage == reached:
                break
            before = state
        stored = lists.stored()
        _push_results(run, saved_record_ids={self._task_ids[Stage.SAVE]: stored} if stored else {}, skipped_ids=skipped)
        run.push_omitted(lists)


def _push_results(run: Run, **values: Any) -> None:
    run.push(**{key: for_latest_info(value) if run.by_workflow else value for key, value in values.items()})


def _errors(run: Run, states: list[TaskState]) -> dict[str, str]:
    errors = {}
    for task_id, map_index, state in states:
        if state == "failed" and not run.ti.xcom_pull(task_ids=task_id, key=xcom.BLOCKED, map_indexes=map_index):
            said = run.ti.xcom_pull(task_ids=task_id, key="errors", map_indexes=map_index)
            errors[task_id if map_index < 0 else f"{task_id}[{map_index}]"] = str(said or "Failed; see its log.")
    return errors or {each.task_id: "Did not run." for each in states if each.state in ("failed", "upstream_failed")}
