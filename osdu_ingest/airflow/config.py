"""The `[osdu]` section of Airflow's configuration."""

import os
from pathlib import Path
from typing import Self, cast
from urllib.parse import urlsplit

from airflow.providers.common.compat.sdk import conf
from pydantic import Field

from osdu_ingest.airflow.provider import OPTIONS, SECTION
from osdu_ingest.common.locations import locate
from osdu_ingest.errors import UsageError
from osdu_ingest.settings import Settings
from osdu_ingest.state.run_folders import RunFolders

_AZURE_SCHEMES = ("abfs", "abfss", "az", "wasb", "wasbs")
_OFF = ("off", "false", "no", "none", "0")


class Config(Settings):
    """The settings of one Airflow deployment."""

    work_folder: str
    keep_work_days: float = Field(gt=0)
    history: str
    landing_root: str
    allow_rejections: bool
    xcom_ids: int = Field(ge=0)

    @classmethod
    def read(cls) -> Self:
        return cls.of(**{name: conf.get(SECTION, name, fallback=default) for name, (_, default, _) in OPTIONS.items()})

    @property
    def folders(self) -> RunFolders:
        home = Path(os.environ.get("AIRFLOW_HOME", "~/airflow")).expanduser()
        return RunFolders(open_location(self.work_folder) if self.work_folder else home / "osdu-ingest")

    @property
    def history_root(self) -> Path | None:
        if self.history.lower() in _OFF:
            return None
        if not self.history:
            return self.folders.history
        if "://" not in self.history and not os.path.isabs(self.history):  # each worker would have its own
            raise UsageError(f"The setting [osdu] history must be an absolute path, a URL or off, not {self.history}.")
        return open_location(self.history)


def open_location(location: str) -> Path:
    """As everywhere in Airflow, `scheme://conn_id@bucket/path` takes its credentials from that connection.

    Azure's own form, `abfss://container@account.dfs.core.windows.net/path`, names no connection.
    """
    scheme, authority = urlsplit(location)[:2]
    _, at, host = authority.rpartition("@")
    if not at or (scheme in _AZURE_SCHEMES and "." in host):  # a container's name has no dot
        return locate(location)
    from airflow.providers.common.compat.sdk import ObjectStoragePath

    return locate(cast(Path, ObjectStoragePath(location)))
