"""The Dataset service."""

import hashlib
from collections.abc import Iterator, Sequence
from functools import partial
from urllib.parse import urlencode

import msgspec

from osdu_ingest.errors import PlatformError, Refusal, TransientError
from osdu_ingest.platform.client import Client, Operation
from osdu_ingest.platform.downloads import download, stream
from osdu_ingest.platform.locations import Location, Place, url_within
from osdu_ingest.platform.retries import PersistentServerError
from osdu_ingest.records.files import DataFile, Upload
from osdu_ingest.records.ids import entity_type

MAX_DATASETS_PER_REGISTRATION = 20
_EDITORS = "service.dataset.editors"
_INSTRUCTIONS = Operation("dataset", "instructions", "GET")
_LOCATION = Operation("dataset", "location", "POST", role=_EDITORS)
_REGISTER = Operation("dataset", "register", "PUT", role=_EDITORS)
_FROM_STORAGE = "Storage Service: "
_ROUNDS_OF_SERVER_ERRORS = 3


class _Delivery(msgspec.Struct, rename="camel"):
    retrieval_properties: Place
    provider_key: str | None = None


class _Instructions(msgspec.Struct):
    datasets: list[_Delivery]


class _Registered(msgspec.Struct):
    id: str
    version: int


class _Registration(msgspec.Struct, rename="camel"):
    dataset_registries: list[_Registered] | None


class Datasets:
    """Hands out places for files, registers them, and finds them again."""

    def __init__(self, client: Client) -> None:
        self._client = client

    def location(self, kind: str) -> Location:
        return self._client.call(
            _LOCATION, f"/storageInstructions?{urlencode({'kindSubType': entity_type(kind)})}", Location
        )

    def attempt_register(self, ids: Sequence[str], texts: Sequence[bytes]) -> dict[str, int]:
        """One try, as only the caller can tell what is left to write after a failure. Gives each id's new version."""
        body = b'{"datasetRegistries":[%b]}' % b",".join(texts)
        try:
            reply = self._client.attempt(_REGISTER, "/registerDataset", _Registration, body, len(ids))
        except Refusal as refusal:
            refusal.reason = refusal.reason.removeprefix(_FROM_STORAGE)
            raise
        versions = {record.id: record.version for record in reply.dataset_registries or ()}
        if not all(record_id in versions for record_id in ids):
            raise TransientError("Dataset did not confirm every record of a registration.")
        return versions

    def download(self, dataset_id: str) -> bytes:
        """Raises OSError if the dataset has no file."""
        url = self._delivery(dataset_id).retrieval_properties.signed_url
        if url is None:
            raise OSError("the Dataset service has no file for this id")
        self._client.on_secret(url)
        return download(url, self._client.transport, self._client.retries)

    def stored_checksums(self, dataset_id: str, upload: Upload) -> dict[str, str | None]:
        """Downloads each file, and gives its checksum by its name, or None if the platform has no such file."""
        urls = self._urls(dataset_id, upload)
        checksums: dict[str, str | None] = {}
        for file in upload.files:
            try:
                checksums[file.name] = self._checksum(urls.get(file.name), file)
            except Refusal:  # the URLs may have expired while earlier files were read
                urls = self._urls(dataset_id, upload)
                checksums[file.name] = self._checksum(urls.get(file.name), file)
        return checksums

    def _delivery(self, dataset_id: str, can_split: bool = False) -> _Delivery:
        path = f"/retrievalInstructions?{urlencode({'id': dataset_id})}"
        try:
            reply = self._client.call(_INSTRUCTIONS, path, _Instructions, can_split=can_split)
        except Refusal as refusal:
            if refusal.status in (400, 404):
                raise OSError(str(refusal).rstrip(".")) from None
            raise
        return reply.datasets[0] if reply.datasets else _Delivery(Place())

    def _urls(self, dataset_id: str, upload: Upload) -> dict[str, str | None]:
        try:
            delivery = self._lasting_delivery(dataset_id)
        except OSError:
            return {}
        place = delivery.retrieval_properties
        if not upload.is_collection:
            return {upload.files[0].name: place.signed_url}
        if place.signed_url:
            return {file.name: url_within(place.signed_url, file.name) for file in upload.files}
        if place.retrieval_properties_list is None and delivery.provider_key:
            raise PlatformError(f"File collections cannot be downloaded from the provider {delivery.provider_key}.")
        # Several paths may end in a file's name. The shortest is that file, and the others are in subfolders.
        listed = sorted(place.retrieval_properties_list or (), key=lambda each: len(each.file_source or ""))
        urls: dict[str, str | None] = {}
        for each in listed:
            steps = (each.file_source or "").split("/")
            for start in range(len(steps)):
                urls.setdefault("/".join(steps[start:]), each.signed_url)
        return urls

    def _lasting_delivery(self, dataset_id: str) -> _Delivery:
        """The service answers 500 for a record without a path, and on AWS for a missing file too."""
        for _ in range(_ROUNDS_OF_SERVER_ERRORS):
            try:
                return self._delivery(dataset_id, can_split=True)
            except PersistentServerError:
                # In an outage this fails too, and says so.
                self._delivery(self._client.harmless_id)
        raise OSError("the Dataset service fails for this id alone")

    def _checksum(self, url: str | None, file: DataFile) -> str | None:
        try:
            client = self._client
            return stream(url, client.transport, client.retries, partial(_digest, file.algorithm)) if url else None
        except Refusal as refusal:
            if refusal.status == 404:
                return None
            raise


def is_failed_copy(refusal: Refusal) -> bool:
    """Whether a registration was refused because a dataset's files are not in staging. It names no record."""
    return "Invalid dataset metadata" in (refusal.reason + refusal.message)


def _digest(algorithm: str, chunks: Iterator[bytes]) -> str:
    digest = hashlib.new(algorithm, usedforsecurity=False)
    for chunk in chunks:
        digest.update(chunk)
    return digest.hexdigest()
