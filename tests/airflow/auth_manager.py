"""Airflow 3's default auth manager knows no rights per DAG. This one keeps one user from one DAG."""

from airflow.api_fastapi.auth.managers.simple.simple_auth_manager import SimpleAuthManager


class PerDagAuthManager(SimpleAuthManager):
    def is_authorized_dag(self, *, user, details=None, **request):
        barred = user.username == "stranger" and details and details.id == "Osdu_ingest"
        return not barred and super().is_authorized_dag(user=user, details=details, **request)
