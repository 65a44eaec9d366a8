"""Uploads to Azure: block blobs for single files, and Data Lake paths for collections."""

import hashlib
import math
import mmap
import threading
from base64 import b64encode
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor, wait
from contextlib import closing
from itertools import islice
from pathlib import Path

from osdu_ingest.platform.checked_reading import PIECE_BYTES, checked_pieces
from osdu_ingest.platform.store_calls import Content, StoreCalls, text_only
from osdu_ingest.records.files import DataFile

_MOST_BLOCKS = 50_000
_SLOT_BYTES = 4 * 2**20
_SLOTS = 20
_MOST_SLOTS_PER_BLOCK = 8
MOST_AZURE_BYTES = _MOST_BLOCKS * _MOST_SLOTS_PER_BLOCK * _SLOT_BYTES


class AzureStore:
    """Sends blocks side by side. All files share the slots of memory in which blocks wait to be sent."""

    def __init__(self) -> None:
        self._senders = ThreadPoolExecutor(_SLOTS, "upload-block")
        self._slots, self._taking = threading.Semaphore(_SLOTS), threading.Lock()

    def close(self) -> None:
        self._senders.shutdown(wait=False)

    def put_whole(self, calls: StoreCalls, url: str, file: DataFile, data: bytes) -> None:
        md5 = _known_md5(file) or _md5(data)
        calls.send("PUT", url, Content.of(data), {"x-ms-blob-type": "BlockBlob", "Content-MD5": md5})

    def put_blocks(self, calls: StoreCalls, url: str, folder: Path, file: DataFile) -> None:
        def put_block(number: int, _: int, block: memoryview) -> None:
            query = f"comp=block&blockid={_block_id(number)}"
            calls.send("PUT", _with(url, query), Content.of(block), {"Content-MD5": _md5(block)})

        count = self._each_block(folder, file, put_block)
        blocks = "".join(f"<Latest>{_block_id(number)}</Latest>" for number in range(count))
        text = f'<?xml version="1.0" encoding="utf-8"?><BlockList>{blocks}</BlockList>'
        headers = {"x-ms-blob-content-md5": md5} if (md5 := _known_md5(file)) else {}
        calls.send("PUT", _with(url, "comp=blocklist"), text_only(text.encode()), headers)

    def put_in_lake(self, calls: StoreCalls, url: str, folder: Path, file: DataFile) -> None:
        def append(_: int, position: int, block: memoryview) -> None:
            if block:
                query = f"action=append&position={position}"
                calls.send("PATCH", _with(url, query), Content.of(block), {"Content-MD5": _md5(block)})

        calls.send("PUT", _with(url, "resource=file"), text_only())
        self._each_block(folder, file, append)
        calls.send("PATCH", _with(url, f"action=flush&position={file.size}"), text_only())

    def _each_block(self, folder: Path, file: DataFile, send: Callable[[int, int, memoryview], None]) -> int:
        """Reads in order, for the checksum, and sends in parallel. Gives the number of blocks."""
        slots = math.ceil(file.size / _MOST_BLOCKS / _SLOT_BYTES) or 1
        block_bytes = slots * _SLOT_BYTES
        count = math.ceil(file.size / block_bytes) or 1
        running: set[Future[None]] = set()
        try:
            with closing(checked_pieces(folder, file)) as pieces:
                for number in range(count):
                    self._take(slots)
                    try:
                        for finished in [each for each in running if each.done()]:
                            running.remove(finished)
                            finished.result()
                        future = self._senders.submit(send, number, number * block_bytes, _block(pieces, block_bytes))
                    except BaseException:
                        self._slots.release(slots)
                        raise
                    future.add_done_callback(lambda _: self._slots.release(slots))
                    running.add(future)
        finally:
            wait(running)
        for future in running:
            future.result()
        return count

    def _take(self, slots: int) -> None:
        with self._taking:  # or two files could each hold a part of what both wait for
            for _ in range(slots):
                self._slots.acquire()


def _block(pieces: Iterator[bytes], most_bytes: int) -> memoryview:
    # Mapped memory goes straight back to the system, where the allocator would keep freed blocks for each thread.
    block = mmap.mmap(-1, most_bytes)
    for piece in islice(pieces, most_bytes // PIECE_BYTES):
        block.write(piece)
    return memoryview(block)[: block.tell()]


def _with(url: str, query: str) -> str:
    return f"{url}{'&' if '?' in url else '?'}{query}"


def _block_id(number: int) -> str:
    # All ids of a blob must be equally long. Six digits give eight letters and digits, which need no escaping.
    return b64encode(b"%06d" % number).decode()


def _md5(data: bytes | memoryview) -> str:
    return b64encode(hashlib.md5(data, usedforsecurity=False).digest()).decode()


def _known_md5(file: DataFile) -> str | None:
    return b64encode(bytes.fromhex(file.checksum)).decode() if file.algorithm == "md5" else None
