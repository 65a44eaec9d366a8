"""Airflow DAGs whose runs stay in a state for as long as a test of the tab needs them to."""

from datetime import timedelta

from airflow.providers.common.compat.sdk import DAG, BaseOperator

from osdu_ingest.airflow.dags import ingest_dag
from osdu_ingest.airflow.links import TAG

tab = ingest_dag("tab", default_args={"retry_delay": timedelta(hours=1)})
tab_patient = ingest_dag("tab_patient", osdu_conn_id="patient")


class Crashes(BaseOperator):
    def execute(self, context):
        context["ti"].xcom_push(key="folders", value=["<img src=x>", *(f"folder-{number}" for number in range(11))])
        raise RuntimeError


with DAG("tab_own", schedule=None, is_paused_upon_creation=False, tags=[TAG]) as tab_own:
    Crashes(task_id="our_own_task")
