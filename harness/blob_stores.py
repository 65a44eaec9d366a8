"""Azurite and MinIO as the store behind the sandbox's Dataset service, each with a staging and a persistent area."""

import secrets
from datetime import UTC, datetime, timedelta

from azure.core.exceptions import ResourceNotFoundError
from azure.storage.blob import generate_blob_sas
from minio import S3Error
from minio.commonconfig import CopySource

from harness.store_servers import new_container


def _key(file_source):
    return file_source.removeprefix("s3://").lstrip("/")


class AzuriteStore:
    """Like the platform, it creates each blob empty, and lets the caller create and write but not read."""

    def __init__(self, connection_string):
        self.staging, self.persistent = new_container(connection_string), new_container(connection_string)

    def upload_url(self, file_source, seconds):
        self.staging.upload_blob(_key(file_source), b"")
        return self._signed(self.staging, file_source, "cw", seconds)

    def persist(self, file_source):
        target = self.persistent.get_blob_client(_key(file_source))
        try:
            target.start_copy_from_url(self._signed(self.staging, file_source, "r", 60))
        except ResourceNotFoundError:
            return False
        return True

    def download_url(self, file_source, seconds):
        return self._signed(self.persistent, file_source, "r", seconds)

    def _signed(self, container, file_source, permission, seconds):
        blob = container.get_blob_client(_key(file_source))
        signature = generate_blob_sas(
            blob.account_name,
            blob.container_name,
            blob.blob_name,
            account_key=blob.credential.account_key,
            permission=permission,
            expiry=datetime.now(UTC) + timedelta(seconds=seconds),
        )
        return f"{blob.url}?{signature}"


class MinioStore:
    """With `one_area`, as on AWS, uploads go straight to where downloads come from."""

    def __init__(self, client, one_area=False):
        self._client, self._staging = client, self._new_bucket(client)
        self._persistent = self._staging if one_area else self._new_bucket(client)

    @staticmethod
    def _new_bucket(client):
        client.make_bucket(name := f"b{secrets.token_hex(8)}")
        return name

    def upload_url(self, file_source, seconds):
        return self._signed("PUT", self._staging, file_source, seconds)

    def persist(self, file_source):
        try:
            self._client.copy_object(self._persistent, _key(file_source), CopySource(self._staging, _key(file_source)))
        except S3Error as error:
            if error.code != "NoSuchKey":
                raise
            return False
        return True

    def download_url(self, file_source, seconds):
        return self._signed("GET", self._persistent, file_source, seconds)

    def _signed(self, method, bucket, file_source, seconds):
        # Signed an hour ago, so that a negative number of seconds gives a URL that has expired.
        hour = timedelta(hours=1)
        lifetime, signed_at = hour + timedelta(seconds=seconds), datetime.now(UTC) - hour
        return self._client.get_presigned_url(method, bucket, _key(file_source), lifetime, request_date=signed_at)
