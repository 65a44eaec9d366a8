"""Short ways to load records into a sandbox."""

import json
import os
import subprocess

from harness.paths import COMMAND
from osdu_ingest import AuthSettings, LoadOptions, PlatformSettings, ingest


def settings_for(sandbox, **settings):
    defaults = {"auth": AuthSettings(token=sandbox.token), "retry_seconds": 5}
    return PlatformSettings(url=sandbox.url, partition=sandbox.partition, **defaults | settings)


def load(sandbox, *sources, settings=None, **options):
    return ingest(*sources, settings=settings_for(sandbox, **settings or {}), options=LoadOptions(**options))


def environment_for(sandbox):
    inherited = {name: value for name, value in os.environ.items() if not name.startswith("OSDU_")}
    inherited["OSDU_HISTORY"] = os.environ["OSDU_HISTORY"]
    if sandbox is None:
        return inherited
    return inherited | {"OSDU_URL": sandbox.url, "OSDU_PARTITION": sandbox.partition, "OSDU_TOKEN": sandbox.token}


def cli(sandbox, *arguments, **run_options):
    command = [COMMAND, *map(str, arguments)]
    return subprocess.run(command, env=environment_for(sandbox), capture_output=True, text=True, **run_options)


def write_json(path, value):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(json.dumps(value, indent=1))
    return path


def counts(report):
    """Those that are not zero."""
    return {outcome: count for outcome, count in report.counts.items() if count}


def codes(report):
    """The finding codes of each rejected record, by the last part of its id."""
    return {(each.id or "").rpartition(":")[2]: [finding.code for finding in each.findings] for each in report.rejected}
