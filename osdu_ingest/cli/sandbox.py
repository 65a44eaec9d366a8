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
_SERVICES = ("storage", "search", "schema", "legal", "dataset", "upload")
_ROLES = ("storage", "search", "schema", "legal", "workflow", "dataset")
_NOT_NEGATIVE = click.FloatRange(min=0)


def _factors(context: click.Context, option: click.Parameter, values: tuple[str, ...]) -> dict[str, float]:
    factors = {}
    for value in values:
        match = re.fullmatch(r"(\w+)=([0-9]*\.?[0-9]+)", value)
        if not match or match[1] not in _SERVICES:
            raise click.BadParameter(f"{value!r} is not SERVICE=FACTOR, with one of {', '.join(_SERVICES)}.")
        factors[match[1]] = float(match[2])
    return factors


def _slot_changes(context: click.Context, option: click.Parameter, values: tuple[str, ...]) -> list[tuple[float, int]]:
    changes = []
    for value in values:
        if not (match := re.fullmatch(r"([0-9]*\.?[0-9]+)=([0-9]+)", value)):
            raise click.BadParameter(f"{value!r} is not SECONDS=SLOTS, such as 60=32.")
        changes.append((float(match[1]), int(match[2])))
    return changes


def _all_or_none(context: click.Context, option: click.Parameter, values: tuple[str, ...]) -> tuple[str, ...] | None:
    return values or None


def _repeatable(*names: str, metavar: str, help: str) -> Callable[[_Command], _Command]:
    return click.option(*names, metavar=metavar, multiple=True, callback=_all_or_none, help=f"{help} Repeatable.")


@click.command(context_settings={"show_default": True})
@_repeatable("--schemas", metavar="DIR", help="A folder of schemas to serve in place of the sample kinds.")
@click.option("--database", type=click.Path(dir_okay=False, path_type=Path), help="Keep the records in this file.")
@click.option("--port", type=click.IntRange(0, 65535), default=0, help="The loopback port; 0 takes a free one.")
@click.option("--partition", default="opendes", help="The data partition.")
@click.option("--provider", metavar="KEY", default="AZURE", help="The object store: AZURE, AWS_S3, ANTHOS, S3 or GCP.")
@click.option("--url-seconds", type=_NOT_NEGATIVE, default=3600, help="Seconds until a signed URL expires.")
@click.option("--latency", type=_NOT_NEGATIVE, default=0, help="The scale of the latency model; 1 is full size.")
@click.option("--slow", metavar="SERVICE=FACTOR", multiple=True, callback=_factors, help="Multiply one's latency.")
@click.option("--latency-noise", type=click.FloatRange(0, 1), default=0, help="The share by which times vary.")
@click.option("--write-slots", type=click.IntRange(min=1), default=8, help="Writes at a time; one more gets 429.")
@click.option("--write-queue", is_flag=True, help="A write beyond the slots waits its turn instead.")
@click.option(
    "--slot-change",
    "slot_changes",
    metavar="SECONDS=SLOTS",
    multiple=True,
    callback=_slot_changes,
    help="Change the slots this long after the first write. Repeatable.",
)
@click.option(
    "--gateway-timeout", type=click.FloatRange(min=0, min_open=True), help="Answer 504 after this many seconds."
)
@click.option("--timed-out-writes", type=click.Choice(["land", "drop"]), default="land", help="Their fate after 504.")
@click.option("--retry-after", metavar="TEXT", help="The Retry-After header of each 429.")
@click.option("--index-lag", type=_NOT_NEGATIVE, default=0, help="Seconds until Search sees a change.")
@click.option("--fault-rate", type=click.FloatRange(0, 1), default=0, help="The share of calls that fail.")
@click.option("--seed", default=0, help="The seed of the faults and the noise.")
@click.option("--acl-domain", metavar="DOMAIN", help="Refuse ACL groups of any other domain.")
@_repeatable("--group", "groups", metavar="GROUP", help="The caller is in these ACL groups only.")
@_repeatable("--legal-tag", "legal_tags", metavar="TAG", help="Only these legal tags are valid.")
@click.option("--read-only", is_flag=True, help="The caller lacks the role to write.")
@click.option(
    "--missing-role",
    "missing_roles",
    type=click.Choice(_ROLES),
    multiple=True,
    help="The caller has no role in this service. Repeatable.",
)
@click.option(
    "--damaged-id", "damaged_ids", metavar="ID", multiple=True, help="This record cannot be read. Repeatable."
)
@click.option("--firewall-text", metavar="TEXT", help="Answer requests that contain this text with an HTML 403.")
@click.option("--max-request-bytes", type=click.IntRange(min=1), help="Answer larger requests with 413.")
@click.option("--check-token", is_flag=True, help="Accept the printed token only.")
@click.option("--refresh-token", metavar="TEXT", help="The refresh token that /token accepts.")
@click.option("--rotate-refresh-tokens", is_flag=True, help="Each refresh token works once.")
def sandbox(
    fault_rate: float, seed: int, read_only: bool, check_token: bool, refresh_token: str | None, **settings: Any
) -> None:
    """Serve a stand-in OSDU platform on loopback, until interrupted."""
    from osdu_ingest.sandbox import Faults, Sandbox

    if settings["slow"] and not settings["latency"]:
        raise click.UsageError("--slow multiplies the latency, so it needs --latency.")
    if settings["latency_noise"] and not settings["latency"]:
        raise click.UsageError("--latency-noise varies the latency, so it needs --latency.")
    if refresh_token:
        settings["refresh_token"] = refresh_token
    stopped = threading.Event()
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda *_: stopped.set())
    with Sandbox(
        faults=Faults(seed, fault_rate) if fault_rate else None,
        can_write=not read_only,
        tokens=() if check_token else None,
        noise_seed=seed,
        log_calls=False,
        **settings,
    ) as platform:
        for name, value in (("URL", platform.url), ("PARTITION", platform.partition), ("TOKEN", platform.token)):
            click.echo(f"export OSDU_{name}={shlex.quote(value)}")
        # A signal may land on the server's thread, and then only a wake-up lets its handler run.
        while not stopped.wait(0.2):
            pass
