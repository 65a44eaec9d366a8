"""Divides a load's files among the tasks that validate them."""

import hashlib
from collections.abc import Sequence
from math import ceil
from pathlib import Path
from typing import TypedDict

import msgspec

from osdu_ingest.common.json_text import encode
from osdu_ingest.common.locations import write_atomically
from osdu_ingest.inputs.sources import ListedFile, Source
from osdu_ingest.state.work_folder import WorkFolder

_COST_OF_OPENING = 64 * 1024  # in bytes that could be validated meanwhile


class Share(TypedDict):
    """Small enough for XCom. The files themselves are listed in the work folder."""

    plan: str
    index: int
    count: int
    files: int


def divide(sources: Sequence[Source], most: int, bytes_per_share: int, keep_order: bool) -> list[list[Source]]:
    """Shares of about equal size.

    With `keep_order` each is a stretch of the sources, so that the first and last copy of an id stay what they are.
    """
    weights = [0 if source.ignored_because else source.size + _COST_OF_OPENING for source in sources]
    total = max(sum(weights), 1)
    count = min(most, ceil(total / bytes_per_share))
    shares: list[list[int]] = [[] for _ in range(count)]
    if keep_order:
        before = 0
        for index, weight in enumerate(weights):
            shares[min((before + weight // 2) * count // total, count - 1)].append(index)
            before += weight
    else:
        loads = [0] * count
        for index in sorted(range(len(sources)), key=lambda index: -weights[index]):
            lightest = loads.index(min(loads)) if weights[index] else 0
            shares[lightest].append(index)
            loads[lightest] += weights[index]
    return [[sources[index] for index in sorted(share)] for share in shares if share]


def write_plan(work: WorkFolder, shares: Sequence[Sequence[Source]]) -> list[Share]:
    text = encode([[ListedFile.of(source) for source in share] for share in shares])
    plan = hashlib.sha256(text).hexdigest()[:32]
    with write_atomically(work.path / f"{plan}.plan.json") as file:
        file.write(text)
    return [Share(plan=plan, index=index, count=len(shares), files=len(share)) for index, share in enumerate(shares)]


def read_share(work: WorkFolder, share: Share, root: Path) -> list[Source]:
    with work.open(f"{share['plan']}.plan.json") as file:
        listed = msgspec.json.decode(file.read(), type=list[list[ListedFile]])
    return [each.under(root) for each in listed[share["index"]]]
