"""Sources behind a URL or a dataset id."""

from functools import partial
from urllib.parse import urlsplit

from osdu_ingest.inputs.sources import Source
from osdu_ingest.platform.downloads import download
from osdu_ingest.platform.retries import Retries
from osdu_ingest.platform.services import Platform
from osdu_ingest.platform.transport import Transport
from osdu_ingest.settings import RETRY_SECONDS, TIMEOUT_SECONDS
from osdu_ingest.state.meter import Meter


def url_source(url: str, platform: Platform | None, meter: Meter) -> Source:
    """Named without its query, which may be a signature."""
    parts = urlsplit(url)
    name = f"{parts.scheme}://{parts.netloc.rpartition('@')[2]}{parts.path}"
    if platform:
        return Source(name, partial(download, url, platform.client.transport, platform.client.retries))
    return Source(name, partial(download, url, Transport(TIMEOUT_SECONDS), Retries(RETRY_SECONDS, meter)))


def dataset_source(dataset_id: str, platform: Platform) -> Source:
    return Source(dataset_id, partial(platform.datasets.download, dataset_id))
