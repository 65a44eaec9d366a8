"""Runs a command and prints its wall time, CPU time and the peak memory of its process tree as JSON.

A small process of its own, since a child's peak memory starts from that of the process that spawned it.
"""

import json
import os
import subprocess
import sys
import threading
import time
from contextlib import suppress

import psutil

_SAMPLE_SECONDS = 0.1


def _sample_tree(root: psutil.Process, totals: list[int]) -> None:
    """The kernel knows the peak of each single process, so only a process with children needs samples."""
    with suppress(psutil.NoSuchProcess):
        while True:
            time.sleep(_SAMPLE_SECONDS)
            if children := root.children(recursive=True):
                totals.append(sum(map(_own_bytes, [root, *children])))


def _own_bytes(process: psutil.Process) -> int:
    """A page that several processes share is divided among them, where the system can tell."""
    try:
        memory = process.memory_full_info()
    except (psutil.NoSuchProcess, psutil.AccessDenied):  # both mean that it has just ended
        return 0
    return getattr(memory, "pss", memory.rss)


if __name__ == "__main__":
    started = time.perf_counter()
    process = subprocess.Popen(sys.argv[1:], stdout=subprocess.DEVNULL)
    totals: list[int] = []
    threading.Thread(target=_sample_tree, args=(psutil.Process(process.pid), totals), daemon=True).start()
    _, status, usage = os.wait4(process.pid, 0)
    seconds, cpu_seconds = time.perf_counter() - started, usage.ru_utime + usage.ru_stime
    largest_process = usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024)
    print(json.dumps([os.waitstatus_to_exitcode(status), seconds, cpu_seconds, max([largest_process, *totals]) / 1e6]))
