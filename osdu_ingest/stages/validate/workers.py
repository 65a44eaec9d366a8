"""Validates a large load in several processes, each of which writes one part."""

import os
import sys
import threading
from collections import Counter
from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path
from queue import SimpleQueue

import msgspec

from osdu_ingest.common.cores import usable_cores
from osdu_ingest.common.locations import is_local
from osdu_ingest.common.threads import Pool
from osdu_ingest.inputs.division import divide
from osdu_ingest.inputs.sources import Source
from osdu_ingest.schemas.source import MAX_CONCURRENT_FETCHES, SchemaSource
from osdu_ingest.settings import LoadOptions
from osdu_ingest.stages.validate.channel import Assignment, Finished, Progress
from osdu_ingest.stages.validate.intake import Intake
from osdu_ingest.stages.validate.relay import Relay
from osdu_ingest.stages.validate.stage import validate_records
from osdu_ingest.stages.validate.worker_process import started_worker
from osdu_ingest.state.load import Load, State
from osdu_ingest.state.meter import Meter, StageMeasures, Step
from osdu_ingest.state.stages import Stage
from osdu_ingest.state.work_folder import PartWriter, WorkFolder

_BYTES_WORTH_A_WORKER = 32 * 2**20
# Past this many, the stages that follow take most of the time, and each further worker only costs memory.
_MOST_WORKERS = 8
# Each worker holds the file that it is reading.
_MOST_BYTES_OPEN = 512 * 2**20


def shares_for_workers(sources: Sequence[Source]) -> list[list[Source]]:
    """The sources for each worker, in their order. With fewer than two shares, this process is quicker alone."""
    sizes = [source.size for source in sources]
    most = min(sum(sizes) // _BYTES_WORTH_A_WORKER, _MOST_BYTES_OPEN // max([1, *sizes]), _MOST_WORKERS)
    # Where Python is embedded or frozen, sys.executable is another program.
    if most < 2 or os.name != "posix" or not Path(sys.executable or "").name.lower().startswith("python"):
        return []
    return divide(sources, min(most, usable_cores()), 1, keep_order=True)


def validate_on_all_cores(work: WorkFolder, intake: Intake, schemas: SchemaSource, meter: Meter) -> Load:
    """Like `validate_records`, but a large load is shared among workers.

    In that case the result has only the parts' names and any outage. The rest is in the work folder.
    """
    # A worker has no credentials, so it cannot read datasets' files from an object store.
    if (intake.files and not is_local(intake.files.path)) or len(shares := shares_for_workers(intake.sources)) < 2:
        return validate_records(work, intake, schemas, meter)
    meter.begin(Stage.VALIDATE.title, Step.PARSE)
    news: SimpleQueue[tuple[int, object]] = SimpleQueue()
    with Pool(MAX_CONCURRENT_FETCHES + len(shares)) as pool, ExitStack() as running:
        relay = Relay(schemas, pool)
        for number, share in enumerate(shares):
            worker = running.enter_context(started_worker())
            arguments = number, _assignment(work, intake, share), share, relay, news
            threading.Thread(target=worker.attend, args=arguments, daemon=True).start()
        results = _await_all(news, shares, meter)
    measures = _as_one_stage(meter.measures(), [result.measures for result in results])
    return Load(
        [_write_empty_part(work, measures), *(result.part for result in results)],
        state=State(outage=next((result.outage for result in results if result.outage), None)),
    )


def _assignment(work: WorkFolder, intake: Intake, share: Sequence[Source]) -> Assignment:
    # Any other source may need credentials, or mean something else to another process, as /dev/stdin does.
    relayed = [index for index, source in enumerate(share) if not (source.in_folder and is_local(source.paths[0]))]
    sources = list(share)
    for index in relayed:
        sources[index] = replace(share[index], read=bytes, paths=())
    # A subclass of the options may live in the main module, which the worker does not have.
    options, tables = LoadOptions(**intake.option_values), intake.tables and replace(intake.tables, map_file=None)
    return Assignment(str(work.path), intake._replace(sources=sources, options=options, tables=tables), relayed)


def _await_all(
    news: SimpleQueue[tuple[int, object]], shares: Sequence[Sequence[Source]], meter: Meter
) -> list[Finished]:
    total = sum(sum(source.size for source in share) // 1000 for share in shares)
    done: dict[int, int] = {}
    finished: dict[int, Finished] = {}
    while len(finished) < len(shares):
        number, message = news.get()
        if isinstance(message, Progress):
            done[number] = message.done
            meter.progress(message.activity, sum(done.values()), total)
        elif isinstance(message, Finished):
            finished[number] = message
        elif isinstance(message, Exception):
            raise message
    return [finished[number] for number in range(len(shares))]


def _as_one_stage(own: StageMeasures, workers: Sequence[StageMeasures]) -> StageMeasures:
    """The workers ran side by side, so their steps share out the time that passed instead of adding up."""
    steps: Counter[Step] = Counter()
    for worker in workers:
        steps.update(worker.steps)
    return msgspec.structs.replace(
        own,
        cpu_seconds=own.cpu_seconds + sum(worker.cpu_seconds for worker in workers),
        steps={step: own.seconds * seconds / steps.total() for step, seconds in steps.items()},
        processes=len(workers),
    )


def _write_empty_part(work: WorkFolder, measures: StageMeasures) -> str:
    """A part without records, which takes the stage's measures to the report."""
    load = Load(state=State(measures=[measures]))
    with PartWriter(work) as part:
        load.parts = [part.finish(load)]
    work.write(load, Stage.VALIDATE)
    return load.parts[0]
