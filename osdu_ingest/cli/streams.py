"""Standard output and error. Whatever is wrong with them, the exit code still says what happened on the platform."""

import io
import os
import sys
from collections.abc import Iterable
from contextlib import suppress

import click


def prepare_streams() -> None:
    for descriptor, name in (1, "stdout"), (2, "stderr"):
        if (stream := getattr(sys, name)) is None:
            # Left closed, its descriptor would go to the next file that is opened.
            _discard(descriptor)
            setattr(sys, name, os.fdopen(descriptor, "w", errors="backslashreplace"))
        elif isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")


def say(text: str, err: bool = False) -> None:
    with suppress(OSError):
        click.echo(text, err=err)


def print_bytes(pieces: Iterable[bytes]) -> None:
    """For a command's result, which is UTF-8 whatever the locale."""
    with suppress(BrokenPipeError):  # a reader such as head has seen enough
        sys.stdout.buffer.writelines(pieces)


def flush_streams() -> None:
    for stream in sys.stdout, sys.stderr:
        try:
            stream.flush()
        except OSError:
            _discard(stream.fileno())  # Python would try again on its way out, and then exit with 120


def _discard(descriptor: int) -> None:
    os.dup2(os.open(os.devnull, os.O_WRONLY), descriptor)
