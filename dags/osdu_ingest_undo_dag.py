"""The Airflow DAG Osdu_ingest_undo: takes back the run that its trigger names."""

from osdu_ingest.airflow.dags import undo_dag

dag = undo_dag("Osdu_ingest_undo")
