"""The `osdu` connection type."""

from typing import TYPE_CHECKING, Any

from airflow.providers.common.compat.sdk import AirflowNotFoundException, BaseHook, Connection, mask_secret

from osdu_ingest.airflow import incumbent, provider
from osdu_ingest.errors import IngestError, UsageError
from osdu_ingest.settings import AuthSettings, PlatformSettings

if TYPE_CHECKING:
    from osdu_ingest.platform.services import Platform
    from osdu_ingest.state.meter import Meter


class OsduHook(BaseHook):
    """Turns a connection into settings, and into clients of the platform's services."""

    conn_name_attr = "osdu_conn_id"
    default_conn_name = "osdu_default"
    conn_type = "osdu"
    hook_name = "OSDU"

    def __init__(self, osdu_conn_id: str = default_conn_name, defaults: dict[str, Any] | None = None) -> None:
        """`defaults` are fields of PlatformSettings, for those that the deployment does not set."""
        super().__init__()
        self.osdu_conn_id, self._defaults = osdu_conn_id, defaults or {}

    def settings(self, **overrides: Any) -> PlatformSettings:
        """Keywords are fields of PlatformSettings. Unless None, they replace the connection's values."""
        values = self._defaults | incumbent.tuning() | self._values()
        values |= {name: value for name, value in overrides.items() if value is not None}
        if "partition" not in values:
            raise UsageError(f"Neither the trigger nor the connection {self.osdu_conn_id} names a data partition.")
        return PlatformSettings.of(**values)

    def get_conn(self, meter: "Meter | None" = None, **overrides: Any) -> "Platform":
        """Use it in a `with` block. Airflow is told to mask each token and signed URL that it obtains."""
        from osdu_ingest.platform.services import Platform
        from osdu_ingest.state.meter import Meter

        return Platform(self.settings(**overrides), meter or Meter(), on_secret=mask_secret)

    def test_connection(self) -> tuple[bool, str]:
        try:
            with self.get_conn(retry_seconds=0, timeout_seconds=10) as platform:
                partition = platform.settings.partition
                platform.storage.read([platform.client.harmless_id], with_data=False)
        except IngestError as error:
            return False, str(error)
        return True, f"Storage accepts the credentials for the partition {partition}."

    def _values(self) -> dict[str, Any]:
        try:
            connection = self.get_connection(self.osdu_conn_id)
        except AirflowNotFoundException:
            inherited = incumbent.credentials() if self.osdu_conn_id == self.default_conn_name else None
            if not inherited:
                raise UsageError(
                    f"There is no connection {self.osdu_conn_id}. Add one of type osdu, "
                    "with the platform's URL as host and a token as password."
                ) from None
            return incumbent.addresses() | {"auth": AuthSettings.of(**inherited)}
        extra = {name: value for name, value in connection.extra_dejson.items() if value not in (None, "")}
        auth = {name: extra.pop(name) for name in AuthSettings.model_fields if name in extra}
        if "refresh_token" in auth:
            mask_secret(auth["refresh_token"])
        if connection.login:
            auth["client_id"] = connection.login
        if connection.password:
            auth["client_secret" if "token_url" in auth else "token"] = connection.password
        # The Variables never redirect a connection that has a host: its credentials may be for another platform.
        addresses = {"url": _url(connection)} if connection.host else incumbent.addresses()
        return addresses | extra | {"auth": AuthSettings.of(**auth)}

    # Airflow 2 builds the connection form from these two methods; Airflow 3 reads the provider's description.

    @classmethod
    def get_ui_field_behaviour(cls) -> dict[str, Any]:
        return {
            "hidden_fields": provider.HIDDEN_FIELDS,
            "relabeling": provider.LABELS,
            "placeholders": provider.PLACEHOLDERS,
        }

    @classmethod
    def get_connection_form_widgets(cls) -> dict[str, Any]:
        from flask_appbuilder.fieldwidgets import BS3PasswordFieldWidget, BS3TextFieldWidget
        from wtforms import StringField

        widgets = dict.fromkeys(provider.SECRET_FIELDS, BS3PasswordFieldWidget)
        return {
            name: StringField(label, description=text, widget=widgets.get(name, BS3TextFieldWidget)())
            for name, (label, _, text) in provider.CONNECTION_FIELDS.items()
        }


def _url(connection: Connection) -> str:
    """A connection that was written as a URI arrives with its scheme and port apart."""
    host = str(connection.host).rstrip("/")
    url = host if "://" in host else f"{connection.schema or 'https'}://{host}"
    return f"{url}:{connection.port}" if connection.port else url
