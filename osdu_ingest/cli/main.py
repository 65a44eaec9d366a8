"""The `osdu-ingest` command. Each subcommand imports what it needs when it runs, so that start-up stays quick."""

import logging
import os
import sys
import traceback
from contextlib import suppress

import click

from osdu_ingest.cli.demo import demo
from osdu_ingest.cli.earlier_outputs import earlier_outputs_set_aside
from osdu_ingest.cli.history import history
from osdu_ingest.cli.load import run, schemas, validate, verify
from osdu_ingest.cli.map import map_table
from osdu_ingest.cli.report import report
from osdu_ingest.cli.sandbox import sandbox
from osdu_ingest.cli.signals import interrupt_on_signals
from osdu_ingest.cli.streams import flush_streams, prepare_streams, say
from osdu_ingest.cli.undo import undo
from osdu_ingest.common.phrases import printable
from osdu_ingest.errors import IngestError, UsageError

_INTERRUPTED = 130


@click.group(
    commands=[demo, run, validate, verify, map_table, history, undo, report, schemas, sandbox],
    context_settings={"help_option_names": ["-h", "--help"]},
)
@click.version_option(package_name="osdu-ingest")
def cli() -> None:
    """Load manifests into OSDU. Every record gets one reported outcome, and running again writes only what differs.

    \b
    Exit codes:
      0  every record is on the platform
      1  some records or files were rejected; all others are on the platform
      2  wrong usage or settings, or no readable input; nothing was written
      3  the platform was unavailable (run again), or it denied access
         (correct the credentials or the role that the message names)
    """


def main() -> None:
    prepare_streams()
    logging.basicConfig(format="%(message)s")
    logging.getLogger("osdu_ingest").setLevel(logging.INFO)
    interrupt_on_signals()
    code = _INTERRUPTED
    with suppress(KeyboardInterrupt), earlier_outputs_set_aside(cli, sys.argv[1:]):
        code = _run_command()
    flush_streams()
    if code in (3, _INTERRUPTED):
        os._exit(code)  # an orderly exit would wait for threads whose calls hang
    sys.exit(code)


def _run_command() -> int:
    """Gives the exit code, and explains any error."""
    try:
        # Not cli.main, which exits with 1 when a pipe is closed, and fails on an interrupt if it cannot print.
        with cli.make_context("osdu-ingest", sys.argv[1:]) as context:
            return cli.invoke(context) or 0
    except click.exceptions.Exit as end:
        return end.exit_code
    except click.ClickException as error:
        with suppress(OSError):
            error.show()
        return 2
    except IngestError as error:
        say("\n".join(map(printable, f"Error: {error}".split("\n"))), err=True)
        return 2 if isinstance(error, UsageError) else 3
    except KeyboardInterrupt:
        say("The command was interrupted. Run it again to finish it.", err=True)
        return _INTERRUPTED
    except Exception as error:
        # Python's own exit code, 1, would claim that all other records are on the platform.
        say(printable(f"Error: {error}") if isinstance(error, OSError) else traceback.format_exc(), err=True)
        return 3
