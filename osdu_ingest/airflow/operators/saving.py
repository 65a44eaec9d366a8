"""The operator that stores a load."""

from collections.abc import Sequence
from copy import copy
from typing import TYPE_CHECKING

from osdu_ingest.airflow import xcom
from osdu_ingest.airflow.attempts import note_earlier_attempts
from osdu_ingest.airflow.operators.base import LoadFailed, raise_outage
from osdu_ingest.airflow.operators.reporting import publish_load
from osdu_ingest.airflow.operators.stages import LaterStageOperator
from osdu_ingest.airflow.operators.validating import OsduValidateOperator
from osdu_ingest.airflow.run import Run
from osdu_ingest.errors import UsageError
from osdu_ingest.landing.markers import is_marker
from osdu_ingest.state.load import Load, State
from osdu_ingest.state.run_folders import REPORT
from osdu_ingest.state.second_try import SecondTry
from osdu_ingest.state.stages import Stage

if TYPE_CHECKING:
    from osdu_ingest.report.model import Route
    from osdu_ingest.stages.pipeline import Job

_FILES_NAMED = 10


class OsduSaveOperator(LaterStageOperator):
    """Stores what is sound and differs. If any stage rejected something, it then fails without a retry.

    The earlier tasks succeed in that case, so Airflow's "Only failed tasks" does not clear them. When this task runs
    again after such a failure, it therefore reads and checks the input anew by itself.
    """

    stage = Stage.SAVE

    def parts(self, run: Run) -> list[str]:
        from osdu_ingest.stages.pipeline import run_stage

        second_try = SecondTry(run.work, super().parts(run))
        if not (second_try.is_due or _left_something_undone(run, second_try.parts)):
            return second_try.parts
        self.log.info("The last attempt left something undone, so the input is read and checked again.")
        parts = self._present_parts(run) or second_try.parts
        second_try.note(parts)
        with self.job(run, parts, xcom.pull_partition(run.ti, self.validate_task_id)) as job:
            raise_outage(run_stage(Stage.CHECK, parts, job))
        return parts

    def validate_again(self, run: Run) -> Load | None:
        """None if only another task knows how to read the input."""
        task = self.dag.get_task(self.validate_task_id) if self.get_dag() else None
        if not isinstance(task, OsduValidateOperator):
            return None
        task = copy(task)
        task.render_template_fields(run.context)
        return task.validate(run)

    def run_stage(self, run: Run, parts: list[str], job: "Job") -> Load:
        load = self.save(run, parts, job)
        note_earlier_attempts(load, job)
        return load

    def save(self, run: Run, parts: list[str], job: "Job") -> Load:
        return super().run_stage(run, parts, job)

    def _present_parts(self, run: Run) -> list[str] | None:
        try:
            load = self.validate_again(run)
        except UsageError as error:
            raise UsageError(
                f"The input cannot be read again. {error} To go on with the input as it was first read, "
                f"clear {Stage.CHECK.task_id} with its downstream tasks."
            ) from None
        if load:
            raise_outage(load)
        return load.parts if load else None

    def push_lists(self, run: Run, lists: xcom.Lists, load: Load, before: State | None) -> None:
        super().push_lists(run, lists, load, before)
        run.push(record_ids=lists.stored())
        run.push_history_run(load.state.run)

    def conclude(self, run: Run, load: Load, before: State | None = None) -> None:
        if (run.reports / REPORT).exists():  # this task may have been cleared without the one that reports
            publish_load(self, run, load)
            run.push_report()
        super().conclude(run, load, before)
        fail_unless_loaded(run, load)


def fail_unless_loaded(run: Run, load: Load, route: "Route" = "dag") -> None:
    state, status = load.state, load.status()
    if status == "no-input":
        unread = [note.source for note in state.files if note.finding or not is_marker(note.source)]
        if unread or run.order.files:  # an interval may well have nothing to load
            raise LoadFailed(f"No input was readable{_listed(unread)}. The report says why.")
    if status == "rejections" and not run.allows_rejections:
        from osdu_ingest.report.build import build_report
        from osdu_ingest.report.sentences import status as status_text

        title, detail = status_text(build_report(load).model_copy(update={"route": route}))
        raise LoadFailed(f"{title}. {detail} The report has the causes.")


def _left_something_undone(run: Run, parts: Sequence[str]) -> bool:
    if run.work.latest_stage(parts) is not Stage.SAVE:
        return False
    state = run.work.read_state(parts, Stage.SAVE)
    return state.has_faults or not state.inputs


def _listed(names: Sequence[str]) -> str:
    more = f" and {len(names) - _FILES_NAMED:,} more" if len(names) > _FILES_NAMED else ""
    return f": {', '.join(names[:_FILES_NAMED])}{more}" if names else ""
