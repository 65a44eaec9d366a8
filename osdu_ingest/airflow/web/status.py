"""A run's present state in plain words."""

from dataclasses import dataclass, field
from typing import Literal

from osdu_ingest.airflow import task_ids
from osdu_ingest.airflow.web.own_report import OwnReport, concluding_task, own_report
from osdu_ingest.airflow.web.run_facts import RunFacts
from osdu_ingest.airflow.web.steps import Step, step_of
from osdu_ingest.common.phrases import counted

Tone = Literal["neutral", "busy", "good", "warning", "bad"]
Verdict = tuple[Tone, str, list[str]]
"""A tone, a headline and the sentences under it."""


@dataclass(frozen=True)
class Status:
    """All that the tab shows about a run."""

    tone: Tone
    headline: str
    notes: list[str]
    has_ended: bool = True
    steps: list[Step] = field(default_factory=list)
    folders: list[str] = field(default_factory=list)
    report: OwnReport | None = None


def status_of(dag_id: str, run_id: str, run: RunFacts | None) -> Status:
    if not run:
        return Status("neutral", "Airflow has no such run", [f"The run “{run_id}” was deleted, or never existed."])
    steps = [step_of(dag_id, run_id, task, run) for task in run.tasks]
    report = own_report(dag_id, run_id, run)
    tone, headline, notes = _ended(run, steps, report) if run.has_ended else _under_way(run, steps)
    if report:
        notes += _notes_on(report, steps)
        tone = "warning" if report.fault and tone == "good" else tone
    elif run.was_cleared and not run.has_ended:
        notes.insert(0, "This run was cleared, so any report from before is out of date and is not shown.")
    return Status(tone, headline, notes, run.has_ended, steps, _folders(run), report)


def _under_way(run: RunFacts, steps: list[Step]) -> Verdict:
    again = " again" if run.was_cleared else ""
    running = [step for step in steps if step.task.state == "running"]
    unpause = "Unpause the DAG with the switch at the top of its page"
    if run.state == "queued":
        if run.dag_is_paused:
            return "warning", f"Queued{again}, because the DAG is paused", [f"{unpause}, and this run will start."]
        if others := run.other_runs_running:
            turn = f"This DAG is busy with {counted(others, 'other run')}, so this one may have to wait for its turn."
            return "neutral", f"Queued{again}", [turn]
        return "neutral", f"Queued{again}", ["Airflow's scheduler has not started this run yet."]
    paused = [f"{unpause}, and the remaining steps will run."] if run.dag_is_paused else []
    if running:
        notes = ["The DAG is paused, so no further step will start.", *paused] if paused else []
        return "busy", f"Running{again}: {running[0].title}", notes
    if paused:
        return "warning", "Waiting, because the DAG is paused", paused
    if any(step.task.state == "up_for_retry" for step in steps):
        return "warning", "Waiting for a retry", ["A step failed, and Airflow will try it again by itself."]
    awaited = "end the run" if all(step.task.has_ended for step in steps) else "start the next step"
    return "busy", f"Running{again}", [f"Waiting for Airflow to {awaited}."]


def _ended(run: RunFacts, steps: list[Step], report: OwnReport | None) -> Verdict:
    failed = run.state == "failed"
    notes = []
    if failed and not any(step.cause for step in steps):
        notes.append("No step failed. The run was marked as failed, or it ran out of time.")
    if report:
        headline = "Failed" if failed else "Finished"
        if report.fault:
            headline += f", {'and' if failed else 'but'} this server cannot see the report"
        return "bad" if failed else "good", headline, notes
    if failed:
        return "bad", "Failed before a report was written", notes
    if concluding_task(run):
        return "good", "Finished with nothing to load", ["The run found no files to load, so it wrote no report."]
    reason = "No step of this run wrote a report. The run may have been marked as successful or failed by hand."
    return "warning", "Finished without a report", [reason]


def _notes_on(report: OwnReport, steps: list[Step]) -> list[str]:
    if report.fault:
        said = report.author.xcom
        return [
            *([f"The run's summary: {said['summary']}"] if "summary" in said else []),
            f"The worker wrote the report to {said['report']}. {report.fault}",
            "Unless the report was deleted, set work_folder in the [osdu] section of Airflow's configuration to one "
            "folder that the workers and this server can all read.",
        ]
    order = [step.task for step in steps]
    return [
        f"The step “{step.title}” ran again after this report was written. Clear it with its downstream tasks to get "
        "a new report."
        for step in steps[: order.index(report.author)]
        if step.task.task_id != task_ids.START and _ran_after(step, report)
    ]


def _ran_after(step: Step, report: OwnReport) -> bool:
    started, author_ended = step.task.started, report.author.ended
    return bool(started and author_ended and started > author_ended and step.task.state in ("success", "failed"))


def _folders(run: RunFacts) -> list[str]:
    named = (task.xcom.get("folders") for task in run.tasks)
    return [str(name) for names in named if isinstance(names, list) for name in names]
