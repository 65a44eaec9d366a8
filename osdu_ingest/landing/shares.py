"""Hands each validating task its share of a load's files."""

import hashlib
from collections.abc import Sequence
from pathlib import Path
from typing import NotRequired, TypedDict

import msgspec

from osdu_ingest.common.json_text import encode
from osdu_ingest.common.writing import write_atomically
from osdu_ingest.inputs.sources import ListedFile, Source
from osdu_ingest.landing.periods import PeriodName
from osdu_ingest.state.work_folder import WorkFolder


class Share(TypedDict):
    """Small enough for XCom. The files themselves are listed in the work folder."""

    plan: str
    index: int
    count: int
    files: int
    period: PeriodName
    # A run that was planned before an upgrade lacks these two.
    scope: NotRequired[str]  # the DAG among whose intervals the run takes its place
    folders: NotRequired[str]  # what the run loads, in a few words
    data_folders: NotRequired[list[str]]  # under the landing root, if datasets' files are to be uploaded


def write_plan(
    work: WorkFolder, shares: Sequence[Sequence[Source]], period: PeriodName, scope: str, folders: str
) -> list[Share]:
    text = encode([[ListedFile.of(source) for source in share] for share in shares])
    plan = hashlib.sha256(text).hexdigest()[:32]
    with write_atomically(work.path / f"{plan}.plan.json") as file:
        file.write(text)
    return [
        Share(plan=plan, index=index, count=len(shares), files=len(share), period=period, scope=scope, folders=folders)
        for index, share in enumerate(shares)
    ]


def read_share(work: WorkFolder, share: Share, root: Path) -> list[Source]:
    with work.open(f"{share['plan']}.plan.json") as file:
        listed = msgspec.json.decode(file.read(), type=list[list[ListedFile]])
    return [each.under(root) for each in listed[share["index"]]]
