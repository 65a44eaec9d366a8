"""The `osdu` connection type."""

from typing import TYPE_CHECKING, Any

from airflow.providers.common.compat.sdk import AirflowNotFoundException, BaseHook, mask_secret

from osdu_ingest.airflow import incumbent, provider
from osdu_ingest.airflow.connection import FIELD, WrongConnection, values_of, word_fault
from osdu_ingest.errors import IngestError, InvalidSettings, UsageError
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
        own, given = self._values(), {name: value for name, value in overrides.items() if value is not None}
        values = self._defaults | incumbent.tuning() | own | given
        if "partition" not in values:
            advice = f"Fill in {FIELD['partition']}. Without it, only a run whose trigger names a data partition works."
            raise WrongConnection(self.osdu_conn_id, advice)
        try:
            return PlatformSettings.of(**values)
        except InvalidSettings as error:
            if faults := [fault for fault in error.faults if fault[0] and fault[0][0] in own.keys() - given.keys()]:
                raise WrongConnection(self.osdu_conn_id, " ".join(word_fault(*fault) for fault in faults)) from None
            raise

    def get_conn(self, meter: "Meter | None" = None, **overrides: Any) -> "Platform":
        """Use it in a `with` block. Airflow is told to mask each token and signed URL that it obtains."""
        from osdu_ingest.platform.services import Platform
        from osdu_ingest.state.meter import Meter

        return Platform(self.settings(**overrides), meter or Meter(), on_secret=mask_secret)

    def test_connection(self) -> tuple[bool, str]:
        from osdu_ingest.airflow.connection_check import check_connection

        try:
            return True, check_connection(self.settings())
        except IngestError as error:
            # Airflow tests a copy of the connection under a random id, and Airflow 2 shows a failure like a success.
            return False, f"The test failed. {error.advice if isinstance(error, WrongConnection) else error}"

    def _values(self) -> dict[str, Any]:
        try:
            connection = self.get_connection(self.osdu_conn_id)
        except AirflowNotFoundException:
            inherited = incumbent.credentials() if self.osdu_conn_id == self.default_conn_name else None
            if not inherited:
                raise UsageError(
                    f"There is no connection {self.osdu_conn_id}. Add one of the type OSDU under Admin, Connections, "
                    f"and fill in at least {FIELD['url']} and {FIELD['token']}."
                ) from None
            return incumbent.addresses() | {"auth": AuthSettings.of(**inherited)}
        return values_of(connection)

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
