"""The Airflow DAGs for the landing root: one loads each day's folder, one loads chosen files, and one rehearses."""

from osdu_ingest.airflow.dags import landing_dags

dag, by_hand, rehearsal = landing_dags("Osdu_ingest_landing", period="day")
