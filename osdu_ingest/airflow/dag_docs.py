"""The Markdown that each DAG shows on its docs page in Airflow."""

from datetime import date

from osdu_ingest.landing.periods import PERIODS, PeriodName

_RESULT = """
### The result

Open the run's **OSDU report** tab, or the link of that name on its last task. The report gives the outcome of every
record, and offers the rejected ones for download.
"""
_REPAIR = """
### If the run fails

A run fails if a record is rejected, although it stores the records that are sound. Mend the cause that the report
gives. Then choose **Clear** on the run, with **Clear only failed tasks**. The input is read and checked again, and
nothing is stored twice.
"""


def ingest(by_reference: bool) -> str:
    given = "the id of the dataset whose file is the manifest" if by_reference else "the manifest as JSON"
    return f"""
## Load a manifest into OSDU

Choose **Trigger** and fill in {given}. Switch **Dry run** on to see first what would happen.
OSDU's Workflow service can start this DAG too.

Each record is checked against its schema, its references are looked up, and it is stored if it differs from what the
platform has.
{_RESULT}{_REPAIR}"""


def scheduled(period: PeriodName, companions: tuple[str, str] | None = None) -> str:
    others = (
        "To see first what a backfill would do, run `{}`. To choose files or options for one load, run `{}`."
        if companions
        else "To rehearse a backfill, or to choose files in a form, define this DAG with `landing_dags`."
    )
    longer = f" A {period} loads only if its first day is among the dates, and the folders of its days load with it."
    longer = "" if period == "day" else longer
    return f"""
## Load each {period}'s landing folder into OSDU

Once a {period} has ended in UTC, its run loads the folder of that {period} under the landing root, such as
`{_example(period)}`. **Every run of this DAG writes to the platform**, and unpausing it starts the latest
{period}'s run. {others.format(*companions or ())}

### Loading earlier folders

Choose **Trigger**, then **Backfill**, and pick the first and the last date. Leave the times as the form sets them, and
keep **Max Active Runs** at 1, so that the oldest folder loads first. Loading a folder again never reverts what a later
one has stored.{longer}
Airflow drops a **Configuration JSON** in that form unless you also tick **Override parameters**.

### Which folder a run loads

A single run loads the folder of its logical date in Airflow's default time zone, which may not be your browser's.
Airflow names a run after the moment when it is due. The folder that it loads is on its report's tab.
{_RESULT}{_REPAIR}"""


def by_hand(period: PeriodName) -> str:
    return f"""
## Load chosen landing folders or files into OSDU

Choose **Trigger** and name what to load, such as `{_example(period)}` or `{_example(period)}/wells.json`. All of it is
one load. Switch **Dry run** on to see first what would happen.

Loading a dated folder again never reverts what a later one has stored.
{_RESULT}{_REPAIR}"""


def rehearsal(period: PeriodName, scheduled_dag_id: str) -> str:
    return f"""
## Rehearse a backfill of `{scheduled_dag_id}`

Choose **Trigger** and pick the first and the last day. The run goes through each {period}'s folder in order, and each
{period} sees what the earlier ones would have stored. **This DAG cannot write to the platform.**

The run fails if the backfill would. It cannot foresee that Storage refuses a write, for example for lack of rights.
Correct any rejected records in their folders, which the backfill reads.
{_RESULT}"""


def undo() -> str:
    return f"""
## Take a load back

Choose **Trigger** and fill in the id that the load's report gives. Switch **Dry run** on to see first what would
happen.

Records that the load created are deleted, and those that it changed or deleted are restored. A record that somebody has
changed since is left as it is, and the run then fails after it has undone the others.
{_RESULT.replace(", and offers the rejected ones for download", "")}"""


def _example(period: PeriodName) -> str:
    return PERIODS[period].folder_name(date(2026, 7, 1))
