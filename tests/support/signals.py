"""Stops the command at a known point."""

import subprocess
import time

from harness.paths import COMMAND
from osdu_ingest.sandbox import Faults
from tests.support.loading import environment_for


def stop_when_a_call_hangs(sandbox, endpoint, number, *arguments, after=0, **variables):
    """Sends the signal once `after` calls to the endpoint have passed. Gives the exit code and all output."""
    sandbox.faults = sandbox.faults or Faults(rate=0)
    sandbox.faults.hang_seconds = 3600
    sandbox.fail(endpoint, "hang", after=after)
    with subprocess.Popen(
        [COMMAND, *arguments],
        env=environment_for(sandbox) | variables,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
    ) as process:
        try:
            while process.poll() is None and not any(call.fault == "hang" for call in sandbox.calls):
                time.sleep(0.005)
            process.send_signal(number)
            output, _ = process.communicate(timeout=60)
        finally:
            process.kill()
    return process.returncode, output
