"""The datasets whose files are to be sent, and each task's share of them."""

import hashlib
from collections.abc import Iterable, Sequence
from math import ceil
from typing import TypedDict

import msgspec

from osdu_ingest.common.batches import balanced
from osdu_ingest.common.json_text import encode
from osdu_ingest.common.writing import write_atomically
from osdu_ingest.records.files import Upload
from osdu_ingest.state.load import Load
from osdu_ingest.state.work_folder import WorkFolder

_BYTES_WORTH_A_FILE = 2**20  # asking for a file's place takes at least as long as sending this much
_MOST_SMALL_PARCELS = 1000


class Parcel(msgspec.Struct, array_like=True, frozen=True):
    """One dataset's files."""

    id: str
    kind: str
    upload: Upload

    @property
    def checksum(self) -> str:
        """The file's checksum, or for a collection a digest of its files' names and checksums."""
        files = self.upload.files
        if not self.upload.is_collection:
            return files[0].checksum
        return hashlib.sha256(encode(sorted((file.name, file.checksum) for file in files))).hexdigest()

    @property
    def weight(self) -> int:
        return self.upload.size + _BYTES_WORTH_A_FILE * len(self.upload.files)


class UploadShare(TypedDict):
    """Small enough for XCom. The parcels themselves are listed in the work folder."""

    plan: str
    index: int
    count: int
    datasets: int
    bytes: int


def parcels_of(load: Load, indexes: Iterable[int]) -> list[Parcel]:
    return [Parcel(load.entries[index].id, load.entries[index].kind, load.state.uploads[index]) for index in indexes]


def worth_sending_ahead(parcels: list[Parcel]) -> list[Parcel]:
    """Saving sends small files while it waits for Storage, so sending many of them first would only add time."""
    large = [parcel for parcel in parcels if parcel.upload.size >= _BYTES_WORTH_A_FILE]
    return large if len(parcels) - len(large) > _MOST_SMALL_PARCELS else parcels


def share_out(work: WorkFolder, parcels: Sequence[Parcel], most: int, bytes_per_share: int) -> list[UploadShare]:
    """At least one share. The largest parcels come first, so that none is left to travel alone at the end."""
    count = max(min(most, len(parcels), ceil(sum(parcel.weight for parcel in parcels) / bytes_per_share)), 1)
    shares = [[parcels[index] for index in share] for share in balanced([each.weight for each in parcels], count)]
    text = encode(shares)
    plan = hashlib.sha256(text).hexdigest()[:32]
    with write_atomically(work.path / f"{plan}.parcels.json") as file:
        file.write(text)
    return [
        UploadShare(plan=plan, index=index, count=count, datasets=len(share), bytes=total_bytes(share))
        for index, share in enumerate(shares)
    ]


def read_parcels(work: WorkFolder, share: UploadShare) -> list[Parcel]:
    with work.open(f"{share['plan']}.parcels.json") as file:
        return msgspec.json.decode(file.read(), type=list[list[Parcel]])[share["index"]]


def total_bytes(parcels: Iterable[Parcel]) -> int:
    return sum(parcel.upload.size for parcel in parcels)
