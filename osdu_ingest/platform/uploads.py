"""Puts a dataset's files where the Dataset service says, in the way that each provider's store needs."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path

from urllib3 import encode_multipart_formdata
from urllib3.filepost import choose_boundary

from osdu_ingest.errors import AccessDenied, Refusal, UploadFailed
from osdu_ingest.platform.azure_store import MOST_AZURE_BYTES, AzureStore
from osdu_ingest.platform.checked_reading import PIECE_BYTES, checked_pieces
from osdu_ingest.platform.client import Client
from osdu_ingest.platform.datasets import Datasets
from osdu_ingest.platform.locations import Location, Place, url_within
from osdu_ingest.platform.store_calls import Content, StoreCalls
from osdu_ingest.records.files import DataFile, Upload

UPLOADS_AT_ONCE = 32
_AZURE = "AZURE"
_GIB = 2**30
_MOST_BYTES = {_AZURE: MOST_AZURE_BYTES, "AWS_S3": 5 * _GIB, "S3": 5 * _GIB}
_MOST_BYTES_ELSEWHERE = 5 * 1024 * _GIB  # MinIO's and Google's limit
_MOST_FILES = {"S3": 1000}  # registration silently drops any further files
_LOCATIONS_TRIED = 5

_Put = Callable[[StoreCalls, DataFile], None]


class Uploads:
    """Uploads files, for many threads at once."""

    def __init__(self, client: Client, datasets: Datasets) -> None:
        self._client, self._datasets = client, datasets
        self._azure = AzureStore()

    def close(self) -> None:
        self._azure.close()

    def send(self, kind: str, upload: Upload, folder: Path, on_bytes: Callable[[int], None]) -> str:
        """Gives the FileSource or FileCollectionPath to register, once the store holds every byte.

        `on_bytes` gets increments, which are negative when an attempt is thrown away. It may be called on any thread.
        """
        locations_left = _LOCATIONS_TRIED
        while True:
            locations_left -= 1
            location = self._location(kind, upload)
            _require_within_limits(location.provider_key, upload)
            path, put = (self._collection if upload.is_collection else self._single_file)(location, folder)
            calls = StoreCalls(self._client, on_bytes)
            try:
                for file in upload.files:
                    put(calls, file)
                return path
            except Refusal as refusal:
                calls.tally.take_back()
                if not (locations_left and _may_have_expired(refusal)):
                    raise UploadFailed(f"The file {file.path} was refused. {refusal}") from None
            except BaseException:
                calls.tally.take_back()
                raise

    def _location(self, kind: str, upload: Upload) -> Location:
        try:
            return self._datasets.location(kind)
        except Refusal as refusal:
            if isinstance(refusal, AccessDenied) or refusal.status != 400:
                raise
            raise UploadFailed(f"The platform has no place for {_named(upload)}. {refusal}") from None

    def _single_file(self, location: Location, folder: Path) -> tuple[str, _Put]:
        url, path = location.storage_location.signed_url, location.storage_location.file_source
        if not (url and path):
            raise UploadFailed(f"The provider {location.provider_key} gives no signed URL to upload a file to.")

        def put(calls: StoreCalls, file: DataFile) -> None:
            if location.provider_key != _AZURE:
                calls.send("PUT", url, _content(folder, file))
            elif file.size <= PIECE_BYTES:
                self._azure.put_whole(calls, url, file, b"".join(checked_pieces(folder, file)))
            else:
                self._azure.put_blocks(calls, url, folder, file)

        return path, put

    def _collection(self, location: Location, folder: Path) -> tuple[str, _Put]:
        place = location.storage_location
        directory, url = place.file_collection_source, place.signed_url
        if directory and url and location.provider_key == _AZURE:
            return directory, lambda calls, file: self._azure.put_in_lake(
                calls, url_within(url, file.name), folder, file
            )
        if directory and place.url and place.signing_options and "connectionString" not in place.signing_options:
            return f"/{directory.strip('/')}/", partial(_post_form, place, folder)
        raise UploadFailed(f"File collections cannot be uploaded to the provider {location.provider_key}.")


def _post_form(place: Place, folder: Path, calls: StoreCalls, file: DataFile) -> None:
    signing = {name: str(value) for name, value in (place.signing_options or {}).items()}
    key, boundary = f"{str(place.file_collection_source).strip('/')}/{file.name}", choose_boundary()
    # The file must be the last field, so it goes just before the closing boundary.
    form, content_type = encode_multipart_formdata({**signing, "key": key, "file": ("file", b"")}, boundary)
    end = form.rindex(f"\r\n--{boundary}--".encode())
    content = replace(_content(folder, file), before=form[:end], after=form[end:])
    calls.send("POST", str(place.url), content, {"Content-Type": content_type}, list(signing.values()))


def _content(folder: Path, file: DataFile) -> Content:
    if file.size <= PIECE_BYTES:
        return Content.of(b"".join(checked_pieces(folder, file)))
    return Content(file.size, partial(checked_pieces, folder, file))


def _require_within_limits(provider: str, upload: Upload) -> None:
    most_bytes = _MOST_BYTES.get(provider, _MOST_BYTES_ELSEWHERE)
    for file in upload.files:
        if file.size > most_bytes:
            raise UploadFailed(
                f"The file {file.path} has {file.size:,} bytes, "
                f"and at most {most_bytes / _GIB:,.0f} GiB can be uploaded to the provider {provider}."
            )
    if provider in _MOST_FILES and len(upload.files) > _MOST_FILES[provider]:
        raise UploadFailed(
            f"The collection has {len(upload.files):,} files, "
            f"and the provider {provider} keeps at most {_MOST_FILES[provider]:,}."
        )


def _may_have_expired(refusal: Refusal) -> bool:
    """Stores have no common way to tell an expired signature from a wrong one."""
    return refusal.status in (401, 403) or "Expired" in refusal.reason


def _named(upload: Upload) -> str:
    return "a collection of this kind" if upload.is_collection else f"the file {upload.files[0].path}"
