"""Runs coroutines on one thread, which hands each blocking call to a worker and gets its result back."""

import asyncio
from collections.abc import Callable, Coroutine
from concurrent.futures import wait
from contextlib import suppress
from typing import Any, TypeVar

from osdu_ingest.common.threads import Pool

Result = TypeVar("Result")


def run_coroutine(coroutine: Coroutine[Any, Any, None], workers: int) -> None:
    """Run it to its end. If the caller is interrupted, it is cancelled first, so that it changes nothing afterwards.

    The loop has its own thread, because the caller's may already run one, as it does in a notebook.
    """
    loop = asyncio.SelectorEventLoop()  # not by the application's loop policy, which Airflow replaces
    task = loop.create_task(coroutine)

    def run() -> None:
        loop.set_default_executor(Pool(workers))
        try:
            loop.run_until_complete(task)
        finally:
            left = asyncio.all_tasks(loop)
            for other in left:
                other.cancel()
            if left:
                loop.run_until_complete(asyncio.wait(left))
            loop.close()

    with Pool(1) as thread:
        running = thread.submit(run)
        try:
            running.result()
        finally:
            with suppress(RuntimeError):  # the loop is closed already
                loop.call_soon_threadsafe(task.cancel)
            wait([running])


async def in_worker(call: Callable[..., Result], *arguments: Any) -> Result:
    """The call must not change anything that the loop's thread owns."""
    return await asyncio.get_running_loop().run_in_executor(None, call, *arguments)
