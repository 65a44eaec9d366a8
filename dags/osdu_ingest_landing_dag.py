"""The Airflow DAG Osdu_ingest_landing: loads each day's folder under the landing root."""

from osdu_ingest.airflow.dags import landing_dag

dag = landing_dag("Osdu_ingest_landing", period="day")
