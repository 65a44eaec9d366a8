"""Runs a DAG's operators one after another, as a scheduler would, with the package's own fixture."""

from contextlib import suppress
from datetime import UTC, datetime, timedelta
from pathlib import Path

from airflow.providers.common.compat.sdk import AirflowException, AirflowFailException, AirflowSkipException

from osdu_ingest.airflow import operators
from osdu_ingest.report.model import Report
from tests.airflow.payloads import CHECK, FINISH, PLAN, SAVE, START, VALIDATE, result

ENDINGS = (AirflowException, AirflowFailException, AirflowSkipException)


def start():
    return operators.OsduStartOperator(task_id=START)


def validate():
    return operators.OsduValidateOperator(task_id=VALIDATE)


def check():
    return operators.OsduCheckReferencesOperator(task_id=CHECK)


def save():
    return operators.OsduSaveOperator(task_id=SAVE)


def finish():
    return operators.OsduFinishOperator(task_id=FINISH)


def ingest(run_operator, conf, first=validate):
    """The last task's XCom."""
    run_operator.conf = conf
    return _to_the_end(run_operator, [start(), first(), check(), save()])


def land(run_operator, day=None, conf=None, days=1, **plan_arguments):
    """A run of the landing DAG, for the interval that starts on `day`. The last task's XCom."""
    validate_interval(run_operator, day, conf, days, **plan_arguments)
    later = [operators.OsduCheckSharesOperator(task_id=CHECK), operators.OsduSaveIntervalOperator(task_id=SAVE)]
    return _to_the_end(run_operator, later)


def validate_interval(run_operator, day=None, conf=None, days=1, maps=None, **plan_arguments):
    plan_arguments["table_patterns"] = list(maps or ())
    begins = day and datetime.fromisoformat(day).replace(tzinfo=UTC)
    run_operator.interval = begins and (begins, begins + timedelta(days=days))
    run_operator.run_id, run_operator.tasks = f"run-{day}", {}
    plan = run_operator(operators.OsduPlanLandingOperator(task_id=PLAN, **plan_arguments), conf or {})["return_value"]
    for share in plan:
        with suppress(*ENDINGS):
            task = operators.OsduValidateShareOperator(task_id=VALIDATE, share=share, maps=maps)
            run_operator(task, map_index=share["index"])


def report_of(last_xcom):
    return Report.read(Path(last_xcom["report"]))


def _to_the_end(run_operator, tasks):
    inherited = None
    for task in tasks:
        if inherited:
            run_operator.set_state(task.task_id, inherited)
            continue
        try:
            run_operator(task)
        except ENDINGS as ending:
            inherited = "skipped" if isinstance(ending, AirflowSkipException) else "upstream_failed"
    with suppress(AirflowFailException):
        run_operator(finish())
    results = ("saved_record_ids", "skipped_ids", "errors")
    return {key: result(value) if key in results else value for key, value in run_operator.xcom(FINISH).items()}
