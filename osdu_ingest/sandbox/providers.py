"""What each provider hands out for an upload or a download, and how it copies from staging."""

import asyncio
import os
import uuid
from datetime import UTC, datetime, timedelta
from typing import Any

from osdu_ingest.sandbox.blob_store import BlobStore
from osdu_ingest.sandbox.dataset_records import is_collection, is_file
from osdu_ingest.sandbox.file_areas import FileAreas, collection_key, members_of, remove
from osdu_ingest.sandbox.json_values import timestamp
from osdu_ingest.sandbox.messages import Refusal, Request
from osdu_ingest.sandbox.settings import Settings, new_secret
from osdu_ingest.sandbox.signatures import Signatures, store_url

_BUCKET = "osdu-sandbox"
_MOST_MEMBERS_COPIED_ON_S3 = 1000


class Provider:
    """Plays the provider that the settings name. With `store`, single files are kept there."""

    def __init__(self, settings: Settings, areas: FileAreas, signatures: Signatures, store: BlobStore | None) -> None:
        self._settings = settings
        self._areas = areas
        self._signatures = signatures
        self.store = store
        self.signed_urls: list[str] = []
        self.secrets: list[str] = []

    def require_handler(self, entity: str) -> None:
        if not (is_file(entity) or (is_collection(entity) and not self.store)):
            raise Refusal(400, "Bad Request", f"No DMS handler for kindSubType '{entity}' is registered")

    async def file_location(self, request: Request) -> dict[str, Any]:
        provider, name = self._settings.provider, uuid.uuid4().hex
        source = f"s3://{_BUCKET}/{uuid.uuid4().hex}/{name}" if provider == "AWS_S3" else f"/osdu-user/{name}"
        if self.store:
            url = self._noted(await asyncio.to_thread(self.store.upload_url, source, self._settings.url_seconds))
        else:
            url = self._sign(request, "write", source)
            if provider == "AZURE":
                self._areas.staged(source).touch()
        location = {"signedUrl": url, "fileSource": source}
        if provider == "AWS_S3":
            return location | {"signedUploadFileName": name} | self._aws_access(source.removesuffix(name))
        return location | {"createdBy": request.user} | ({"expiryTime": self._expiry()} if provider == "AZURE" else {})

    def collection_location(self, request: Request) -> dict[str, Any]:
        provider, directory = self._settings.provider, uuid.uuid4().hex
        if provider == "AWS_S3":
            return self._aws_access(f"s3://{_BUCKET}/{directory}/")
        location = {"fileCollectionSource": directory, "createdBy": request.user}
        if provider == "AZURE":
            self._areas.staged(collection_key(directory)).mkdir()
            signed = {"signedUrl": self._sign(request, "lake", directory), "expiryTime": self._expiry()}
            return location | signed | {"fileCollectionSource": f"/{directory}"}
        if provider == "GCP":
            options = {"bucket": _BUCKET, "filepath": f"{directory}/", "connectionString": self._secret()}
            return location | {"signingOptions": options}
        options = self._signatures.fields("form", directory)
        self.secrets.append(options["sig"])
        return location | {"url": store_url(request, "form"), "signingOptions": options}

    async def persist_file(self, source: str) -> bool:
        if self._settings.provider == "AWS_S3":
            # With one area there is nothing to copy, so nothing notices a missing file.
            return True
        return await asyncio.to_thread(self.store.persist, source) if self.store else self._areas.persist(source)

    def persist_collection(self, path: str) -> bool:
        provider, key = self._settings.provider, collection_key(path)
        staged, persistent = self._areas.staged(key), self._areas.persistent(key)
        if provider == "AWS_S3":
            return path.endswith("/")
        if not staged.is_dir():
            return False
        if provider == "AZURE":
            if path.endswith("/"):
                return False
            remove(persistent)
            staged.rename(persistent)
            return True
        if not (path.startswith("/") and path.endswith("/")):
            return False
        remove(persistent)
        for name, file in list(members_of(staged).items())[: _MOST_MEMBERS_COPIED_ON_S3 if provider == "S3" else None]:
            (persistent / name).parent.mkdir(parents=True, exist_ok=True)
            os.link(file, persistent / name)
        return True

    async def file_retrieval(self, request: Request, source: str) -> dict[str, Any] | None:
        """None means that the provider fails, as AWS does for a missing object."""
        is_aws, is_here = self._settings.provider == "AWS_S3", self._areas.persistent(source).exists()
        if self.store and not is_here:
            url = self._noted(await asyncio.to_thread(self.store.download_url, source, self._settings.url_seconds))
        elif is_aws and not is_here:
            return None
        else:
            url = self._sign(request, "read", source)
        extras = {"fileName": source.rpartition("/")[2]} | self._aws_access(source) if is_aws else {}
        return {"signedUrl": url} | extras

    def collection_retrieval(self, request: Request, path: str) -> dict[str, Any]:
        provider, directory = self._settings.provider, path.strip("/")
        if provider == "AWS_S3":
            return {"signedUrl": None} | self._aws_access(path)
        if provider == "GCP":
            return {"token": self._secret(), "fileSource": path}
        names = list(members_of(self._areas.persistent(collection_key(path))))
        if provider == "AZURE":
            return {"signedUrl": self._sign(request, "read", directory), "fileNames": names, "fileCount": len(names)}
        files = [
            {"signedUrl": self._sign(request, "read", directory, name), "fileSource": f"/{directory}/{name}"}
            for name in names
        ]
        return {"retrievalPropertiesList": files}

    def _aws_access(self, uri: str) -> dict[str, Any]:
        keys = {name: self._secret() for name in ("accessKeyId", "secretAccessKey", "sessionToken")}
        credentials = keys | {"expiration": self._expiry()}
        joined = ";".join(f"{name[0].upper()}{name[1:]}={value}" for name, value in credentials.items())
        return {"unsignedUrl": uri, "region": "us-east-1", "credentials": credentials, "connectionString": joined}

    def _expiry(self) -> str:
        return timestamp(datetime.now(UTC) + timedelta(seconds=self._settings.url_seconds))

    def _secret(self) -> str:
        self.secrets.append(new_secret("credential"))
        return self.secrets[-1]

    def _sign(self, request: Request, action: str, source: str, name: str = "") -> str:
        return self._noted(self._signatures.url(request, action, source, name))

    def _noted(self, url: str) -> str:
        self.signed_urls.append(url)
        return url
