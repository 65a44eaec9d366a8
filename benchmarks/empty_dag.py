"""Five tasks that do nothing: what Airflow itself costs a run."""

from airflow.providers.common.compat.sdk import DAG, chain, task

with DAG("empty", schedule=None, is_paused_upon_creation=False):
    chain(*(task(task_id=f"task_{number}")(lambda: None)() for number in range(5)))
