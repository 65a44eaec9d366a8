"""Follows the quick start in one shell. With OSDU_TEST_REFRESH=1, it writes what the commands print into the page."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

from harness.paths import COMMAND
from tests.support.loading import environment_for

ROOT = Path(__file__).parents[2]
PAGE = ROOT / "docs" / "quick-start.md"
STEP = re.compile(r"^\$ (.*)\n((?:(?!\$ |```).*\n)*)", re.MULTILINE)
VARYING = re.compile(r"(?<=127\.0\.0\.1:)\d+|(?<=sandbox-token-)\w+|\d{8}-\d{6}-[0-9a-f]+|[\d.]+ s\b")
CUT = "...\n"  # ends an output of which the page shows only the first lines


def follow(commands, clone):
    """What each command prints, and its exit code. The first one starts the sandbox."""
    environment = environment_for(None) | {"TMPDIR": str(clone)}
    environment["PATH"] = f"{Path(COMMAND).parent}:{environment['PATH']}"
    shell = {"cwd": clone, "env": environment, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
    with subprocess.Popen(["bash", "-c", f"exec {commands[0]}"], **shell) as sandbox:
        try:
            exports = "".join(sandbox.stdout.readline() for _ in range(3))
            script = exports + "".join(f'{command}\necho "<exit $?>"\n' for command in commands[1:])
            printed = subprocess.run(["bash", "-c", script], **shell).stdout
        finally:
            sandbox.terminate()
    return [(exports, "0"), *re.findall(r"(.*?)<exit (\d+)>\n", printed, re.DOTALL)]


def as_shown(output, shown):
    return "".join(output.splitlines(True)[: shown.count("\n") - 1]) + CUT if shown.endswith(CUT) else output


def test_the_commands_print_what_the_page_shows(tmp_path):
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    (tmp_path / ".venv").symlink_to(sys.prefix)
    page = PAGE.read_text()
    results = follow([command for command, _ in STEP.findall(page)], tmp_path)
    outputs = (output for output, _ in results)
    printed = STEP.sub(lambda step: f"$ {step[1]}\n{as_shown(next(outputs), step[2])}", page)
    if os.environ.get("OSDU_TEST_REFRESH"):
        PAGE.write_text(printed)
    assert VARYING.sub("*", printed) == VARYING.sub("*", PAGE.read_text())
    # The dry run and the load meet the mistake, and the last check misses what was undone.
    assert [code for _, code in results if code != "0"] == ["1", "1", "1"]
