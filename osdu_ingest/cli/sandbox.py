"""The `sandbox` command."""

import re
import shlex
import signal
import threading
from collections.abc import Callable
from pathlib import Path
from typing import Any

import click

_Command = Callable[..., Any]
_SERVICES = ("storage", "search", "schema", "legal")
_NOT_NEGATIVE = click.FloatRange(min=0)


def _factors(context: click.Context, option: click.Parameter, values: tuple[str, ...]) -> dict[str, float]:
    factors = {}
    for value in values:
        match = re.fullmatch(r"(\w+)=([0-9]*\.?[0-9]+)", value)
        if not match or match[1] not in _SERVICES:
            raise click.BadParameter(f"{value!r} is not SERVICE=FACTOR, with one of {', '.join(_SERVICES)}.")
        factors[match[1]] = float(match[2])
    return factors


def _all_or_none(context: click.Context, option: click.Parameter, values: tuple[str, ...]) -> tuple[str, ...] | None:
    return values or None


def _repeatable(*names: str, metavar: str, help: str) -> Callable[[_Command], _Command]:
    return click.option(*names, metavar=metavar, multiple=True, callback=_all_or_none, help=f"{help} Repeatable.")


@click.command(context_settings={"show_default": True})
@_repeatable("--schemas", metavar="DIR", help="A folder of schemas to serve in place of the sample kinds.")
@click.option("--database", type=click.Path(dir_okay=False, path_type=Path), help="Keep the records in this file.")
@click.option("--port", type=click.IntRange(0, 65535), default=0, help="The loopback port; 0 takes a free one.")
@click.option("--partition", default="opendes", help="The data partition.")
@click.option("--latency", type=_NOT_NEGATIVE, default=0, help="The scale of the latency model; 1 is full size.")
@click.option("--slow", metavar="SERVICE=FACTOR", multiple=True, callback=_factors, help="Multiply one's latency.")
@click.option("--write-slots", type=click.IntRange(min=1), default=8, help="Writes at a time; one more gets 429.")
@click.option("--index-lag", type=_NOT_NEGATIVE, default=0, help="Seconds until Search sees a change.")
@click.option("--fault-rate", type=click.FloatRange(0, 1), default=0, help="The share of calls that fail.")
@click.option("--seed", default=0, help="The seed of the faults.")
@click.option("--acl-domain", metavar="DOMAIN", help="Refuse ACL groups of any other domain.")
@_repeatable("--group", "groups", metavar="GROUP", help="The caller is in these ACL groups only.")
@_repeatable("--legal-tag", "legal_tags", metavar="TAG", help="Only these legal tags are valid.")
@click.option("--read-only", is_flag=True, help="The caller lacks the role to write.")
@click.option("--max-request-bytes", type=click.IntRange(min=1), help="Answer larger requests with 413.")
@click.option("--check-token", is_flag=True, help="Accept the printed token only.")
def sandbox(fault_rate: float, seed: int, read_only: bool, check_token: bool, **settings: Any) -> None:
    """Serve a stand-in OSDU platform on loopback, until interrupted."""
    from osdu_ingest.sandbox import Faults, Sandbox

    if settings["slow"] and not settings["latency"]:
        raise click.UsageError("--slow multiplies the latency, so it needs --latency.")
    stopped = threading.Event()
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda *_: stopped.set())
    with Sandbox(
        faults=Faults(seed, fault_rate) if fault_rate else None,
        can_write=not read_only,
        tokens=() if check_token else None,
        log_calls=False,
        **settings,
    ) as platform:
        for name, value in (("URL", platform.url), ("PARTITION", platform.partition), ("TOKEN", platform.token)):
            click.echo(f"export OSDU_{name}={shlex.quote(value)}")
        # A signal may land on the server's thread, and then only a wake-up lets its handler run.
        while not stopped.wait(0.2):
            pass
