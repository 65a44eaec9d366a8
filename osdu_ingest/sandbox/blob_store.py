"""What the Dataset service needs from an object store."""

from typing import Protocol


class BlobStore(Protocol):
    """Holds single files by their `FileSource`. The sandbox calls it from several threads, and it may block."""

    def upload_url(self, file_source: str, seconds: float) -> str:
        """Signs a URL that writes to the staging area for this long."""

    def persist(self, file_source: str) -> bool:
        """Copies from the staging area to the persistent one. False means that nothing is staged."""

    def download_url(self, file_source: str, seconds: float) -> str:
        """Signs a URL that reads from the persistent area for this long, whether or not the file is there."""
