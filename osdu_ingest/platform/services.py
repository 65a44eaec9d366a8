"""The platform's services behind one connection."""

from collections.abc import Callable
from typing import Self

from osdu_ingest.platform.client import Client
from osdu_ingest.platform.datasets import Datasets
from osdu_ingest.platform.legal import Legal
from osdu_ingest.platform.schema import SchemaService
from osdu_ingest.platform.search import Search
from osdu_ingest.platform.storage import Storage
from osdu_ingest.platform.uploads import Uploads
from osdu_ingest.platform.workflow import Workflow
from osdu_ingest.settings import PlatformSettings
from osdu_ingest.state.meter import Meter


class Platform:
    """Leaving its `with` block stops whatever calls are still being retried.

    `on_secret` is told each token and a manifest's signed URL, so that a host such as Airflow can mask them too.
    The URLs of data files are too many for that, so only our own redaction covers them.
    """

    def __init__(
        self, settings: PlatformSettings, meter: Meter, on_secret: Callable[[str], None] = lambda _: None
    ) -> None:
        self.settings = settings
        self.client = Client(settings, meter, on_secret)
        self.schemas = SchemaService(self.client)
        self.search = Search(self.client)
        self.storage = Storage(self.client)
        self.legal = Legal(self.client)
        self.datasets = Datasets(self.client)
        self.uploads = Uploads(self.client, self.datasets)
        self.workflow = Workflow(self.client)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.client.retries.abandoned.set()
        self.uploads.close()
        self.client.transport.close()
