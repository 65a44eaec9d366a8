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
from osdu_ingest.cli.load import run, validate, verify
from osdu_ingest.cli.map import map_table
from osdu_ingest.cli.report import report
from osdu_ingest.cli.sandbox import sandbox
from osdu_ingest.cli.schemas import schemas
from osdu_ingest.cli.signals import interrupt_on_signals
from osdu_ingest.cli.streams import flush_streams, prepare_streams, say
from osdu_ingest.cli.undo import undo
from osdu_ingest.cli.values import in_terms_of_options
from osdu_ingest.common.phrases import printable
from osdu_ingest.errors import IngestError, InvalidSettings, UsageError

_INTERRUPTED = 130
_CRASH = "osdu-ingest met the unexpected error above. Some records may be stored, and it is safe to run it again."
_EPILOG = """
\b
Examples:
  osdu-ingest sandbox                    Start a stand-in platform to try it on.
  osdu-ingest run manifests/ --dry-run   See what a load would do.
  osdu-ingest run --help                 Read about a command and its options.

\b
Exit codes:
    0  The command did all that you asked.
    1  It finished, but some records were rejected, are missing or differ.
    2  An option, a setting or the input is wrong. No record was written.
    3  It could not finish, as when the platform is down or denies access.
       Correct what the message names, and run it again.
  130  It was interrupted. Run it again to finish it.
"""


class _InGivenOrder(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(self.commands)


@click.group(
    cls=_InGivenOrder,
    commands=[run, validate, verify, undo, history, report, map_table, schemas, sandbox, demo],
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
    epilog=_EPILOG,
)
@click.version_option(package_name="osdu-ingest")
def cli() -> None:
    """Load manifests, tables and data files into an OSDU platform.

    It tells you what became of every record, and it is always safe to run a load again.
    """


def main() -> None:
    prepare_streams()
    logging.basicConfig(format="%(message)s")
    logging.getLogger("osdu_ingest").setLevel(logging.INFO)
    interrupt_on_signals()
    code = _run_command(sys.argv[1:])
    flush_streams()
    if code in (3, _INTERRUPTED):
        os._exit(code)  # an orderly exit would wait for threads whose calls hang
    sys.exit(code)


def _run_command(arguments: list[str]) -> int:
    """Gives the exit code, and explains any error."""
    try:
        # Not cli.main, which exits with 1 when a pipe is closed, and fails on an interrupt if it cannot print.
        with earlier_outputs_set_aside(cli, arguments), cli.make_context("osdu-ingest", arguments) as context:
            return cli.invoke(context) or 0
    except click.exceptions.Exit as end:
        return end.exit_code
    except click.ClickException as error:
        with suppress(OSError):
            error.show()
        return 2
    except IngestError as error:
        text = in_terms_of_options(error) if isinstance(error, InvalidSettings) else error
        say("\n".join(map(printable, f"Error: {text}".split("\n"))), err=True)
        return 2 if isinstance(error, UsageError) else 3
    except KeyboardInterrupt:
        say("The command was interrupted. Run it again to finish it.", err=True)
        return _INTERRUPTED
    except Exception as error:
        # Python's own exit code, 1, would claim that all other records are on the platform.
        say(printable(f"Error: {error}") if isinstance(error, OSError) else traceback.format_exc() + _CRASH, err=True)
        return 3
