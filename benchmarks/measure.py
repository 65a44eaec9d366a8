"""Runs a command and prints its wall time, CPU time and peak memory as JSON.

A small process of its own, since a child's peak memory starts from that of the process that spawned it.
"""

import json
import os
import subprocess
import sys
import time

if __name__ == "__main__":
    started = time.perf_counter()
    process = subprocess.Popen(sys.argv[1:], stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    seconds, cpu_seconds = time.perf_counter() - started, usage.ru_utime + usage.ru_stime
    megabytes = usage.ru_maxrss / (1e6 if sys.platform == "darwin" else 1e6 / 1024)
    print(json.dumps([os.waitstatus_to_exitcode(status), seconds, cpu_seconds, megabytes]))
